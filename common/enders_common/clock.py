"""A monotonic clock that excludes time during which the event loop did not run.

After SIGSTOP or a long blocking call, every pending timer is due at once. A timeout measured in wall-clock
time would then discard responses that are already in their sockets.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

_TICK_SECONDS = 0.1
# A longer interval between two ticks is a stall, and counts as one tick.
_STALL_SECONDS = 0.35
# After a stall, deadlines are extended by this much so that the backlog of I/O is processed first.
_GRACE_SECONDS = 2.0


class RunningClock:
    def __init__(self) -> None:
        self._stalled_seconds = 0.0
        self._read_at = asyncio.get_running_loop().time()
        self._resumed_at = -math.inf
        self._record_tick()

    def get_time(self) -> float:
        now = asyncio.get_running_loop().time()
        if now - self._read_at > _STALL_SECONDS:
            self._stalled_seconds += now - self._read_at - _TICK_SECONDS
            self._resumed_at = now - self._stalled_seconds
        self._read_at = now
        return now - self._stalled_seconds

    def get_remaining_seconds(self, deadline: float) -> float:
        """Returns the time until `deadline` on this clock, plus any grace period. It may be negative."""
        now = self.get_time()
        return max(deadline, min(deadline, self._resumed_at) + _GRACE_SECONDS) - now

    def _record_tick(self) -> None:
        self.get_time()
        asyncio.get_running_loop().call_later(_TICK_SECONDS, self._record_tick)


_clocks: WeakKeyDictionary[asyncio.AbstractEventLoop, RunningClock] = WeakKeyDictionary()


def get_clock() -> RunningClock:
    """Returns the clock of the running event loop."""
    loop = asyncio.get_running_loop()
    return _clocks.get(loop) or _clocks.setdefault(loop, RunningClock())


def get_running_time() -> float:
    return get_clock().get_time()


@asynccontextmanager
async def running_timeout(seconds: float) -> AsyncIterator[asyncio.Timeout]:
    """Like `asyncio.timeout`, but measured on the running clock."""
    loop, clock = asyncio.get_running_loop(), get_clock()
    deadline = clock.get_time() + seconds
    timer: asyncio.TimerHandle

    def check_deadline() -> None:
        nonlocal timer
        if (remaining := clock.get_remaining_seconds(deadline)) > 0:
            timer = loop.call_later(max(remaining, 0.001), check_deadline)
        else:
            timeout.reschedule(loop.time())

    async with asyncio.timeout(None) as timeout:
        timer = loop.call_later(seconds, check_deadline)
        try:
            yield timeout
        finally:
            timer.cancel()
