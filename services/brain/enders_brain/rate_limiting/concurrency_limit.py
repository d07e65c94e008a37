"""Estimates how many concurrent calls an endpoint accepts."""

import math
from collections import deque

_MAX_PROBE_INTERVAL = 200


class ConcurrencyLimit:
    """A call's `concurrency` is the number of calls in flight when it was sent, including itself."""

    def __init__(self) -> None:
        self.size = math.inf
        self._recent: deque[tuple[int, bool]] = deque(maxlen=64)
        self._last_size = 0
        # The number of calls that must reach the limit before it is raised by one.
        self._probe_interval = 1
        self._saturated_calls = 0

    def record_acceptance(self, concurrency: int) -> None:
        self._recent.append((concurrency, False))
        if concurrency > self._last_size + 1:
            self._probe_interval = 1
        if concurrency >= self.size or (self._probe_interval == 1 and concurrency * 2 > self.size):
            self._saturated_calls += 1
            if self._saturated_calls >= self._probe_interval:
                self.size, self._saturated_calls = self.size + 1, 0

    def attribute_rejection(self, concurrency: int) -> bool:
        """Records a rejection, and returns whether concurrency caused it.

        Returns True and lowers the limit if most recent calls at `concurrency` or higher were rejected.
        """
        self._recent.append((concurrency, True))
        comparable_results = [is_rejected for size, is_rejected in self._recent if size >= concurrency]
        if concurrency == 1 or sum(comparable_results) < 0.75 * len(comparable_results):
            return False
        if concurrency <= self.size:
            if concurrency - 1 == self._last_size:
                self._probe_interval = min(self._probe_interval * 8, _MAX_PROBE_INTERVAL)
            self.size = self._last_size = concurrency - 1
            self._saturated_calls = 0
        return True
