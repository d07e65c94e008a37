"""Converts a response body of each protocol to the server-sent events that a provider streams for it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES

DONE = "[DONE]"


def encode_events(events: Iterable[Any]) -> list[bytes]:
    def encode_event(event: Any) -> str:
        if isinstance(event, str):
            return f"data: {event}\n\n"
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"

    return [encode_event(event).encode() for event in events]


def build_events(protocol: int, body: dict) -> list[Any]:
    builders = {
        PROTOCOL_CHAT: _build_chat_events,
        PROTOCOL_MESSAGES: _build_messages_events,
        PROTOCOL_RESPONSES: _build_responses_events,
    }
    return list(builders[protocol](body))


def build_chat_chunk(finish: str | None = None, **delta: Any) -> dict:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"object": "chat.completion.chunk", "model": "served-1", "choices": [choice], "usage": None}


def _split_text(text: str) -> list[str]:
    return [text[index : index + 3] for index in range(0, len(text), 3)]


def _build_chat_events(body: dict) -> Iterator[Any]:
    [choice] = body["choices"]
    message = choice["message"]
    yield build_chat_chunk(role="assistant")
    for name in ("reasoning_content", "content", "refusal"):
        yield from (build_chat_chunk(**{name: text}) for text in _split_text(message.get(name) or ""))
    for index, call in enumerate(message.get("tool_calls", [])):
        function = call["function"]
        yield build_chat_chunk(tool_calls=[call | {"index": index, "function": function | {"arguments": ""}}])
        for text in _split_text(function["arguments"]):
            yield build_chat_chunk(tool_calls=[{"index": index, "function": {"arguments": text}}])
    yield build_chat_chunk(choice["finish_reason"])
    yield build_chat_chunk() | {"choices": [], "usage": body["usage"]}
    yield DONE


def _build_messages_events(body: dict) -> Iterator[Any]:
    start = body | {"content": [], "stop_reason": None, "usage": body["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": start}
    yield {"type": "ping"}
    for index, block in enumerate(body["content"]):
        if block["type"] == "tool_use":
            empty, fragments = {"input": {}}, _split_text(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": text} for text in ["", *fragments]]
        else:
            name = block["type"]
            empty = {name: ""}
            deltas = [{"type": f"{name}_delta", name: text} for text in _split_text(block[name])]
        if "signature" in block:
            empty["signature"] = ""
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    usage = {"output_tokens": body["usage"]["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def _build_responses_events(body: dict) -> Iterator[Any]:
    yield {"type": "response.created", "response": body | {"status": "in_progress", "output": []}}
    for index, item in enumerate(body["output"]):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        for text in _split_text(item.get("arguments", "")):
            yield {"type": "response.function_call_arguments.delta", "output_index": index, "delta": text}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{body['status']}", "response": body}
