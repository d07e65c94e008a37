"""Repairs the encoding of tool calls, without changing the tool or arguments that the model chose."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

import orjson

from enders_brain.protocols.adapter import RawCall, ToolCall
from enders_brain.protocols.lenient_json import Json, parse_json
from enders_brain.providers.errors import ProviderError

_DECORATED_NAME = re.compile(r"\s*(?:functions\.|default_api[.:])?(\w+)(?::\d+|<\|.*)?\s*", re.DOTALL)
_RESIDUAL_MARKUP = re.compile(r"(?:\s|<\|\w+\|>|</tool_call>)*")
_MAX_FRAGMENTS = 16


def normalize_calls(
    raw_calls: Sequence[RawCall], tools: Collection[str], turn_index: int, repairs: list[str]
) -> list[ToolCall]:
    calls = []
    ids = {""}
    for index, (call_id, name, arguments) in enumerate(raw_calls):
        if not name:
            raise ProviderError("lost_call", "a call has no name")
        if call_id in ids:
            # Mistral requires nine alphanumeric characters. The id is deterministic, so a resume reproduces
            # it.
            call_id = f"c{turn_index:05d}{index:03d}"
        ids.add(call_id)
        if name not in tools and (bare := _DECORATED_NAME.fullmatch(name)) and bare[1] in tools:
            name = bare[1]
            repairs.append("name_unwrapped")
        calls.append(ToolCall(call_id, name, *_normalize_arguments(arguments, repairs)))
    return calls


def _normalize_arguments(arguments: Any, repairs: list[str]) -> tuple[str, Json | None]:
    if (
        arguments is None
        or (isinstance(arguments, str) and arguments.strip() in ("", "null"))
        or arguments == []
    ):
        return "{}", {}
    if not isinstance(arguments, str):
        return orjson.dumps(arguments).decode(), arguments if isinstance(arguments, dict) else None
    try:
        if isinstance(value := orjson.loads(arguments), dict):
            return arguments, value
    except orjson.JSONDecodeError:
        value = parse_json(arguments) or _extract_single_object(arguments)
    if isinstance(value, str):
        value = parse_json(value)
    if not isinstance(value, dict):
        return arguments, None
    repairs.append("arguments_reencoded")
    return orjson.dumps(value).decode(), value


def _extract_single_object(text: str) -> Any:
    """Extracts the one object from concatenated JSON fragments.

    Gateways that join stream fragments may keep empty objects, repeat an object, or concatenate two calls.
    """
    decoder = json.JSONDecoder(strict=False)
    fragments: list[Any] = []
    while text := text[len(_RESIDUAL_MARKUP.findall(text[:200])[0]) :]:
        try:
            fragment, end = decoder.raw_decode(text)
        except ValueError, RecursionError:
            return None
        # So many fragments indicate a repeating model, not a gateway error.
        if not isinstance(fragment, dict) or len(fragments) == _MAX_FRAGMENTS:
            return None
        fragments.append(parse_json(text[:end]))
        text = text[end:]
    non_empty = [fragment for fragment in fragments if fragment]
    if any(fragment != non_empty[0] for fragment in non_empty):
        raise ProviderError("lost_call", "the arguments of several calls were concatenated")
    return next(iter(non_empty or fragments), None)
