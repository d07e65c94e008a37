"""Extracts a model's reasoning from a provider's response body, which is where it is stored."""

import json
import re
from collections.abc import Iterator
from typing import Any

_OPENING_TAG = re.compile(r"<(?:think|thinking|thought)>|\[THINK\]")
_CLOSING_TAG = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]")
# A body without any of these has no reasoning, and need not be parsed.
_MARKERS = (b"reasoning", b"think", b"thought", b"THINK")
# Gateways repeat the same text in several of these message fields, so only the first with text is used.
_MESSAGE_FIELDS = (
    "reasoning_content",
    "reasoning",
    "reasoning_text",
    "reasoning_details",
    "thinking",
    "thinking_blocks",
)
_PART_FIELDS = ("thinking", "reasoning", "text", "content", "summary")
_REASONING_TYPES = ("thinking", "reasoning")
_MAX_DEPTH = 6


def split_reasoning(text: str) -> tuple[str, str]:
    """Returns the tagged reasoning and the visible text. The opening tag may have been in the prompt."""
    if "<" not in text and "[" not in text:
        return "", text.strip()
    *blocks, visible = _CLOSING_TAG.split(text)
    visible, *unclosed = _OPENING_TAG.split(visible)
    return "\n".join(_OPENING_TAG.sub("", block) for block in blocks + unclosed).strip(), visible.strip()


def get_structured_reasoning(parts: list[dict[str, Any]]) -> str:
    """`parts` is one assistant turn: a chat message, Messages content blocks or Responses output items."""
    return "\n\n".join(filter(None, _iterate_reasoning(parts)))


def extract_reasoning(raw_reply: bytes) -> str:
    """Returns all readable reasoning in a response body of any protocol, or "" if there is none."""
    if not any(marker in raw_reply for marker in _MARKERS):
        return ""
    try:
        body = json.loads(raw_reply.decode("utf-8-sig", errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return ""
    if not isinstance(body, dict):
        return ""
    messages = [choice.get("message") or choice.get("delta") for choice in _get_objects(body.get("choices"))]
    parts = _get_objects(messages or body.get("output") or body.get("content"))
    text = _get_text(
        [part for part in parts if part.get("type") not in _REASONING_TYPES], ("text", "content")
    )
    # In a JSON action, a tag is only part of a string value.
    tagged = "" if text.lstrip().startswith("{") else split_reasoning(text)[0]
    reasoning = "\n\n".join(dict.fromkeys(filter(None, (get_structured_reasoning(parts).strip(), tagged))))
    # Replaces unpaired surrogates, which cannot be serialized.
    return reasoning.encode(errors="replace").decode()


def _iterate_reasoning(parts: list[dict[str, Any]]) -> Iterator[str]:
    for part in parts:
        if part.get("type") in _REASONING_TYPES:
            yield _get_text(part, _PART_FIELDS)
        elif not (isinstance(part.get("content") or "", str) and part.keys().isdisjoint(_MESSAGE_FIELDS)):
            chunks = [
                chunk for chunk in _get_objects(part.get("content")) if chunk.get("type") in _REASONING_TYPES
            ]
            yield _get_text(part, _MESSAGE_FIELDS) or _get_text(chunks, _PART_FIELDS)


def _get_text(value: Any, fields: tuple[str, ...], depth: int = 0) -> str:
    """Returns a string itself, the joined text of a list, or the text of an object's first filled field."""
    if isinstance(value, str):
        return value
    if depth < _MAX_DEPTH and isinstance(value, list):
        return "\n\n".join(filter(None, (_get_text(item, fields, depth + 1) for item in value)))
    if depth < _MAX_DEPTH and isinstance(value, dict):
        nested_fields = _PART_FIELDS if fields is _MESSAGE_FIELDS else fields
        texts = (_get_text(value[name], nested_fields, depth + 1) for name in fields if name in value)
        return next(filter(None, texts), "")
    return ""


def _get_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]
