"""Loads a study file: the fields of `RunRequest` as YAML, with paths relative to the file."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from enders.client.prompts import is_file_path, read_prompt
from enders_api.schemas import RunSummary
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.plugin.options import FromPath, find_marker
from enders_common.plugin.registry import (
    get_default_environment,
    get_environment,
    list_environments,
    resolve_environment,
)
from enders_common.serialization.files import read_text
from enders_common.serialization.messages import Path as FieldPath
from enders_common.serialization.yaml_file import YamlFile, read_yaml
from enders_gateway.episodes.ids import generate_run_id
from enders_gateway.requests.runs import RunRequest

# The fields of `RunRequest`.
RunOptions = dict[str, Any]

_FROM_PATH = {"system_prompt": FromPath(read_text)}
_PERCENTAGE = re.compile(r"(\d+(?:\.\d+)?) ?%")
_GROUPED_NUMBER = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?")


def load_study(path: Path) -> RunRequest:
    """Like `load_study_runs`, for a study that must have exactly one run."""
    request, *others = load_study_runs(path)
    if others:
        raise UserError(f"{path} has several runs; use `enders run`, or `client.study_runs` in Python")
    return request


def load_study_runs(path: Path) -> list[RunRequest]:
    """Reads every file that the study references, so that the requests are self-contained."""
    file = read_yaml(str(path), read_text(path))
    if not isinstance(file.data, dict):
        raise file.create_error((), "a study must be a YAML mapping, with fields such as `environment: desk`")
    if "runs" not in file.data:
        return [_load_run(file, path)]
    shared = dict(file.data)
    entries = shared.pop("runs")
    if not (isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries)):
        raise file.create_error(("runs",), "give a list of mappings, such as `- environment: desk`")
    requests = []
    for index, entry in enumerate(entries):
        if names := sorted(entry.keys() & {"max_cost", "run_id"}):
            raise file.create_error(("runs", index, names[0]), "give this once, outside `runs`")
        requests.append(
            _load_run(_RunEntry(file.name, file.text, shared | entry, index, set(shared) - set(entry)), path)
        )
    return requests


def generate_run_options(
    runs: Sequence[RunOptions], get_summary: Callable[[str], RunSummary]
) -> Iterator[RunOptions]:
    """Yields each of `runs` with its own id, and with what remains of the study's `max_cost`.

    The caller must finish a run before it takes the next.
    """
    if any(options.get("shard") for options in runs):
        raise UserError("a study with several runs cannot be sharded; put each run in its own file")
    spent = 0.0
    for number, options in enumerate(runs, 1):
        prefix, cap = options.get("run_id"), options.get("max_cost")
        run_id = f"{prefix}-{number}" if prefix else generate_run_id(options["environment"])
        yield options | {"run_id": run_id, "max_cost": None if cap is None else max(0, cap - spent)}
        spent += get_summary(run_id).usage.cost_usd or 0


@dataclass(frozen=True)
class _RunEntry(YamlFile):
    """The item `index` of `runs`, merged with the fields `shared_names` from outside that list."""

    index: int
    shared_names: set[str]

    def create_error(self, path: FieldPath, problem: str) -> UserError:
        is_shared = bool(path) and path[0] in self.shared_names
        return super().create_error(path if is_shared else ("runs", self.index, *path), problem)


def _load_run(file: YamlFile, path: Path) -> RunRequest:
    name, paths = resolve_environment(
        str(file.data.get("environment") or get_default_environment().name).strip(), path.parent
    )
    if paths:
        file = replace(
            file, data=file.data | {"environment": name} | dict.fromkeys(paths, file.data["environment"])
        )
    try:
        environment = get_environment(name.lower())
    except UserError as error:
        raise file.create_error(("environment",), str(error)) from None
    models: list[type[BaseModel]] = [
        environment.options_model,
        *(other.options_model for other in list_environments()),
        RunRequest,
    ]
    known_fields = {name: field for model in reversed(models) for name, field in model.model_fields.items()}
    fields = {}
    for name, value in file.data.items():
        try:
            if name not in known_fields:
                raise build_unknown_name_error("field", name, known_fields)
            if value is not None:
                fields[name] = _read_field(name, known_fields[name], value, path.parent)
        except UserError as error:
            raise file.create_error((name,), str(error)) from None
    fields.setdefault("name", path.name.partition(".")[0])
    return replace(file, data=fields).validate_model(RunRequest)


def _read_field(name: str, field: FieldInfo, value: Any, directory: Path) -> object:
    from_path = _FROM_PATH.get(name) or find_marker(field, FromPath)
    if get_origin(field.annotation) is list and not from_path:
        items = [item.strip() for item in value.split(",")] if isinstance(value, str) else value
        if not isinstance(items, list):
            return items
        items = [item for item in items if item not in (None, "")]
        return [
            _read_prompt(item, directory) if name == "prompts" and isinstance(item, str) else item
            for item in items
        ]
    if from_path:
        if not isinstance(value, str) or "\n" in value:
            raise UserError("give the path of a file, relative to the study file")
        return from_path.read(directory / Path(value).expanduser())
    if name == "extra_body":
        return _parse_extra_body(value)
    if name in ("fail_under", "fail_over") and isinstance(value, dict):
        return {metric: _parse_percentage(limit) for metric, limit in value.items()}
    if isinstance(value, str) and _is_number_field(field):
        digits = value.removeprefix("$") if name == "max_cost" else value
        return digits.replace(",", "") if _GROUPED_NUMBER.fullmatch(digits) else value
    if name == "seeds" and isinstance(value, list):
        raise UserError("give how many, such as 20; they count up from `seed`")
    return (
        value.strip().lower()
        if (name == "environment" or _is_lowercase_choice(field)) and isinstance(value, str)
        else value
    )


def _read_prompt(prompt: str, directory: Path) -> object:
    """Built-in prompt names are lowercase."""
    return read_prompt(prompt, directory) if is_file_path(prompt) else prompt.lower()


def _parse_percentage(value: Any) -> object:
    match = _PERCENTAGE.fullmatch(str(value))
    return float(Decimal(match[1]) / 100) if match else value


def _is_number_field(field: FieldInfo) -> bool:
    """Whether `field` is an int or a float, which may be optional and annotated."""
    types = get_args(field.annotation) if get_origin(field.annotation) is Union else (field.annotation,)
    return any(
        (get_args(type_)[0] if get_origin(type_) is Annotated else type_) in (int, float) for type_ in types
    )


def _is_lowercase_choice(field: FieldInfo) -> bool:
    literals = [
        candidate
        for candidate in (field.annotation, *get_args(field.annotation))
        if get_origin(candidate) is Literal
    ]
    return any(all(str(choice).islower() for choice in get_args(literal)) for literal in literals)


def _parse_extra_body(value: Any) -> object:
    """Requires JSON text, because the YAML reader does not infer types and providers need them."""
    try:
        return json.loads(value)
    except TypeError, ValueError, RecursionError:
        raise UserError("""write it as JSON in quotes, as in extra_body: '{"top_p": 0.9}'""") from None
