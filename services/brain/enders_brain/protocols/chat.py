"""The adapter for OpenAI chat completions and compatible servers."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import orjson

from enders_api.v1.decision_pb2 import Tool
from enders_api.v1.model_pb2 import Model
from enders_brain.protocols.adapter import (
    CACHE_BREAKPOINT,
    ParsedReply,
    RawCall,
    ToolCall,
    find_misplaced_calls,
)
from enders_brain.protocols.error_classification import classify_error
from enders_brain.protocols.lenient_json import (
    Json,
    as_object,
    as_objects,
    as_text,
    join_text,
    parse_json,
    remove_nulls,
)
from enders_brain.protocols.stop_reasons import classify_stop_reason
from enders_brain.protocols.streaming import ChatAssembler
from enders_brain.providers.errors import ProviderError

_CALL_FIELDS = ("tool_calls", "function_call")
_NATIVE_CATEGORIES = ("invalid", "discarded", "content_filter", "cut_off", "context_overflow")
_CALL_KEYS = {"id", "index", "type", "function", "name", "arguments"}


class ChatAdapter:
    history_field = "messages"

    def build_path(self, base_path: str) -> str:
        return base_path.removesuffix("/chat/completions") + "/chat/completions"

    def build_headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def build_reasoning_fields(self, model: Model) -> Json:
        effort = "none" if model.reasoning == "off" else model.reasoning
        return (
            {"reasoning": {"effort": effort}}
            if model.provider == "openrouter"
            else {"reasoning_effort": effort}
        )

    def build_tool_fields(self, tools: Sequence[Tool]) -> Json:
        return {
            "tools": [{"type": "function", "function": build_function_definition(tool)} for tool in tools]
        }

    def build_schema_fields(self, schema: Json) -> Json:
        return {"response_format": {"type": "json_schema", "json_schema": build_output_format(schema)}}

    def build_initial_request(self, model: Model, instructions: str) -> tuple[Json, list[Json]]:
        fields = {"stream_options": {"include_usage": True}}
        if model.provider == "openrouter" and model.model_id.removeprefix("~").startswith("anthropic/"):
            # Claude caches only a prompt that has breakpoints.
            content = [{"type": "text", "text": instructions, **CACHE_BREAKPOINT}]
            return {**fields, **CACHE_BREAKPOINT}, [{"role": "system", "content": content}]
        return fields, [{"role": "system", "content": instructions}]

    def build_input_items(self, results: Sequence[tuple[str, str]], text: str) -> list[Json]:
        items = [{"role": "tool", "tool_call_id": call, "content": result} for call, result in results]
        return [*items, {"role": "user", "content": text}] if text else items

    def create_assembler(self) -> ChatAssembler:
        return ChatAssembler()

    def parse_reply(self, body: Json) -> ParsedReply:
        choices = as_objects(body.get("choices"))
        if not choices:
            if as_object(body.get("promptFeedback")).get("blockReason"):
                raise ProviderError("content_filter")
            raise ProviderError("malformed_reply", "no choices")
        choice = choices[0]
        if choice.get("error"):
            raise classify_error(200, choice)
        message = as_object(choice.get("message") or choice.get("delta"))
        if len(choices) > 1 and not _get_raw_calls(message):
            # Some gateways put the text in one choice and its calls in the next.
            message = message | {
                "tool_calls": [call for other in choices for call in _get_raw_calls(other.get("message"))]
            }
        content = message.get("content")
        content_parts = as_objects(content)
        return ParsedReply(
            parts=[message] if message else [],
            stop=_read_stop_reason(choice),
            calls=[_read_call(call) for call in _get_raw_calls(message)],
            text=join_text(content, "text", "text", "output_text"),
            refusal=as_text(message.get("refusal"))
            or (join_text(content_parts, "refusal") if content_parts else ""),
            misplaced_call_names=find_misplaced_calls(content_parts) if content_parts else [],
        )

    def build_replay_items(
        self, parsed: ParsedReply, calls: Sequence[ToolCall], text: str | None
    ) -> list[Json]:
        received = parsed.parts[0] if parsed.parts else {}
        # Strict servers reject nulls and empty lists in a request, even those that they returned.
        message = {"role": "assistant", "content": None} | {
            name: value
            for name, value in received.items()
            if value is not None and value != [] and name != "role" and name not in _CALL_FIELDS
        }
        if text is not None:
            message["content"] = text
        if calls:
            raw_calls = _get_raw_calls(received)
            message["tool_calls"] = [
                remove_nulls(as_object(original) if "function" in as_object(original) else {})
                | {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.replay_arguments},
                }
                for call, original in zip_longest(calls, raw_calls)
            ]
        return [message]


def build_function_definition(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": orjson.loads(tool.parameters)}


def build_output_format(schema: Json) -> Json:
    return {"name": "decision", "strict": True, "schema": schema}


def _read_stop_reason(choice: Json) -> str:
    """Prefers OpenRouter's native reason where the normalized one would hide a filter or invalid output."""
    native = as_text(choice.get("native_finish_reason"))
    is_specific = classify_stop_reason(native) in _NATIVE_CATEGORIES
    return native if is_specific else as_text(choice.get("finish_reason"))


def _get_raw_calls(message: object) -> list[Json]:
    fields = as_object(message)
    value = _decode_json(fields.get("tool_calls") or fields.get("function_call"))
    calls = []
    for call in filter(None, map(_decode_json, value if isinstance(value, list) else [value])):
        if not isinstance(call, dict):
            raise ProviderError("lost_call", "its calls cannot be read")
        # Servers written in Go send an empty call where there is none.
        if as_text(call.get("id")) or any(_read_call(call)) or not call.keys() <= _CALL_KEYS:
            calls.append(call)
    return calls


def _decode_json(value: Any) -> Any:
    """Decodes a JSON string. Any other value, and text that is not JSON, is returned unchanged."""
    if not isinstance(value, str):
        return value
    return None if value.strip() in ("", "[]", "null") else parse_json(value) or value


def _read_call(call: Json) -> RawCall:
    function = as_object(call.get("function")) or call
    arguments = function.get("arguments", function.get("parameters", function.get("input")))
    return RawCall(as_text(call.get("id")), as_text(function.get("name")), arguments)
