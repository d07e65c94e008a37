"""Rewrites a request for a server that rejects part of its protocol.

Each rewrite depends only on the request, so requests only append, and a resumed run sends the same bytes.
"""

import re
from collections.abc import Set
from typing import NamedTuple

import orjson

from enders_brain.protocols.error_classification import classify_error, has_error
from enders_brain.protocols.lenient_json import Json, as_object, as_objects, parse_json

# The text of an assistant turn that has no content. Providers reject an empty one.
EMPTY_TURN_TEXT = "(no reply)"
# Mistral's API and chat templates require an assistant message between a tool result and a user message.
INSERT_ASSISTANT_TURN = "assistant_turn_inserted_after_tool_result"
_ROLE_ORDER_ERROR = re.compile(r"\broles?\b|alternate|message.order", re.IGNORECASE)
# Optional request fields, each with the error that causes it to be omitted.
_OPTIONAL_FIELDS = {
    "stream_options": re.compile(r"stream_options|include_usage"),
    "stream": re.compile(r"(?<![a-z])stream", re.IGNORECASE),
    "include": re.compile(r"encrypted.content.{0,40}not supported|\"param\": ?\"include\"", re.IGNORECASE),
}
# Required of a 5xx, so that a transient failure of one stream does not disable streaming.
_UNSUPPORTED_ERROR = re.compile(r"not support|unsupported|not implemented|cannot use", re.IGNORECASE)
_ERROR_FIELD = re.compile(rb'"error"\s*(:\s*["{]|[,}])')
_USAGE_FIELD = re.compile(rb'"usage"\s*:\s*\{\s*"')


class Workaround(NamedTuple):
    # INSERT_ASSISTANT_TURN, or the name of a field to omit.
    name: str
    # False if the error did not name its cause, so the workaround must not affect other requests.
    is_diagnosed: bool = True


def apply_workarounds(request: bytes, names: Set[str]) -> tuple[bytes, list[str]]:
    """Returns the request to send, and the repairs to record for its newest messages."""
    if not names:
        return request, []
    omitted = {*names, "stream_options"} if "stream" in names else names
    body = {name: value for name, value in orjson.loads(request).items() if name not in omitted}
    repairs = []
    if INSERT_ASSISTANT_TURN in names:
        field = "messages" if "messages" in body else "input"
        newest_items = body[field][-2:]
        repairs = [INSERT_ASSISTANT_TURN] if _insert_assistant_turns(newest_items) != newest_items else []
        body[field] = _insert_assistant_turns(body[field])
    return orjson.dumps(body), repairs


def is_error_response(status: int, body: bytes) -> bool:
    """Gateways that have already sent status 200 put an upstream's error in the body."""
    return status >= 300 or bool(_ERROR_FIELD.search(body, 0, 400) and has_error(as_object(parse_json(body))))


def has_usage(body: bytes) -> bool:
    return bool(_USAGE_FIELD.search(body))


def may_require_streaming(status: int, body: bytes) -> bool:
    """Whether the error response to a non-streamed request may be caused by the absence of `stream`."""
    text = body[:4000].decode(errors="replace")
    is_rejected = classify_error(status, parse_json(body), text).kind in ("rejected", "setting", "not_found")
    return is_rejected or bool(_OPTIONAL_FIELDS["stream"].search(text))


def find_workaround(request: bytes, status: int, body: bytes) -> Workaround | None:
    """Returns a workaround for the error response to `request`, as it was sent, if one would change it."""
    text = body[:4000].decode(errors="replace")
    kind = classify_error(status, parse_json(body), text).kind
    is_rejected = kind in ("rejected", "setting")
    if not is_rejected and kind != "server_error" and status != 501:
        return None
    fields = orjson.loads(request)
    items = fields.get("messages") or fields.get("input", [])
    has_user_after_tool = _insert_assistant_turns(items) != items
    if has_user_after_tool and _ROLE_ORDER_ERROR.search(text):
        return Workaround(INSERT_ASSISTANT_TURN)
    if is_rejected or _UNSUPPORTED_ERROR.search(text):
        for name, pattern in _OPTIONAL_FIELDS.items():
            if fields.get(name) and pattern.search(text):
                return Workaround(name)
    if has_user_after_tool and kind == "rejected":
        return Workaround(INSERT_ASSISTANT_TURN, is_diagnosed=False)
    return None


def _insert_assistant_turns(items: list[Json]) -> list[Json]:
    separator = {"role": "assistant", "content": EMPTY_TURN_TEXT}
    result: list[Json] = []
    for item in items:
        if item.get("role") == "user":
            previous, blocks = result[-1] if result else {}, as_objects(item["content"])
            if previous.get("role") == "tool" or previous.get("type") == "function_call_output":
                result.append(separator)
            # The Messages API carries the results and the text in one user message.
            elif len(blocks) > 1 and blocks[-1].get("type") == "text":
                result += [item | {"content": blocks[:-1]}, separator]
                item = item | {"content": blocks[-1:]}
        result.append(item)
    return result
