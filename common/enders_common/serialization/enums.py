"""Short lowercase names for protobuf enum values: `CLOCK_LIVE` is `live`."""

from functools import cache
from typing import Any


@cache
def get_enum_values(descriptor: Any) -> dict[str, int]:
    """Maps each short name to its number, omitting the unspecified value."""
    prefix = descriptor.values[0].name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix).lower(): value.number for value in descriptor.values[1:]}


@cache
def get_enum_name(enum: Any, number: int) -> str:
    """Returns the short name of `number`, or an empty string for the unspecified value."""
    return next((name for name, value in get_enum_values(enum.DESCRIPTOR).items() if value == number), "")
