"""A sliding-window event counter for rate limits."""

import math
from collections import deque
from time import monotonic


class SlidingWindowCounter:
    def __init__(self, limit: int, window_seconds: float) -> None:
        self._limit, self._window_seconds = limit, window_seconds
        self._timestamps = deque[float]()

    def record_event(self) -> None:
        self._timestamps.append(monotonic())

    @property
    def remaining_count(self) -> int:
        while self._timestamps and self._timestamps[0] < monotonic() - self._window_seconds:
            self._timestamps.popleft()
        return max(0, self._limit - len(self._timestamps))

    @property
    def retry_after_seconds(self) -> int:
        """The time until the oldest event leaves the window."""
        return math.ceil(
            self._window_seconds - (monotonic() - self._timestamps[0] if self._timestamps else 0)
        )
