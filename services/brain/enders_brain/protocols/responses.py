"""The adapter for OpenAI Responses. It is stateless: each request contains the whole conversation."""

from collections.abc import Sequence

from enders_api.v1.decision_pb2 import Tool
from enders_api.v1.model_pb2 import Model
from enders_brain.protocols.adapter import ParsedReply, RawCall, ToolCall, find_misplaced_calls
from enders_brain.protocols.chat import ChatAdapter, build_function_definition, build_output_format
from enders_brain.protocols.lenient_json import Json, as_object, as_objects, as_text, join_text, remove_nulls
from enders_brain.protocols.streaming import ResponsesAssembler
from enders_brain.providers.errors import ProviderError


class ResponsesAdapter:
    history_field = "input"
    build_headers = ChatAdapter().build_headers

    def build_path(self, base_path: str) -> str:
        return base_path.removesuffix("/responses") + "/responses"

    def build_reasoning_fields(self, model: Model) -> Json:
        return {"reasoning": {"effort": "none" if model.reasoning == "off" else model.reasoning}}

    def build_tool_fields(self, tools: Sequence[Tool]) -> Json:
        # In this protocol `strict` defaults to true, which would make every optional argument required.
        return {
            "tools": [
                {"type": "function", **build_function_definition(tool), "strict": False} for tool in tools
            ]
        }

    def build_schema_fields(self, schema: Json) -> Json:
        return {"text": {"format": {"type": "json_schema", **build_output_format(schema)}}}

    def build_initial_request(self, model: Model, instructions: str) -> tuple[Json, list[Json]]:
        return {"instructions": instructions, "store": False, "include": ["reasoning.encrypted_content"]}, []

    def build_input_items(self, results: Sequence[tuple[str, str]], text: str) -> list[Json]:
        items = [
            {"type": "function_call_output", "call_id": call, "output": result} for call, result in results
        ]
        return [*items, {"role": "user", "content": text}] if text else items

    def create_assembler(self) -> ResponsesAssembler:
        return ResponsesAssembler()

    def parse_reply(self, body: Json) -> ParsedReply:
        reason = as_object(body.get("incomplete_details")).get("reason")
        parsed = ParsedReply(parts=as_objects(body.get("output")), stop=as_text(reason or body.get("status")))
        if not parsed.parts and not reason:
            raise ProviderError("malformed_reply", "no output")
        parsed.misplaced_call_names = find_misplaced_calls(parsed.parts, "function_call")
        for item in parsed.parts:
            content = item.get("content")
            if item.get("type") == "function_call":
                parsed.calls.append(
                    RawCall(as_text(item.get("call_id")), as_text(item.get("name")), item.get("arguments"))
                )
            elif item.get("type") != "reasoning":
                parsed.text += join_text(content)
                parsed.refusal += join_text(as_objects(content), "refusal")
        return parsed

    def build_replay_items(
        self, parsed: ParsedReply, calls: Sequence[ToolCall], text: str | None
    ) -> list[Json]:
        remaining_calls = list(calls)
        items = []
        for item in map(remove_nulls, parsed.parts):
            if item.get("type") == "function_call":
                if remaining_calls:
                    items.append(item | _build_call_item(remaining_calls.pop(0)))
            elif item.get("type") == "reasoning":
                # The server stores nothing, so an item with only an id would cause a 404.
                if item.get("encrypted_content") or item.get("content"):
                    items.append(item)
            elif text is None:
                items.append(item)
        if text is not None:
            # The API rejects a reasoning item without the item that originally followed it.
            items = [item for item in items if item["type"] != "reasoning"]
            items += [{"role": "assistant", "content": text}] if text else []
        return items + [_build_call_item(call) for call in remaining_calls]


def _build_call_item(call: ToolCall) -> Json:
    return {
        "type": "function_call",
        "call_id": call.id,
        "name": call.name,
        "arguments": call.replay_arguments,
    }
