"""Pydantic models generated from protobuf messages, so that OpenAPI can describe the record."""

from functools import cache
from typing import Any, Literal

from pydantic import ConfigDict, Field, create_model

from enders_common.serialization.messages import get_fields

_PYTHON_TYPES = {"integer": int, "number": float, "boolean": bool, "string": str}
_CONFIG = ConfigDict(json_schema_serialization_defaults_required=True)


@cache
def create_pydantic_model(descriptor: Any) -> Any:
    """The model accepts the output of `message_to_dict`. An unset field with presence is omitted."""
    fields: dict[str, Any] = {}
    for name, field in get_fields(descriptor).items():
        kind: Any = (
            create_pydantic_model(field.message_type) if field.message_type else _PYTHON_TYPES[field.kind]
        )
        default = "" if field.words else None if field.kind == "object" else kind()
        if field.words:
            kind = Literal[("", *field.words)]
        if field.repeated:
            fields[name] = (list[kind], [])
        elif field.optional:
            fields[name] = (kind | None, Field(None, exclude_if=lambda value: value is None))
        else:
            fields[name] = (kind, default)
    title = descriptor.full_name.removeprefix(descriptor.file.package).replace(".", "")
    return create_model(title, __config__=_CONFIG, **fields)
