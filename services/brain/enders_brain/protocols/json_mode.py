"""Actions as schema-constrained JSON, for models and servers without tool calls."""

from collections.abc import Sequence

import orjson

from enders_api.v1.decision_pb2 import Tool
from enders_brain.protocols.adapter import RawCall, ToolCall
from enders_brain.protocols.lenient_json import Json, as_object, as_text, parse_json
from enders_brain.protocols.markup import strip_code_fence

_FORMAT_INSTRUCTIONS = (
    "Act by answering with one JSON object and nothing else: "
    '{"action": {"name": TOOL, "arguments": {...}}, "explanation": ONE SHORT SENTENCE}. The tools:'
)
_ANSWER_INSTRUCTIONS = 'To answer without a tool, send {"action": null, "explanation": YOUR WHOLE ANSWER}.'


def append_tool_instructions(instructions: str, tools: Sequence[Tool], reads_replies: bool = False) -> str:
    lines = [f"- {tool.name}: {tool.description} Arguments: {tool.parameters}" for tool in tools]
    answer_lines = [_ANSWER_INSTRUCTIONS] if reads_replies else []
    return "\n".join([instructions, "", _FORMAT_INSTRUCTIONS, *lines, *answer_lines])


def build_action_schema(tools: Sequence[Tool], reads_replies: bool = False) -> Json:
    actions = [
        _build_strict_object(
            {"name": {"type": "string", "enum": [tool.name]}, "arguments": _build_arguments_schema(tool)}
        )
        for tool in tools
    ]
    actions += [{"type": "null"}] if reads_replies else []
    return _build_strict_object({"action": {"anyOf": actions}, "explanation": {"type": "string"}})


def read_action(text: str) -> tuple[list[RawCall], str]:
    """Returns a list of zero or one calls, and the explanation."""
    decision = as_object(parse_json(strip_code_fence(text)))
    action = as_object(decision.get("action")) or decision
    if name := as_text(action.get("name")):
        return [RawCall("", name, action.get("arguments"))], as_text(decision.get("explanation"))
    return [], text


def read_answer(text: str) -> str:
    """Returns the explanation of a decision whose action is null, or an empty string."""
    decision = as_object(parse_json(strip_code_fence(text)))
    return as_text(decision.get("explanation")) if decision.get("action", "") is None else ""


def format_actions(calls: Sequence[ToolCall], explanation: str) -> str:
    """The inverse of `read_action`: returns one line of JSON for each call."""
    actions = ({"name": call.name, "arguments": call.values or {}} for call in calls)
    return b"\n".join(
        orjson.dumps({"action": action, "explanation": explanation}) for action in actions
    ).decode()


def _build_arguments_schema(tool: Tool) -> Json:
    schema = orjson.loads(tool.parameters)
    required = schema.get("required", ())
    return _build_strict_object(
        {
            name: property_schema if name in required else _allow_empty_value(property_schema)
            for name, property_schema in schema.get("properties", {}).items()
        }
    )


def _allow_empty_value(property_schema: Json) -> Json:
    """Strict schemas have no optional properties, so an optional argument is null or empty instead.

    Anthropic allows 16 union types in a request, so free text uses the empty string and needs no union.
    """
    if property_schema.get("type") == "string" and "enum" not in property_schema:
        return property_schema | {
            "description": f"{property_schema.get('description', '')} Empty if not needed.".lstrip()
        }
    return {"anyOf": [property_schema, {"type": "null"}]}


def _build_strict_object(properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
