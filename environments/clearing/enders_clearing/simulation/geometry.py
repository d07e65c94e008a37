"""Ticks, points and straight paths. All values are integers, so results are identical on every platform."""

from math import isqrt
from typing import NamedTuple

from enders_world.engine import TICKS_PER_SECOND

SECOND = TICKS_PER_SECOND

Point = tuple[int, int]


def convert_to_seconds(ticks: int) -> int:
    """Convert `ticks` to seconds, rounding up so that only `ticks <= 0` gives 0."""
    return max(0, -(-ticks // SECOND))


def compute_distance(a: Point, b: Point) -> int:
    dx, dy = a[0] - b[0], a[1] - b[1]
    return isqrt(dx * dx + dy * dy)


def interpolate_point(start: Point, end: Point, numerator: int, denominator: int) -> Point:
    """Return the integer point nearest to `numerator / denominator` of the way from `start` to `end`."""
    return (
        start[0] + (2 * (end[0] - start[0]) * numerator + denominator) // (2 * denominator),
        start[1] + (2 * (end[1] - start[1]) * numerator + denominator) // (2 * denominator),
    )


class PathSegment(NamedTuple):
    start: Point
    end: Point
    start_tick: int = 0
    end_tick: int = 0

    def interpolate_position(self, tick: int) -> Point:
        if tick >= self.end_tick:
            return self.end
        return interpolate_point(
            self.start, self.end, tick - self.start_tick, self.end_tick - self.start_tick
        )
