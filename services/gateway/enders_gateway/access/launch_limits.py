"""Limits on the launches of members. All members share one password, so they share the limits."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from fastapi import HTTPException

from enders_common.errors import NotFoundError
from enders_common.plugin.environment import SetupInfo
from enders_gateway.access.sessions import Caller
from enders_gateway.access.settings import SiteSettings
from enders_gateway.access.sliding_window import SlidingWindowCounter
from enders_gateway.gateway import Gateway
from enders_gateway.live.visitor_seat import VISITOR


class LaunchLimiter:
    """The operator is exempt from every limit."""

    def __init__(self, gateway: Gateway, settings: SiteSettings) -> None:
        self._gateway, self._settings = gateway, settings
        self._active_run_ids: set[str] = set()
        self._launch_lock = asyncio.Lock()
        self.recent_launches = SlidingWindowCounter(settings.launches_per_hour, 3600)

    def require_allowed_brains(self, caller: Caller, names: Iterable[str]) -> None:
        allowed_brains = self._settings.allowed_brains
        for name in names:
            if caller.role != "operator" and name not in (*allowed_brains, VISITOR):
                raise HTTPException(
                    403, f"{name!r} is not allowed here; choose from {', '.join(allowed_brains)}"
                )

    def require_public_setup(self, caller: Caller, setup: SetupInfo) -> None:
        if caller.role != "operator" and setup.is_private:
            raise HTTPException(
                403, "only the operator may launch with custom cases, data files or external accounts"
            )

    def require_episode_limit(self, caller: Caller, episode_count: int) -> None:
        if caller.role != "operator" and episode_count > (limit := self._settings.launch_max_episodes):
            raise HTTPException(
                403, f"the run has {episode_count:,} episodes, and this site allows {limit:,}"
            )

    def resolve_max_cost(self, caller: Caller, requested_cost: float | None) -> float | None:
        max_cost = self._settings.launch_max_cost
        if caller.role == "operator":
            return requested_cost
        if requested_cost is not None and requested_cost > max_cost:
            raise HTTPException(403, f"this site caps a run at ${max_cost:g}; lower the cost cap")
        return max_cost if requested_cost is None else requested_cost

    @asynccontextmanager
    async def admit_launch(self, caller: Caller, run_id: str) -> AsyncIterator[None]:
        """Applies the rate and concurrency limits to a launch, resume or fork.

        The launch is not counted if the `async with` block raises.
        """
        if caller.role == "operator":
            yield
            return
        async with self._launch_lock:
            if not self.recent_launches.remaining_count:
                wait_seconds, limit = (
                    self.recent_launches.retry_after_seconds,
                    self._settings.launches_per_hour,
                )
                detail = (
                    f"this site allows {limit} launches an hour; try again in {-(-wait_seconds // 60)} min"
                )
                raise HTTPException(429, detail, {"Retry-After": str(wait_seconds)})
            self._active_run_ids = {
                active_id for active_id in self._active_run_ids if await self._is_running(active_id)
            }
            if len(self._active_run_ids) >= (limit := self._settings.runs_at_once):
                raise HTTPException(429, f"this site allows {limit} runs at once; wait for one to end")
            yield
            self.recent_launches.record_event()
            self._active_run_ids.add(run_id)

    async def _is_running(self, run_id: str) -> bool:
        with suppress(NotFoundError):
            return self._gateway.leases.is_running((await self._gateway.store.read_run(run_id)).state)
        return False
