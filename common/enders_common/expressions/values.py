"""The values of expressions, and the step budget that bounds every operation on them.

A value is None, a bool, an int, a Decimal, a str, a list of values, or a mapping from text to values.
Values are never modified, so any number of episodes can share them.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import orjson

MAX_STEPS = 2_000_000
MAX_TEXT_LENGTH = 200_000
MAX_DEPTH = 50
_CHARACTERS_PER_STEP = 16
# An update copies a collection up to this size, and otherwise wraps it in an overlay.
_MAX_COPIED_LENGTH = 64


class ExpressionError(Exception):
    """An expression is invalid, or cannot be evaluated for the given values."""


class MissingKeyError(ExpressionError):
    def __init__(self, key: str, source: str) -> None:
        super().__init__(f"{source} has no {key[:80]!r}")
        self.key = key


class _Budget(threading.local):
    def __init__(self) -> None:
        # A list, so that the evaluator can update it without a thread-local lookup for each node.
        self.remaining_steps = [MAX_STEPS]


budget = _Budget()


def reset_budget() -> None:
    budget.remaining_steps[0] = MAX_STEPS


def charge_steps(step_count: int) -> None:
    remaining_steps = budget.remaining_steps
    remaining_steps[0] -= step_count
    if remaining_steps[0] < 0:
        raise ExpressionError(f"the expression exceeds the limit of {MAX_STEPS:,} steps")


def charge_text(length: int) -> None:
    """Call this before building or scanning a text of `length` characters."""
    if length > MAX_TEXT_LENGTH:
        raise ExpressionError(f"a text exceeds the limit of {MAX_TEXT_LENGTH:,} characters")
    charge_steps(1 + length // _CHARACTERS_PER_STEP)


class MappingOverlay(Mapping[str, Any]):
    """`base` with `changes` applied, without a copy of `base`. A change to `REMOVED` hides the key."""

    def __init__(self, base: Mapping[str, Any], changes: dict[str, Any]) -> None:
        self.base, self.changes = base, changes

    def __getitem__(self, key: str) -> Any:
        value = self.changes[key] if key in self.changes else self.base[key]
        if value is REMOVED:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[str]:
        keys = chain(self.base, (key for key in self.changes if key not in self.base))
        return (key for key in keys if self.changes.get(key) is not REMOVED)

    def __len__(self) -> int:
        changes = self.changes.items()
        charge_steps(len(changes) // 4)
        return len(self.base) + sum((value is not REMOVED) - (key in self.base) for key, value in changes)


class ListOverlay(Sequence[Any]):
    """`base` with the items in `changes` replaced or appended, without a copy of `base`."""

    def __init__(self, base: Sequence[Any], changes: dict[int, Any], length: int) -> None:
        self.base, self.changes, self._length = base, changes, length

    def __getitem__(self, index: Any) -> Any:
        position = range(self._length)[index]
        if isinstance(position, range):
            return [self[item] for item in position]
        return self.changes[position] if position in self.changes else self.base[position]

    def __len__(self) -> int:
        return self._length


REMOVED: Any = object()
MAPPING_TYPES = (dict, MappingOverlay)
LIST_TYPES = (list, ListOverlay)


def update_mapping(mapping: Mapping[str, Any], changes: dict[str, Any]) -> Mapping[str, Any]:
    """Returns a new mapping. The cost depends on the number of changed keys, not on `len(mapping)`."""
    if isinstance(mapping, MappingOverlay):
        return MappingOverlay(mapping.base, mapping.changes | changes)
    if len(mapping) > _MAX_COPIED_LENGTH:
        return MappingOverlay(mapping, changes)
    return {key: value for key, value in {**mapping, **changes}.items() if value is not REMOVED}


def update_list(items: Sequence[Any], index: int, value: Any) -> Sequence[Any]:
    """Returns a new list with `value` at `index`. An `index` of `len(items)` appends it."""
    length = max(len(items), index + 1)
    if isinstance(items, ListOverlay):
        return ListOverlay(items.base, items.changes | {index: value}, length)
    if len(items) > _MAX_COPIED_LENGTH:
        return ListOverlay(items, {index: value}, length)
    return [*items[:index], value, *items[index + 1 :]]


def is_number(value: Any) -> bool:
    return isinstance(value, int | Decimal)


def describe_type(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return format_scalar(value)
    if isinstance(value, str):
        return f"the text {value[:40]!r}"
    return (
        f"the number {value}"
        if is_number(value)
        else "a list"
        if isinstance(value, LIST_TYPES)
        else "a mapping"
    )


def format_scalar(value: Any) -> str:
    if isinstance(value, str):
        # Converts a subclass, which orjson does not accept as a key.
        return str(value)
    if isinstance(value, Decimal):
        return f"{value.to_integral() if value == value.to_integral() else value:f}"
    if value is None or isinstance(value, int):
        return "null" if value is None else str(value).lower()
    raise ExpressionError(f"expected text or a number, but got {describe_type(value)}")


def are_equal(left: Any, right: Any) -> bool:
    """A number equals the text that spells it, because an id may be typed either way."""
    if isinstance(left, MAPPING_TYPES) and isinstance(right, MAPPING_TYPES):
        charge_steps(1 + len(left))
        return len(left) == len(right) and all(
            key in right and are_equal(value, right[key]) for key, value in left.items()
        )
    if isinstance(left, LIST_TYPES) and isinstance(right, LIST_TYPES):
        charge_steps(1 + len(left))
        return len(left) == len(right) and all(map(are_equal, left, right))
    text, other = (left, right) if isinstance(left, str) else (right, left)
    if isinstance(text, str):
        if len(text) > 10 * _CHARACTERS_PER_STEP:
            charge_text(len(text))
        if is_number(other):
            return text == format_scalar(other)
    return bool(left == right)


def convert_to_value(data: Any, depth: int = 0) -> Any:
    """Returns a copy of `data` that has only the types of values. A float becomes a Decimal."""
    charge_steps(1)
    if isinstance(data, str):
        charge_text(len(data))
        return str(data)
    if data is None or isinstance(data, bool):
        return data
    if isinstance(data, int | float | Decimal):
        return limit_number(Decimal(repr(data)) if isinstance(data, float) else data)
    if depth >= MAX_DEPTH:
        raise ExpressionError(f"a value is nested past the limit of {MAX_DEPTH} levels")
    if isinstance(data, Mapping):
        return {format_scalar(key): convert_to_value(item, depth + 1) for key, item in data.items()}
    if isinstance(data, (*LIST_TYPES, tuple)):
        return [convert_to_value(item, depth + 1) for item in data]
    raise ExpressionError(f"a value of type {type(data).__name__} is not plain data")


def limit_number(number: int | Decimal) -> int | Decimal:
    if isinstance(number, Decimal):
        if number.is_finite() and -60 < number.adjusted() < 19:
            return number
    elif abs(number) < 2**63:
        return number
    raise ExpressionError("a number is too large or too small")


def encode_json(value: Any) -> str:
    """Encodes a result of `convert_to_value`, which bounds its size."""
    return orjson.dumps(value, default=lambda number: orjson.Fragment(format_scalar(number))).decode()


def format_value(value: Any) -> str:
    """Returns a scalar as text, and a collection as JSON."""
    is_collection = isinstance(value, (*LIST_TYPES, *MAPPING_TYPES))
    text = encode_json(convert_to_value(value)) if is_collection else format_scalar(value)
    charge_text(len(text))
    return text
