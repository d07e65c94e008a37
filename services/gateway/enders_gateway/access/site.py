"""The in-memory state of a shared site: sessions, limits, seats and live streams."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from enders_api.schemas import RunSummary
from enders_api.v1.store_pb2 import StoredRun
from enders_common.errors import NotFoundError
from enders_gateway.access.launch_limits import LaunchLimiter
from enders_gateway.access.sessions import Caller, SessionManager
from enders_gateway.access.settings import SiteSettings
from enders_gateway.access.sliding_window import SlidingWindowCounter
from enders_gateway.gateway import Gateway
from enders_gateway.live.broadcast import Broadcaster
from enders_gateway.live.seat_manager import SeatManager

_MAX_FAILED_SIGN_INS_PER_MINUTE = 20


class Site:
    def __init__(self, gateway: Gateway, token: str, settings: SiteSettings) -> None:
        self.gateway, self.settings = gateway, settings
        password = settings.run_password.get_secret_value() if settings.run_password else ""
        self.sessions = SessionManager(token, password, gateway.store)
        self.failed_sign_ins = SlidingWindowCounter(_MAX_FAILED_SIGN_INS_PER_MINUTE, 60)
        self.launch_limiter = LaunchLimiter(gateway, settings)
        self.seat_manager = SeatManager(gateway)
        self.broadcaster = Broadcaster()
        self._pending_reads: dict[str, asyncio.Task[StoredRun]] = {}
        self._launch_locks = WeakValueDictionary[str, asyncio.Lock]()

    async def launch_once(
        self, caller: Caller, run_id: str, launch: Callable[[], Awaitable[RunSummary]]
    ) -> RunSummary:
        """Calls `launch` within the caller's limits, or returns the run if `run_id` already exists."""
        async with self._launch_locks.setdefault(run_id, asyncio.Lock()):
            with suppress(NotFoundError):
                return await self.gateway.get_run(run_id)
            async with self.launch_limiter.admit_launch(caller, run_id):
                return await launch()

    async def read_run(self, run_id: str) -> StoredRun:
        """Coalesces concurrent reads of one run, so that many spectators do not overload the store."""
        if not (task := self._pending_reads.get(run_id)):
            task = self._pending_reads[run_id] = asyncio.create_task(self.gateway.store.read_run(run_id))
            task.add_done_callback(lambda _: self._pending_reads.pop(run_id))
        return await asyncio.shield(task)
