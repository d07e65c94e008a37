"""The FIFO request queue of an endpoint, shared by all runs and episodes."""

import asyncio
import math
import time
from collections import deque

from enders_brain.rate_limiting.rate_limiter import AdaptiveRateLimiter, Permit, RateLimits


class RequestQueue:
    def __init__(self) -> None:
        self.rate_limiter = AdaptiveRateLimiter()
        self._queue: deque[tuple[asyncio.Future[Permit], RateLimits, object]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    async def acquire_permit(self, limits: RateLimits, owner: object) -> Permit:
        """Waits for a permit.

        The caller must report the result to `rate_limiter`, then call `process_queue`.
        """
        now = time.monotonic()
        if not self._queue and self.rate_limiter.get_next_send_time(limits) <= now:
            return self.rate_limiter.record_send(now)
        future: asyncio.Future[Permit] = asyncio.get_running_loop().create_future()
        self._queue.append((future, limits, owner))
        if len(self._queue) == 1:
            self.process_queue()
        try:
            return await future
        except asyncio.CancelledError:
            if not future.cancelled() and future.exception() is None:
                self.rate_limiter.record_abandonment()
            self.process_queue()
            raise

    def reject_requests(self, owner: object, error: Exception) -> None:
        for future, _, request_owner in self._queue:
            if request_owner is owner and not future.done():
                future.set_exception(error)
        self.process_queue()

    def process_queue(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        now = time.monotonic()
        while self._queue:
            future, limits, _ = self._queue[0]
            if not future.done():
                if (send_time := self.rate_limiter.get_next_send_time(limits)) > now:
                    if send_time < math.inf:
                        # uvloop rounds a shorter delay to 0, which would cause a busy loop.
                        self._timer = future.get_loop().call_later(
                            max(send_time - now, 0.001), self.process_queue
                        )
                    return
                future.set_result(self.rate_limiter.record_send(now))
            self._queue.popleft()
