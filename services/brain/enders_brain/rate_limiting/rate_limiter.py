"""Computes when the next call may be sent. The time is a parameter, so tests can use a simulated clock."""

import math
from typing import NamedTuple

from enders_brain.rate_limiting.concurrency_limit import ConcurrencyLimit
from enders_brain.rate_limiting.noise_detector import NoiseDetector
from enders_brain.rate_limiting.rate_estimator import RateEstimator

# A single rejection delays only its own call. This many consecutive ones pause the whole endpoint.
_BLOCKED_STREAK = 3
_MAX_BACKOFF_SECONDS = 8.0
# A longer Retry-After applies to the whole account, so it pauses all calls.
_SHORT_DELAY_SECONDS = 1.0


class RateLimits(NamedTuple):
    """The limits that the user configured. 0 means no limit."""

    per_minute: float = 0
    in_flight: int = 0


class Permit(NamedTuple):
    sent_at: float
    # The number of calls in flight, including this one.
    concurrency: int


class AdaptiveRateLimiter:
    def __init__(self) -> None:
        self.in_flight = 0
        self._rate = RateEstimator()
        self._concurrency = ConcurrencyLimit()
        self._noise_detector = NoiseDetector()
        self._paused_until = 0.0
        self._sent_at = -math.inf
        self._streak = 0
        self._rejected_at = 0.0
        self._resumed_at: float | None = None
        self._backoff = 0.0

    def get_next_send_time(self, limits: RateLimits) -> float:
        """Returns the earliest time for the next call, or infinity if a call in flight must finish first."""
        if self.in_flight >= min(self._concurrency.size, limits.in_flight or math.inf):
            return math.inf
        configured_time = self._sent_at + 60 / limits.per_minute if limits.per_minute else 0
        return max(self._paused_until, self._rate.next_send_time, configured_time)

    def record_send(self, now: float) -> Permit:
        self.in_flight += 1
        self._sent_at = now
        self._rate.record_send(now)
        if self._resumed_at is None:
            self._resumed_at = now
            if self._streak >= _BLOCKED_STREAK:
                # Send this call alone, as a probe of whether the endpoint accepts calls again.
                self._pause_until(now + self._backoff / 2)
        return Permit(now, self.in_flight)

    def record_abandonment(self) -> None:
        """Records a call whose result carries no information about limits."""
        self.in_flight -= 1

    def record_acceptance(self, permit: Permit, now: float, retry_delay: float | None) -> None:
        """`retry_delay` is set if this call exhausted a quota that the response headers report."""
        self.in_flight -= 1
        # After the ramp-up the quota is always nearly exhausted, and waiting for a full reset would waste it.
        if retry_delay and self._rate.is_ramping:
            self._pause_until(now + retry_delay)
        self._concurrency.record_acceptance(permit.concurrency)
        self._noise_detector.record_result(is_rejected=False)

    def record_rejection(self, permit: Permit, now: float, retry_delay: float | None) -> None:
        self.in_flight -= 1
        self._rate.discard_send(permit.sent_at)
        self._noise_detector.record_result(is_rejected=True)
        if retry_delay and retry_delay > _SHORT_DELAY_SECONDS:
            self._pause_until(now + retry_delay)
        if self._noise_detector.is_ignoring_rejections():
            return
        is_new_evidence = self._extend_streak(permit, now)
        is_blocked = self._streak >= _BLOCKED_STREAK
        if (
            not is_blocked and self._concurrency.attribute_rejection(permit.concurrency)
        ) or not is_new_evidence:
            return
        if is_blocked:
            self._concurrency = ConcurrencyLimit()
            self._pause_until(now + max(retry_delay or 0, self._backoff))
        if self._streak in (1, _BLOCKED_STREAK):
            self._rate.reduce_rate(now, is_blocked)
        if self._streak == 1 and self._noise_detector.detect_noise(now):
            self._rate, self._concurrency = RateEstimator(), ConcurrencyLimit()

    def _pause_until(self, until: float) -> None:
        self._paused_until = max(self._paused_until, until)

    def _extend_streak(self, permit: Permit, now: float) -> bool:
        """Returns False if the call was sent before the previous rejection, and so is already counted."""
        if self._resumed_at is None or permit.sent_at < self._rejected_at:
            return False
        round_trip = now - permit.sent_at
        # A call sent well before this one is still pending or was accepted, which ends the streak.
        is_consecutive = permit.sent_at - self._resumed_at <= round_trip / 4
        self._streak = self._streak + 1 if is_consecutive else 1
        self._rejected_at, self._resumed_at = now, None
        step = max(1 / self._rate.rate, round_trip)
        self._backoff = min(step * 1.6 ** min(self._streak - 1, 40), _MAX_BACKOFF_SECONDS)
        return True
