"""Decides whether to retry a failed attempt, and after what delay."""

import random

from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE, FAULT_SCOPE_MODEL, FaultScope
from enders_brain.providers.endpoint import MAX_ATTEMPT_SECONDS, Endpoint
from enders_brain.providers.errors import FAILURE_KINDS, ProviderError
from enders_common.clock import get_running_time

# Each backoff delay as a fraction of `retry_seconds`.
_DELAY_FRACTIONS = [weight / 240 for weight in (1, 2, 4, 8, 16, 29, 45, 45, 45, 45)]
# An endpoint with no recent reply is probably misconfigured, so it gets fewer attempts unless it reports that
# it is busy.
_FIRST_CONTACT_ATTEMPTS = {"unreachable": 3, "timeout": 3}
_OTHER_FIRST_CONTACT_ATTEMPTS = 6
_BUSY_KINDS = ("rate_limit", "overloaded", "warming")
_WARMING_FACTOR = 10
_MAX_RETRIES = 200
# One conversation can fail on a healthy server, so the model stops only after this many consecutive failed
# decisions.
_MAX_FAILED_DECISIONS = 3


class RetryPolicy:
    """The retry state of one decision."""

    def __init__(self, endpoint: Endpoint, retry_seconds: float) -> None:
        self.retry_count = 0
        self.timeout_count = 0
        self._endpoint = endpoint
        self._retry_seconds = retry_seconds
        self._started_at = get_running_time()
        self._counted_failures = 0
        self._kinds: set[str] = set()
        self._requested_delay = 0.0
        self._last_reply_count = endpoint.reply_count

    def get_retry_delay(self, error: ProviderError) -> float | None:
        """Records `error`, and returns the delay in seconds before the next attempt, or None to stop."""
        if FAILURE_KINDS[error.kind].scope:
            return None
        self.retry_count += 1
        self._kinds.add(error.kind)
        self.timeout_count += error.kind == "timeout"
        if self._is_counted_failure(error):
            self._counted_failures += 1
            self._requested_delay += error.retry_delay or 0
        if (
            self._counted_failures >= self._get_max_attempts(error)
            or self._requested_delay > MAX_ATTEMPT_SECONDS
            or self._is_rejecting_all_calls()
        ):
            return None
        step = min(self.retry_count, 5) if error.kind == "warming" else self._counted_failures
        backoff = _DELAY_FRACTIONS[max(step - 1, 0)] * self._retry_seconds * random.uniform(0.75, 1.25)
        return max(error.retry_delay or 0, backoff)

    def get_fault_scope(self, error: ProviderError) -> FaultScope.ValueType:
        """Records a decision that will not be retried, and returns the scope of its fault."""
        scope = FAILURE_KINDS[error.kind].scope
        if scope and error.kind != "rejected":
            return scope
        self._endpoint.failed_decision_count += 1
        is_unavailable = (
            error.kind == "unreachable"
            or self._is_rejecting_all_calls()
            or self._endpoint.failed_decision_count >= _MAX_FAILED_DECISIONS
        )
        return FAULT_SCOPE_MODEL if is_unavailable else FAULT_SCOPE_EPISODE

    def _is_rejecting_all_calls(self) -> bool:
        """Whether the endpoint rejects every call.

        The rate limiter then sends so few calls that exhausting one decision's attempts would take hours.
        """
        elapsed = get_running_time() - self._started_at - self._requested_delay
        return self._endpoint.rejection_count > len(_DELAY_FRACTIONS) and elapsed > 2 * self._retry_seconds

    def _is_counted_failure(self, error: ProviderError) -> bool:
        if error.kind == "warming":
            return get_running_time() - self._started_at > _WARMING_FACTOR * self._retry_seconds
        has_new_replies = self._endpoint.reply_count > self._last_reply_count
        self._last_reply_count = self._endpoint.reply_count
        return not (error.kind == "rate_limit" and has_new_replies and self.retry_count < _MAX_RETRIES)

    def _get_max_attempts(self, error: ProviderError) -> int:
        # A wrong URL fails in the same way each time.
        is_reachable = error.kind in _BUSY_KINDS or len(self._kinds) > 1
        if is_reachable or self._endpoint.has_recent_reply(self._started_at):
            return len(_DELAY_FRACTIONS) + 1
        return _FIRST_CONTACT_ATTEMPTS.get(error.kind, _OTHER_FIRST_CONTACT_ATTEMPTS)
