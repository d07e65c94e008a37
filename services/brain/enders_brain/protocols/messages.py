"""The adapter for Anthropic Messages, with prompt caching."""

from collections.abc import Sequence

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
from enders_brain.protocols.lenient_json import Json, as_objects, as_text, join_text
from enders_brain.protocols.streaming import MessagesAssembler
from enders_brain.protocols.thinking import build_thinking_fields
from enders_brain.providers.errors import ProviderError


class MessagesAdapter:
    history_field = "messages"

    def build_path(self, base_path: str) -> str:
        return base_path.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def build_headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def build_reasoning_fields(self, model: Model) -> Json:
        return build_thinking_fields(model)

    def build_tool_fields(self, tools: Sequence[Tool]) -> Json:
        return {
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": orjson.loads(tool.parameters),
                }
                for tool in tools
            ]
        }

    def build_schema_fields(self, schema: Json) -> Json:
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    def build_initial_request(self, model: Model, instructions: str) -> tuple[Json, list[Json]]:
        # The breakpoint on the instructions is the one that episodes share.
        return {
            "system": [{"type": "text", "text": instructions, **CACHE_BREAKPOINT}],
            **CACHE_BREAKPOINT,
        }, []

    def build_input_items(self, results: Sequence[tuple[str, str]], text: str) -> list[Json]:
        blocks = [{"type": "tool_result", "tool_use_id": call, "content": result} for call, result in results]
        return [{"role": "user", "content": [*blocks, _build_text_block(text)] if text else blocks}]

    def create_assembler(self) -> MessagesAssembler:
        return MessagesAssembler()

    def parse_reply(self, body: Json) -> ParsedReply:
        content, stop = body.get("content"), as_text(body.get("stop_reason"))
        if not content and not stop:
            raise ProviderError("malformed_reply", "no content")
        blocks = [_build_text_block(content)] if isinstance(content, str) else as_objects(content)
        return ParsedReply(
            parts=blocks,
            stop=stop,
            calls=[
                RawCall(as_text(block.get("id")), as_text(block.get("name")), block.get("input"))
                for block in blocks
                if block.get("type") == "tool_use"
            ],
            text=join_text(blocks, "text", "text"),
            misplaced_call_names=find_misplaced_calls(blocks, "tool_use"),
        )

    def build_replay_items(
        self, parsed: ParsedReply, calls: Sequence[ToolCall], text: str | None
    ) -> list[Json]:
        remaining_calls = list(calls)
        blocks = []
        for block in parsed.parts:
            if block.get("type") == "tool_use":
                if remaining_calls:
                    blocks.append(block | _build_call_block(remaining_calls.pop(0)))
            elif block.get("type", "text") == "text":
                # The API rejects a blank text block.
                if text is None and as_text(block.get("text")).strip():
                    blocks.append(block)
            # The API also rejects a truncated thinking block, which has no signature.
            elif text is None or block.get("signature") or block.get("data"):
                blocks.append(block)
        blocks += [_build_text_block(text)] if text else []
        return [
            {"role": "assistant", "content": blocks + [_build_call_block(call) for call in remaining_calls]}
        ]


def _build_text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def _build_call_block(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.values or {}}
