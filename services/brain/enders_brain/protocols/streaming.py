"""Assembles a server-sent event stream into the body that the same request returns without streaming."""

import re
from abc import ABC, abstractmethod
from io import StringIO
from typing import Any

import orjson

from enders_brain.protocols.error_classification import has_error
from enders_brain.protocols.lenient_json import (
    Json,
    as_count,
    as_object,
    as_objects,
    as_text,
    parse_json,
    remove_nulls,
)
from enders_brain.protocols.stop_reasons import classify_stop_reason
from enders_brain.providers.errors import ProviderError

EVENT_STREAM_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")
# Fields whose values are fragments of one string. For any other field, the last non-empty value is kept.
_TEXT_FIELDS = frozenset(
    [
        "content",
        "refusal",
        "text",
        "arguments",
        "partial_json",
        "reasoning",
        "reasoning_content",
        "reasoning_text",
        "thinking",
        "summary",
    ]
)
# Fields that describe a chunk. Strict servers reject them in a replayed message.
_CHUNK_FIELDS = ("index", "channel", "token_id", "obfuscation")


class StreamAssembler(ABC):
    def __init__(self) -> None:
        # True after the stream's terminal event.
        self.is_finished = False
        # Excludes comments and pings, which a server also sends while the model makes no progress.
        self.event_count = 0
        self._body: Json = {}
        self._error: Json | None = None
        self._partial_line = bytearray()
        self._data = bytearray()
        self._event_name = b""
        self._is_after_carriage_return = False

    def feed(self, chunk: bytes) -> None:
        if self._is_after_carriage_return:
            chunk = chunk.removeprefix(b"\n")
        self._is_after_carriage_return = chunk.endswith(b"\r")
        for line in chunk.splitlines(keepends=True):
            self._partial_line += line
            if line.endswith((b"\n", b"\r")):
                self._read_line(bytes(self._partial_line).rstrip(b"\r\n"))
                self._partial_line.clear()

    def get_size(self) -> int:
        """Returns the bytes retained so far, which exclude the framing of the events."""
        return len(_serialize_body(self._body)) + len(self._partial_line) + len(self._data)

    def finish(self) -> bytes:
        """Returns the assembled body or the error event. Raises ProviderError if the stream is truncated."""
        self.feed(b"\n\n\n")
        if self._error:
            return _serialize_body(self._error)
        if not self._is_complete():
            raise ProviderError("connection", "the event stream ended before the reply was complete")
        return _serialize_body(self._build_body())

    @abstractmethod
    def _apply_event(self, event: Json) -> None: ...

    @abstractmethod
    def _is_complete(self) -> bool: ...

    def _build_body(self) -> Json:
        return self._body

    def _read_line(self, line: bytes) -> None:
        name, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        if name == b"event":
            self._event_name = value.strip()
        elif name in (b"data", b"error"):
            # llama-server reports a failure in an `error` field.
            self._event_name = name if name == b"error" else self._event_name
            # Some servers omit the blank line after an event, so the data is dispatched once it is complete.
            is_first_line = not self._data
            self._data += value.strip() + b"\n"
            if is_first_line and value.rstrip().endswith((b"}", b"[DONE]")):
                self._dispatch_event(may_continue=True)
        elif not line:
            self._dispatch_event(may_continue=False)
            self._event_name = b""

    def _dispatch_event(self, may_continue: bool) -> None:
        data = bytes(self._data).strip()
        event = parse_json(data) if data and data != b"[DONE]" else None
        if may_continue and event is None and data != b"[DONE]":
            return
        self._data.clear()
        if self.is_finished or not data or self._event_name == b"ping":
            return
        if data == b"[DONE]":
            self.is_finished = True
        elif isinstance(event, dict) and event.get("type") != "message_start" and has_error(event):
            self._error, self.is_finished = event, True
        elif self._event_name == b"error":
            self._error, self.is_finished = {"error": event or data.decode(errors="replace")}, True
        elif not isinstance(event, dict):
            # Skipping it could drop part of a tool call.
            raise ProviderError("connection", "an event in the stream is incomplete or is not a JSON object")
        elif event.get("type") not in ("ping", "keepalive"):
            self.event_count += 1
            self._apply_event(event)


class ChatAssembler(StreamAssembler):
    def __init__(self) -> None:
        super().__init__()
        self._choices: dict[int, Json] = {}
        self._calls_by_index: dict[tuple[int, int], Json] = {}

    def _apply_event(self, event: Json) -> None:
        choices = as_objects(event.pop("choices", None))
        # Groq reports usage in its own field.
        usage = as_object(event.get("x_groq")).get("usage")
        for choice in choices:
            # Moonshot reports usage in the choice.
            usage = choice.pop("usage", None) or usage
            self._apply_choice(choice)
        self._body |= {name: value for name, value in event.items() if value and name != "obfuscation"}
        if usage and not event.get("usage"):
            self._body["usage"] = usage

    def _apply_choice(self, chunk: Json) -> None:
        if chunk.get("error"):
            self._error, self.is_finished = {"error": chunk["error"]}, True
        index = as_count(chunk.get("index"))
        if index not in self._choices:
            self._choices[index] = {"index": index, "message": {"role": "assistant", "content": None}}
            self._body.setdefault("choices", []).append(self._choices[index])
        choice = self._choices[index]
        for name in ("finish_reason", "native_finish_reason"):
            # A gateway's final usage chunk may say `stop`, whatever ended the reply.
            reason = as_text(chunk.pop(name, None))
            if reason and not (name in choice and classify_stop_reason(reason) in ("done", "calls")):
                choice[name] = reason
        delta, complete_message = as_object(chunk.pop("delta", None)), chunk.pop("message", None)
        if not delta and isinstance(complete_message, dict) and len(choice["message"]) == 2:
            choice["message"] |= remove_nulls(complete_message)
        _merge_delta(choice, chunk)
        calls = delta.pop("tool_calls", None) or []
        for call in calls if isinstance(calls, list) else [calls]:
            self._apply_call(index, call)
        if legacy_call := as_object(delta.pop("function_call", None)):
            self._apply_call(index, {"function": legacy_call})
        _merge_delta(
            choice["message"], {name: value for name, value in delta.items() if name not in _CHUNK_FIELDS}
        )

    def _apply_call(self, choice_index: int, delta: Any) -> None:
        calls = self._choices[choice_index]["message"].setdefault("tool_calls", [])
        if not isinstance(delta, dict) or not isinstance(calls, list):
            raise ProviderError("lost_call", "a streamed call cannot be read")
        key = choice_index, as_count(delta.pop("index", None))
        call = self._calls_by_index.get(key)
        if call and delta.get("id") and delta["id"] != call.get("id") and not _get_name(delta):
            call = next((other for other in calls if as_object(other).get("id") == delta["id"]), call)
        if call is None or _is_new_call(call, delta):
            call = self._calls_by_index[key] = {}
            calls.append(call)
        earlier_name, name = _get_name(call), _get_name(delta)
        if call.get("id"):
            delta.pop("id", None)
        _merge_delta(call, delta)
        # A name is either repeated in each chunk or split across chunks.
        if name and not name.startswith(earlier_name):
            call["function"]["name"] = earlier_name + name

    def _is_complete(self) -> bool:
        choices = self._choices.values()
        if any("finish_reason" in choice for choice in choices):
            return True
        # Proxies send [DONE] after an upstream failure too, so it needs other evidence of completion.
        calls = [call for choice in choices for call in as_objects(choice["message"].get("tool_calls"))]
        return self.is_finished and (
            all(map(_has_complete_arguments, calls)) if calls else "usage" in self._body
        )

    def _build_body(self) -> Json:
        return self._body | {"object": "chat.completion"}


class MessagesAssembler(StreamAssembler):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Json] = {}
        self._body["content"] = []

    def _apply_event(self, event: Json) -> None:
        index, delta = as_count(event.get("index")), as_object(event.get("delta"))
        match event.get("type"):
            case "message_start":
                message = as_object(event.get("message"))
                self._body = message | {"content": as_objects(message.get("content")), "stop_reason": None}
                self._blocks.clear()
            case "content_block_start":
                self._blocks[index] = as_object(event.get("content_block"))
                self._body["content"].append(self._blocks[index])
            case "content_block_delta":
                if index not in self._blocks:
                    raise ProviderError("malformed_reply", f"content block {index} has a delta but no start")
                if delta.pop("type", None) == "citations_delta":
                    delta = {"citations": [delta.get("citation")]}
                _merge_delta(self._blocks[index], delta)
            case "message_delta":
                self._body |= remove_nulls(delta | {"content": None})
                # The counts are cumulative. Gateways send 0 for those that `message_start` already gave.
                counts = {name: value for name, value in as_object(event.get("usage")).items() if value}
                self._body["usage"] = as_object(self._body.get("usage")) | counts
            case "message_stop":
                self.is_finished = True

    def _is_complete(self) -> bool:
        return bool(self._body.get("stop_reason"))

    def _build_body(self) -> Json:
        for block in self._body["content"]:
            if arguments := _get_string(block.pop("partial_json", None)):
                # Malformed arguments stay text, as the model wrote them.
                block["input"] = value if isinstance(value := parse_json(arguments), dict) else arguments
        return self._body


class ResponsesAssembler(StreamAssembler):
    """Deltas are not needed, because `response.output_item.done` and the terminal event repeat them."""

    def __init__(self) -> None:
        super().__init__()
        self._body["output"] = []
        self._delta_size = 0
        self._has_terminal_event = False

    def get_size(self) -> int:
        return max(super().get_size(), self._delta_size)

    def _apply_event(self, event: Json) -> None:
        self._delta_size += len(as_text(event.get("delta")))
        match event.get("type"):
            case "response.output_item.done":
                self._body["output"].append(event.get("item"))
            case "response.completed" | "response.incomplete" | "response.failed" | "response.cancelled":
                response, status = as_object(event.get("response")), event["type"].removeprefix("response.")
                # Some endpoints leave `output` empty in the terminal event.
                output = response.get("output") or self._body["output"]
                self._body = response | {"output": output, "status": response.get("status") or status}
                self.is_finished = self._has_terminal_event = True

    def _is_complete(self) -> bool:
        return self._has_terminal_event


def _merge_delta(target: Json, delta: Json) -> None:
    for name, value in delta.items():
        current = target.get(name)
        if value is None or (current and value in ("", [])):
            continue
        if isinstance(value, dict):
            target[name] = as_object(current)
            _merge_delta(target[name], value)
        elif isinstance(value, list) or (isinstance(current, list) and isinstance(value, str)):
            # Mistral's `content` alternates between a string and a list of chunks.
            target[name] = _convert_to_parts(current)
            for part in _convert_to_parts(value):
                _append_part(target[name], part)
        elif isinstance(value, str) and name in _TEXT_FIELDS:
            # A buffer keeps the time linear in the reply's length.
            if not isinstance(current, StringIO):
                target[name] = StringIO(newline="")
                target[name].write(as_text(current))
            target[name].write(value)
        else:
            target[name] = value


def _convert_to_parts(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [{"type": "text", "text": text}] if (text := _get_string(value)) else []


def _append_part(parts: list[Any], part: Any) -> None:
    """Merges `part` into the last of `parts` if it continues the same text, and otherwise appends it."""
    last = as_object(parts[-1]) if parts else {}
    is_continuation = (
        isinstance(part, dict)
        and not _TEXT_FIELDS.isdisjoint(last)
        and all(last.get(name) == part.get(name) for name in ("type", "index"))
        and (not last.get("id") or part.get("id") in (None, "", last["id"]))
        and not last.get("signature")
        and "name" not in part
    )
    if is_continuation:
        _merge_delta(last, part)
    else:
        parts.append(part)


def _is_new_call(call: Json, delta: Json) -> bool:
    """Gemini and Ollama give parallel calls the same `index`, or none."""
    if not (_get_name(call) and _get_name(delta)):
        return False
    if call.get("id") and delta.get("id"):
        return bool(call["id"] != delta["id"]) or (
            _get_name(call) != _get_name(delta) and _has_complete_arguments(call)
        )
    has_new_content = _get_name(call) != _get_name(delta) or bool(delta["function"].get("arguments"))
    return has_new_content and _has_complete_arguments(call)


def _get_name(call: Json) -> str:
    return as_text(as_object(call.get("function")).get("name"))


def _has_complete_arguments(call: Json) -> bool:
    arguments = as_object(call.get("function")).get("arguments")
    return isinstance(arguments, dict) or isinstance(parse_json(_get_string(arguments)), dict)


def _get_string(value: Any) -> str:
    return value.getvalue() if isinstance(value, StringIO) else as_text(value)


def _serialize_body(body: Json) -> bytes:
    try:
        return orjson.dumps(body, default=StringIO.getvalue)
    except orjson.JSONEncodeError as error:
        raise ProviderError("malformed_reply", "it is nested too deeply") from error
