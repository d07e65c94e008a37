"""Detects rejections that are independent of the request rate, so that they do not throttle a run."""

import math
from collections import deque

_MIN_INTERVAL_CALLS, _MIN_INTERVAL_SECONDS = 12, 0.5
_MIN_NOISY_INTERVALS = 2
_IGNORED_CALL_COUNT = 1000
# Above this fraction, rejections are never ignored.
_MAX_NOISE_FRACTION = 0.6


class NoiseDetector:
    """Rejections are noise if they continue at a rate well below one that the endpoint has accepted."""

    def __init__(self) -> None:
        self._rejected_fraction = 0.0
        self._tolerance = 0.0
        self._calls_to_ignore = 0
        # The accepted rate in each recent measurement interval.
        self._rates: deque[float] = deque(maxlen=24)
        self._noisy_intervals = 0
        self._interval_start = -math.inf
        self._call_count = self._rejection_count = 0

    def record_result(self, is_rejected: bool) -> None:
        self._rejected_fraction += (is_rejected - self._rejected_fraction) / 40
        self._call_count += 1
        self._rejection_count += is_rejected
        self._calls_to_ignore = self._calls_to_ignore - 1 if self._rejected_fraction < self._tolerance else 0

    def is_ignoring_rejections(self) -> bool:
        return self._calls_to_ignore > 0

    def detect_noise(self, now: float) -> bool:
        """Call after each rate reduction. Returns True if rejections are noise, and starts to ignore them."""
        if self._call_count < _MIN_INTERVAL_CALLS or now - self._interval_start < _MIN_INTERVAL_SECONDS:
            return False
        offered_rate, fraction = (
            self._call_count / (now - self._interval_start),
            self._rejection_count / self._call_count,
        )
        # Use the second highest rate, because the highest may include a burst allowance.
        proven_rate = sorted([0, 0, *self._rates])[-2]
        self._rates.append(offered_rate * (1 - fraction))
        self._interval_start, self._call_count, self._rejection_count = now, 0, 0
        is_noisy = fraction <= _MAX_NOISE_FRACTION and offered_rate < 0.75 * proven_rate
        self._noisy_intervals = self._noisy_intervals + 1 if is_noisy else 0
        if self._noisy_intervals < _MIN_NOISY_INTERVALS:
            return False
        self._tolerance = min(1.5 * max(self._rejected_fraction, fraction) + 0.1, _MAX_NOISE_FRACTION)
        self._calls_to_ignore = _IGNORED_CALL_COUNT
        self._rates.clear()
        return True
