"""Reads JSON from non-conforming servers: any field may be null, missing or of an unexpected type."""

import json
import math
from typing import Any

import orjson

Json = dict[str, Any]


def parse_json(text: str | bytes) -> Any:
    """Returns None if `text` is not JSON. The result can always be encoded as UTF-8."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    try:
        # orjson rejects a lone surrogate, invalid UTF-8, NaN and a raw newline in a string.
        decoded = text if isinstance(text, str) else text.decode("utf-8-sig", errors="replace")
        value = json.loads(decoded, strict=False, parse_constant=str)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except ValueError, RecursionError:
        return None


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    if isinstance(value, list):
        return [item for item in value if isinstance(item, dict)]
    return [value] if isinstance(value, dict) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def parse_finite_number(value: Any) -> float | None:
    try:
        number = float(value)
    except TypeError, ValueError:
        return None
    return number if math.isfinite(number) else None


def as_count(value: Any) -> int:
    if not value:
        return 0
    if type(value) is not int:
        value = int(parse_finite_number(value) or 0)
    return int(value) if 0 < value < 2**40 else 0


def join_text(parts: Any, field: str = "text", *kinds: str) -> str:
    """Returns `parts` if it is a string, or else the concatenated `field` of its parts of `kinds`."""
    if isinstance(parts, str):
        return parts
    chosen = [part for part in as_objects(parts) if not kinds or part.get("type", kinds[0]) in kinds]
    return "".join(as_text(part.get(field)) for part in chosen)


def remove_nulls(value: Json) -> Json:
    return {name: item for name, item in value.items() if item is not None}


def merge_patch(base: Json, changes: Json) -> Json:
    """Applies `changes` as a JSON merge patch: objects are merged, and null removes a field."""
    result = dict(base)
    for name, value in changes.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = merge_patch(as_object(base.get(name)), value) if isinstance(value, dict) else value
    return result


def replace_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()
