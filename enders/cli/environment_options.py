"""Derives command-line options from the environments' options models."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, make_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer
from pydantic.fields import FieldInfo

from enders.cli.shared import split_comma_lists
from enders_common.plugin.environment import Environment
from enders_common.plugin.options import Flag, FromPath, find_marker

_SCALAR_TYPES = {"integer": int, "number": float, "boolean": bool}


class _OptionSpec(NamedTuple):
    value_type: Any
    flags: tuple[str, ...]
    metavar: str | None
    help: str | None


@dataclass
class EnvironmentOptionGroup:
    """An omitted option is None, so that it does not override a study file's value."""

    def to_request_fields(self, environment: Environment) -> dict[str, Any]:
        specs, values = _describe_options(environment), asdict(self)
        for name, value in values.items():
            if isinstance(value, list):
                is_scalar = name in specs and specs[name].value_type != list[str]
                values[name] = value[-1] if is_scalar else split_comma_lists(value)
        return values


def create_option_group(environments: Sequence[Environment]) -> type[EnvironmentOptionGroup]:
    """Returns a dataclass with the options of all `environments`, for `expand_option_groups`."""
    specs: dict[str, _OptionSpec] = {}
    for environment in environments:
        for name, spec in _describe_options(environment).items():
            first = specs.setdefault(name, spec)
            # Where environments disagree on the type, the selected one's options model parses the text.
            value_type = first.value_type if first.value_type == spec.value_type else list[str]
            flags = first.flags + tuple(flag for flag in spec.flags if flag not in first.flags)
            if value_type is not bool:
                flags = tuple(dict.fromkeys(flag.partition("/")[0] for flag in flags))
            specs[name] = first._replace(value_type=value_type, flags=flags)
    fields = [(name, _create_annotation(spec), None) for name, spec in specs.items()]
    return make_dataclass("EnvironmentOptions", fields, bases=(EnvironmentOptionGroup,))


def _create_annotation(spec: _OptionSpec) -> Any:
    return Annotated[spec.value_type | None, typer.Option(*spec.flags, metavar=spec.metavar, help=spec.help)]


def _describe_options(environment: Environment) -> dict[str, _OptionSpec]:
    model = environment.options_model
    schemas = model.model_json_schema()["properties"]
    specs = {name: _describe_option(name, field, schemas[name]) for name, field in model.model_fields.items()}
    if environment.default_seat_count > 1:
        specs["lineup"] = _OptionSpec(list[str], ("--lineup",), "A,B,C,D", "The model in each seat.")
    return specs


def _describe_option(name: str, field: FieldInfo, schema: dict[str, Any]) -> _OptionSpec:
    flag = find_marker(field, Flag) or Flag()
    declaration, metavar = flag.name or f"--{name.replace('_', '-')}", flag.metavar
    schema = next((variant for variant in schema.get("anyOf", ()) if variant.get("type") != "null"), schema)
    value_type: Any = _SCALAR_TYPES.get(schema.get("type", ""), str)
    if from_path := find_marker(field, FromPath):
        value_type, metavar = Path, metavar or from_path.metavar
    elif schema.get("type") == "array":
        value_type, metavar = list[str], metavar or "A,B"
    elif value_type is bool and field.default:
        declaration += f"/--no-{declaration.removeprefix('--')}"
    elif value_type is str and "enum" in schema:
        value_type = Literal[tuple(schema["enum"])]
    return _OptionSpec(value_type, (declaration,), metavar, flag.help or field.description)
