"""Executes a domain's Python file, and adapts its functions to expressions."""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from enders_common.errors import UserError
from enders_common.expressions.values import LIST_TYPES, MAPPING_TYPES, ExpressionError, convert_to_value
from enders_common.seeds import derive_id
from enders_common.serialization.files import read_text
from enders_domain.simulation.domain import PythonSource


def load_python_functions(source: PythonSource) -> dict[str, Callable[..., Any]]:
    """Runs `source` only if this machine has the same file, so that a restored run cannot bring code."""
    if not Path(source.path).is_file() or read_text(Path(source.path)) != source.text:
        raise UserError(f"{source.name} has changed or moved since the run was launched; start a new run")
    module = ModuleType(f"enders_domain_functions_{derive_id(source.text)}")
    module.__file__, sys.modules[module.__name__] = source.path, module
    try:
        exec(compile(source.text, source.path, "exec"), vars(module))
    except Exception as error:
        raise UserError(f"{source.name} raised {error!r} when it was loaded") from error
    return {name: partial(_call_function, name, getattr(module, name)) for name in source.function_names}


def _call_function(name: str, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    try:
        keywords = {key: _make_read_only(value) for key, value in keywords.items()}
        result = function(*map(_make_read_only, arguments), **keywords)
    except Exception as error:
        raise ExpressionError(f"{name} raised {error!r}") from error
    return convert_to_value(result)


def _make_read_only(value: Any) -> Any:
    """Episodes share their records, so a function must not be able to change one."""
    if isinstance(value, MAPPING_TYPES):
        return _ReadOnlyMapping(value)
    return tuple(map(_make_read_only, value)) if isinstance(value, LIST_TYPES) else value


class _ReadOnlyMapping(Mapping[str, Any]):
    def __init__(self, mapping: Mapping[str, Any]) -> None:
        self._mapping = mapping

    def __getitem__(self, key: str) -> Any:
        return _make_read_only(self._mapping[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._mapping)

    def __len__(self) -> int:
        return len(self._mapping)
