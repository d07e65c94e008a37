"""Retries calls to a service or the store during an outage, up to a timeout."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable

from enders_api.v1.decision_pb2 import ErrorInfo
from enders_common.clock import get_running_time
from enders_common.errors import OutageError, ServiceError
from enders_gateway import metrics

log = logging.getLogger(__name__)

_MIN_DELAY_SECONDS, _MAX_DELAY_SECONDS = 0.05, 2


class RetryPolicy:
    def __init__(self, timeout_seconds: float) -> None:
        self.timeout_seconds = timeout_seconds
        self.deadline = math.inf
        # One for each caller that is waiting to retry.
        self.causes: list[ErrorInfo] = []

    def limit_deadline(self, seconds: float) -> None:
        """Ends all retries at most `seconds` from now."""
        self.deadline = min(self.deadline, get_running_time() + seconds)

    async def call_with_retries[Result](self, operation: Callable[[], Awaitable[Result]]) -> Result:
        backoff = Backoff(self)
        while True:
            try:
                result = await operation()
            except OutageError as error:
                await backoff.wait_before_retry(error)
            else:
                backoff.reset()
                return result


class Backoff:
    """One caller's exponential backoff. A stream uses it directly, and resets it when it makes progress."""

    def __init__(self, policy: RetryPolicy) -> None:
        self._policy = policy
        self._failed_at: float | None = None
        self._delay_seconds: float = _MIN_DELAY_SECONDS

    async def wait_before_retry(self, error: OutageError) -> None:
        """Raises ServiceError once the policy's timeout or deadline has passed."""
        policy, now = self._policy, get_running_time()
        if self._failed_at is None:
            self._failed_at, self._delay_seconds = now, _MIN_DELAY_SECONDS
            log.warning("waiting: %s", error)
        if now >= min(self._failed_at + policy.timeout_seconds, policy.deadline):
            policy.limit_deadline(0)
            raise ServiceError(str(error), code=error.code, public_message=error.public_message) from error
        public_message = f"waiting: {error.public_message}"
        cause = ErrorInfo(code=error.code, public_message=public_message, detail=f"waiting: {error}")
        policy.causes.append(cause)
        try:
            with metrics.WAITING.labels(error.service).track_inprogress():
                await asyncio.sleep(self._delay_seconds)
        finally:
            policy.causes.remove(cause)
        self._delay_seconds = min(2 * self._delay_seconds, _MAX_DELAY_SECONDS)

    def reset(self) -> None:
        if self._failed_at is not None:
            log.info("recovered after %.1f s", get_running_time() - self._failed_at)
            self._failed_at = None
