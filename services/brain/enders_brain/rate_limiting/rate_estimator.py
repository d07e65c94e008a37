"""Estimates how many calls per second an endpoint accepts."""

from collections import deque

# Until the first rejection, each call raises the rate, which triples in about 0.1 seconds.
_INITIAL_RATE = 100.0
_RAMP_STEP = 10.0
_INITIAL_BURST = 4
_MAX_RATE = 100_000.0
# The first rejections arrive too early to measure a lower rate.
_MIN_FIRST_ESTIMATE = 20.0
_MIN_RATE = 1 / 60
_MARGIN = 0.97
# The last second may span two of the provider's windows, which overstates an exhausted limit.
_BLOCKED_MARGIN = 0.9
# The rate's growth per call: fast when far from a known limit, and slow near one.
_MAX_GROWTH, _MIN_GROWTH = 0.02, 0.0004
_CALLS_TO_DOUBLE_GROWTH = 100
# Timers on a busy machine are late by up to this much, and the schedule may catch up by as much.
_SLACK_SECONDS = 0.03
_MIN_SAMPLE_SIZE = 12


class RateEstimator:
    def __init__(self) -> None:
        self.rate = _INITIAL_RATE
        self.next_send_time = 0.0
        self.is_ramping = True
        self._growth = _MAX_GROWTH
        self._calls_above_limit = 0
        # The send times of recent calls, excluding rejected ones.
        self._send_times: deque[float] = deque(maxlen=4096)
        self._measured_limit = 0.0

    def record_send(self, now: float) -> None:
        was_throttled = now - self.next_send_time < 1 / self.rate + _SLACK_SECONDS
        slack = _SLACK_SECONDS + (_INITIAL_BURST / self.rate if self.is_ramping else 0)
        self.next_send_time = max(self.next_send_time, now - slack) + 1 / self.rate
        self._send_times.append(now)
        if self.is_ramping:
            self.rate = min(self.rate + _RAMP_STEP, _MAX_RATE)
        elif was_throttled:
            self.rate = min(self.rate * (1 + self._growth), _MAX_RATE)
            # Only a call above the last measured limit is evidence that the limit has risen.
            self._calls_above_limit += self.rate > self._measured_limit
            if self._calls_above_limit == _CALLS_TO_DOUBLE_GROWTH:
                self._growth, self._calls_above_limit = min(self._growth * 2, _MAX_GROWTH), 0

    def discard_send(self, sent_at: float) -> None:
        """Removes a rejected call, which consumed no quota."""
        if sent_at in self._send_times:
            self._send_times.remove(sent_at)

    def reduce_rate(self, now: float, is_blocked: bool) -> None:
        """A single rejection may be random, so the rate drops sharply only if `is_blocked`."""
        measured = self._measure_accepted_rate(now)
        if self.is_ramping:
            self.rate = max(measured * _MARGIN, _MIN_FIRST_ESTIMATE)
            # A full second's quota is a good estimate of the rate, but a small burst is not.
            self._growth = _MAX_GROWTH if measured < 2 * _MIN_FIRST_ESTIMATE else _MIN_GROWTH * 2
        elif is_blocked:
            self.rate = max(min(measured, self.rate) * _BLOCKED_MARGIN, self.rate / 4, _MIN_RATE)
        else:
            self.rate = max(min(measured, self.rate) * _MARGIN, self.rate * 0.85, _MIN_RATE)
            self._growth = max(
                self._growth / (8 if measured < self._measured_limit * 1.1 else 4), _MIN_GROWTH
            )
        self.is_ramping, self._measured_limit, self._calls_above_limit = False, measured, 0
        self.next_send_time = max(self.next_send_time, now + 1 / self.rate)

    def _measure_accepted_rate(self, now: float) -> float:
        """Returns the accepted rate over the last second, extended if needed to `_MIN_SAMPLE_SIZE` calls."""
        count, span = 0, 1.0
        for sent_at in reversed(self._send_times):
            if now - sent_at > 1:
                if count >= _MIN_SAMPLE_SIZE:
                    break
                span = now - sent_at
            count += 1
        return count / span
