"""Tools that are declared as pydantic models, for environments with JSON payloads."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_snake

from enders_api.v1.decision_pb2 import Call, Reply, Tool
from enders_common.errors import format_first_error
from enders_common.plugin.tools import CallParser
from enders_common.serialization.call_text import list_attempted_calls
from enders_common.serialization.messages import Field, FieldError, parse_choice, parse_scalar

_SCALAR_TYPES = ("string", "integer", "number", "boolean")
# Arguments are parsed through a float, which represents these integers exactly.
_INTEGERS = range(-(2**53) + 1, 2**53)


@dataclass(slots=True)
class Attempt:
    """A call's tool and its readable arguments. Any argument may be absent."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)


class JsonToolSet(CallParser[Attempt]):
    """Each model is one tool: `ReleaseLot` is `release_lot`, and its docstring is the description.

    A field is a string, number, boolean or choice of strings, or a list of one of these.
    """

    def __init__(self, *models: type[BaseModel]) -> None:
        self._models = {to_snake(model.__name__): model for model in models}
        self.tools: list[Tool] = []
        fields = {}
        for name, model in self._models.items():
            schema = model.model_json_schema()
            if not schema.get("description"):
                raise TypeError(f"tool {model.__name__} needs a docstring, which the agent reads")
            properties = {
                argument: _simplify_schema(value, schema.get("$defs", {}), f"{model.__name__}.{argument}")
                for argument, value in schema["properties"].items()
            }
            required = schema.get("required", [])
            fields[name] = {
                key: _build_field(key, value, key in required) for key, value in properties.items()
            }
            parameters = json.dumps({"type": "object", "properties": properties, "required": required})
            self.tools.append(Tool(name=name, description=schema["description"], parameters=parameters))
        super().__init__(fields)

    def validate_attempt(self, attempt: Attempt) -> BaseModel:
        """Returns the tool's model. Raises FieldError if the arguments violate its constraints."""
        try:
            return self._models[attempt.tool].model_validate(attempt.arguments)
        except ValidationError as error:
            raise FieldError(format_first_error(error.errors())) from None

    def list_attempts(self, call: Call, reply: Reply) -> list[Attempt]:
        """Lists the attempts of the step with `call`, including truncated or textual calls in `reply`."""
        calls = list_attempted_calls(reply, call)
        attempts = (self.parse_partial_call(call).action for call in calls)
        return [attempt for attempt in attempts if attempt.tool]

    def _create_action(self, tool: str | None) -> Attempt:
        fields = self._fields[tool].values() if tool else ()
        # An empty list has no item to append, so a required list starts empty.
        return Attempt(tool or "", {spec.name: [] for spec in fields if spec.repeated and not spec.optional})

    def _set_argument(self, action: Attempt, tool: str, name: str, value: Any) -> None:
        spec = self._fields[tool][name]
        if value is None:
            return
        value = parse_choice(value, spec.words, (name,)) if spec.words else parse_scalar(spec, value, (name,))
        action.arguments[name] = [*action.arguments.get(name, ()), value] if spec.repeated else value

    def _get_argument(self, action: Attempt, tool: str, name: str) -> Any:
        return action.arguments.get(name)


def _simplify_schema(schema: dict[str, Any], definitions: dict[str, Any], location: str) -> dict[str, Any]:
    """Removes references, titles and null alternatives, which some providers reject."""
    schema = dict(schema)
    if len(options := [option for option in schema.pop("anyOf", ()) if option.get("type") != "null"]) == 1:
        schema = options[0] | schema
    if reference := schema.pop("$ref", None):
        schema = definitions[reference.rpartition("/")[2]] | schema
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    item = schema
    if schema.get("type") == "array":
        item = schema["items"] = _simplify_schema(schema.get("items", {}), definitions, location)
    if item.get("type") not in _SCALAR_TYPES:
        raise TypeError(f"tool argument {location} must be a string, number or boolean, or a list of them")
    return {key: value for key, value in schema.items() if key != "title" and value is not None}


def _build_field(name: str, schema: dict[str, Any], is_required: bool) -> Field:
    item = schema.get("items", schema)
    choices = item.get("enum", ()) if item["type"] == "string" else ()
    return Field(
        name,
        item["type"],
        repeated=item is not schema,
        optional=not is_required,
        words={choice: index for index, choice in enumerate(choices)},
        integers=_INTEGERS if item["type"] == "integer" else None,
        message_type=None,
    )
