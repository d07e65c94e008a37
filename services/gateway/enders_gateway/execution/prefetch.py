"""Limits the episodes that one stream holds when several processes share a CPU-bound run."""

import time
from collections import deque

# Keeps a worker busy while the gateway verifies a batch, without leaving it a backlog at the end.
_WINDOW_SECONDS = 0.7
_MIN_EPISODE_COUNT = 8


class PrefetchLimit:
    """An adaptive limit equals the number of episodes that finished within the last window."""

    def __init__(self, max_count: int, is_adaptive: bool) -> None:
        self._min_count = min(_MIN_EPISODE_COUNT, max_count) if is_adaptive else max_count
        self._finish_times: deque[float] = deque(maxlen=max_count)

    def record_finish(self) -> None:
        self._finish_times.append(time.monotonic())

    @property
    def episode_count(self) -> int:
        window_start = time.monotonic() - _WINDOW_SECONDS
        while self._finish_times and self._finish_times[0] < window_start:
            self._finish_times.popleft()
        return max(self._min_count, len(self._finish_times))
