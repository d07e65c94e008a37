"""The JSON Schemas of a domain's tools, and the tolerant parsing of calls to them."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any

import orjson

from enders_api.v1.decision_pb2 import Call, Tool
from enders_common.errors import build_unknown_name_error
from enders_common.expressions.values import (
    ExpressionError,
    convert_to_value,
    encode_json,
    is_number,
    reset_budget,
)
from enders_common.plugin.json_tools import Attempt
from enders_common.plugin.tools import CallParser, ParsedCall
from enders_common.serialization.call_text import decode_value
from enders_common.serialization.messages import Field, FieldError, Path, parse_choice, parse_scalar
from enders_domain.simulation.scalars import convert_scalars, parse_number

Schema = dict[str, Any]

_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_TEXT_KEYWORDS = ("description", "title", "pattern", "format")
# The parser enforces these itself. Any other keyword needs the JSON Schema validator.
_BASIC_KEYWORDS = ("type", "description", "title", "default", "examples", "enum")
KEYWORDS = (
    *_BASIC_KEYWORDS,
    *("pattern", "format", "minLength", "maxLength", "const", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("items", "minItems", "maxItems", "uniqueItems", "properties", "required", "additionalProperties"),
)
# Arguments are parsed through a float, which represents these integers exactly.
_INTEGERS = range(-(2**53) + 1, 2**53)
# A larger argument is clamped to this and refused, so that rules can read it and no effect overflows.
_MAX_NUMBER = 10**15


def build_parameter_schema(data: Any, path: Path) -> Schema:
    """Converts the YAML `data` of one parameter to a JSON Schema. Raises FieldError."""
    data = {"type": data} if isinstance(data, str) else data
    if not isinstance(data, dict):
        raise FieldError("must be a JSON Schema, such as {type: string}", path)
    for keyword in (keyword for keyword in data if keyword not in KEYWORDS):
        raise FieldError(str(build_unknown_name_error("keyword", keyword, KEYWORDS)), (*path, keyword))
    choices = data["enum"] if isinstance(data.get("enum"), list) else []
    is_numeric = all(type(choice) is str and parse_number(choice) is not None for choice in choices)
    types = data.get("type", ("number" if is_numeric else "string") if choices else None)
    types = [name for name in (types if isinstance(types, list) else [types]) if name not in (None, "null")]
    if len(types) != 1 or types[0] not in _TYPES:
        raise FieldError(f"must be one of {', '.join(_TYPES)}", (*path, "type"))
    schema: Schema = {"type": str(types[0])}
    for keyword, value in data.items():
        is_text_value = schema["type"] == "string" and keyword in ("enum", "default", "const", "examples")
        if keyword == "items" or (keyword == "additionalProperties" and isinstance(value, dict)):
            schema[keyword] = build_parameter_schema(value, (*path, keyword))
        elif keyword == "properties" and isinstance(value, dict):
            schema[keyword] = {
                key: build_parameter_schema(item, (*path, keyword, key)) for key, item in value.items()
            }
        elif keyword != "type":
            is_text = is_text_value or keyword in (*_TEXT_KEYWORDS, "required")
            schema[keyword] = value if is_text else convert_scalars(value, (*path, keyword))
    if isinstance(schema.get("enum"), list):
        schema["enum"] = [choice for choice in schema["enum"] if choice is not None]
    _check_schema(schema, path)
    return schema


def _check_schema(schema: Schema, path: Path) -> None:
    """Checks the type of each keyword's value, without the cost of importing the JSON Schema validator."""
    expected_types: dict[tuple[str, ...], tuple[Any, str]] = {
        _TEXT_KEYWORDS: (str, "text"),
        ("enum", "examples", "required"): (list, "a list"),
        ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"): (
            int | Decimal,
            "a number",
        ),
        ("minLength", "maxLength", "minItems", "maxItems"): (int, "a whole number"),
        ("properties",): (dict, "a mapping"),
    }
    for keywords, (expected_type, description) in expected_types.items():
        for keyword in keywords:
            if keyword in schema and not isinstance(schema[keyword], expected_type):
                hint = "; a parameter is optional if it has a default" if keyword == "required" else ""
                raise FieldError(f"must be {description}{hint}", (*path, keyword))
    if schema["type"] == "array" and "items" not in schema:
        raise FieldError("an array needs `items`, which providers require", path)
    if schema.get("multipleOf", 1) <= 0:
        raise FieldError("must be greater than 0", (*path, "multipleOf"))
    if schema["type"] == "string" and not all(isinstance(choice, str) for choice in schema.get("enum", ())):
        raise FieldError("must be a list of texts", (*path, "enum"))
    if "pattern" in schema:
        try:
            re.compile(schema["pattern"])
        except re.error as error:
            raise FieldError(f"is not a regular expression: {error}", (*path, "pattern")) from None
    if schema.get("default") is not None:
        _convert_argument(schema, schema["default"], (*path, "default"))


class DomainToolSet(CallParser[Attempt]):
    def __init__(
        self, descriptions: Mapping[str, str], parameters: Mapping[str, Mapping[str, Schema]]
    ) -> None:
        self.parameters = parameters
        self.tools = [
            _build_tool(name, description, parameters[name]) for name, description in descriptions.items()
        ]
        super().__init__(
            {
                tool: {name: _build_field(name, schema) for name, schema in schemas.items()}
                for tool, schemas in parameters.items()
            }
        )

    def parse_arguments(self, call: Call) -> ParsedCall[Attempt]:
        """Adds the defaults of the omitted arguments, and checks the constraints of the others."""
        reset_budget()
        parsed = self.parse_partial_call(call)
        tool, arguments = parsed.action.tool, parsed.action.arguments
        for name in parsed.unreadable:
            arguments.pop(name, None)
        for name, value in arguments.items():
            if is_number(value) and abs(value) >= _MAX_NUMBER:
                parsed.errors.append(FieldError("is too large", (name,)))
        for name, validator in self._validators.get(tool, {}).items():
            if name in arguments and (error := next(validator.iter_errors(arguments[name]), None)):
                problem = re.sub(r"Decimal\('([^']*)'\)", r"\1", error.message)[:200]
                parsed.errors.append(FieldError(f"is invalid: {problem}", (name, *error.path)))
        for name, schema in self.parameters.get(tool, {}).items():
            if "default" in schema and name not in arguments and name not in parsed.unreadable:
                arguments[name] = convert_to_value(schema["default"])
        return parsed

    @cached_property
    def _validators(self) -> dict[str, dict[str, Any]]:
        return {
            tool: {
                name: _create_validator(schema)
                for name, schema in schemas.items()
                if _has_constraints(schema)
            }
            for tool, schemas in self.parameters.items()
        }

    def _create_action(self, tool: str | None) -> Attempt:
        return Attempt(tool or "")

    def _set_argument(self, action: Attempt, tool: str, name: str, value: Any) -> None:
        if value is not None:
            action.arguments[name] = _convert_argument(self.parameters[tool][name], value, (name,))

    def _get_argument(self, action: Attempt, tool: str, name: str) -> Any:
        return action.arguments.get(name)

    def _is_significant(self, tool: str, name: str, value: Any) -> bool:
        """A default can be true or nonzero, so a false `value` can be significant too."""
        schema = self.parameters[tool][name]
        try:
            argument = _convert_argument(schema, value, (name,))
        except FieldError:
            return False
        return bool(argument != schema["default"] if schema.get("default") else argument)


def _has_constraints(schema: Schema) -> bool:
    if schema.keys() - {*_BASIC_KEYWORDS, "items"} or ("enum" in schema and schema["type"] != "string"):
        return True
    return "items" in schema and _has_constraints(schema["items"])


def _create_validator(schema: Schema) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)


def _build_tool(name: str, description: str, schemas: Mapping[str, Schema]) -> Tool:
    # Some providers reject a null default.
    properties = {
        key: {keyword: value for keyword, value in schema.items() if value is not None}
        for key, schema in schemas.items()
    }
    parameters: Schema = {"type": "object", "properties": properties}
    if required := [key for key, schema in schemas.items() if "default" not in schema]:
        parameters["required"] = required
    return Tool(name=name, description=description, parameters=encode_json(parameters))


def _build_field(name: str, schema: Schema) -> Field:
    """A list or an object is one value for the parser, which `_convert_argument` reads."""
    choices = schema.get("enum", ()) if schema["type"] == "string" else ()
    words = {choice: index for index, choice in enumerate(choices)}
    integers = _INTEGERS if schema["type"] == "integer" else None
    return Field(name, schema["type"], False, "default" in schema, words, integers, None)


def _convert_argument(schema: Schema, value: Any, path: Path) -> Any:
    if schema["type"] == "array":
        items = decode_value(value) if isinstance(value, str) and value.lstrip().startswith("[") else value
        if isinstance(items, str):
            items = list(filter(None, map(str.strip, items.split(","))))
        items = items if isinstance(items, list) else [items]
        return [_convert_argument(schema["items"], item, (*path, index)) for index, item in enumerate(items)]
    if schema["type"] == "object":
        if not isinstance(fields := decode_value(value), dict):
            raise FieldError("must be an object", path)
        properties = schema.get("properties", {})
        defaults = {
            key: item["default"] for key, item in properties.items() if item.get("default") is not None
        }
        return defaults | {
            key: _convert_argument(properties[key], item, (*path, key))
            if key in properties
            else _convert_data(item, path)
            for key, item in fields.items()
            if item is not None
        }
    field = _build_field(str(next(key for key in reversed(path) if isinstance(key, str))), schema)
    if value is None:
        raise FieldError("must not be null", path)
    if field.words:
        return str(parse_choice(value, field.words, path))
    if field.kind in ("integer", "number") and isinstance(value, str) and value.startswith("$"):
        value = parse_number(value) or value
    scalar = parse_scalar(field, value, path)
    if isinstance(scalar, float):
        scalar = float(max(-_MAX_NUMBER, min(scalar, _MAX_NUMBER)))
    return _convert_data(int(scalar) if isinstance(scalar, float) and scalar.is_integer() else scalar, path)


def _convert_data(value: Any, path: Path) -> Any:
    try:
        if isinstance(value, dict | list):
            # Rejects lone surrogates, which a record cannot store.
            orjson.dumps(value, default=str)
        return convert_to_value(value)
    except (ExpressionError, TypeError) as error:
        raise FieldError(f"is invalid: {error}", path) from None
