"""Starts, cancels and adopts the runs and shards that this gateway executes."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import NamedTuple

from enders_api.v1.store_pb2 import Run
from enders_common.error_info import Failure, build_public_error
from enders_common.errors import ConflictError, EndersError, ServiceError, UserError
from enders_common.logs import LOG_SUBJECT
from enders_common.settings import Settings
from enders_gateway import metrics
from enders_gateway.clients.retry import RetryPolicy
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.shards import WHOLE_RUN, Shard, compute_study_digest, inherit_run_settings
from enders_gateway.execution.executor import RunExecutor
from enders_gateway.leases import lease_status
from enders_gateway.leases.manager import LeaseManager, RunLease
from enders_gateway.models.registry import BrainRegistry
from enders_gateway.storage.run_store import RunStore

log = logging.getLogger(__name__)

_POLLS_PER_LEASE = 6
# Stops adopting a run that crashes every gateway that executes it.
_MAX_CRASH_COUNT = 10


class ActiveRun(NamedTuple):
    executor: RunExecutor
    task: asyncio.Task[None]


class RunManager:
    def __init__(
        self,
        settings: Settings,
        services: ServiceClients,
        store: RunStore,
        lease_manager: LeaseManager,
        brains: BrainRegistry,
    ) -> None:
        self._settings, self._services, self._store = settings, services, store
        self._lease_manager, self._brains = lease_manager, brains
        self._active_runs: dict[tuple[str, Shard], ActiveRun] = {}
        self._adoption_task: asyncio.Task[None] | None = None
        self._is_stopping = False

    def find_active_run(self, run_id: str, shard: Shard | None) -> ActiveRun | None:
        return self._active_runs.get((run_id, shard or WHOLE_RUN))

    def is_executing(self, run_id: str) -> bool:
        return any(run == run_id for run, _ in self._active_runs)

    async def start_run(
        self, run: Run, is_new: bool, shard: Shard | None, deletion_count: int | None
    ) -> RetryPolicy:
        """The first shard creates the run, and later shards join it."""
        duplicate_error = ConflictError(f"there is already a run {run.id}; resume it, or choose another id")
        part, is_unique = shard or WHOLE_RUN, is_new and not shard
        # Raises for limits that cannot be split, before a lease is acquired.
        part.get_run_share(run)
        if is_unique and await self._store.read_runs(1, run_id=run.id):
            raise duplicate_error
        async with AsyncExitStack() as exit_stack:
            study = compute_study_digest(run) if shard else ""
            lease = await exit_stack.enter_async_context(
                self._lease_manager.acquire_lease(run.id, part, study, deletion_count)
            )
            if is_unique and any(other.has_played for other in lease.overlapping_leases):
                raise duplicate_error
            if shard:
                await self._join_run(run, study)
            if self._is_stopping:
                raise ServiceError("the gateway is shutting down")
            lease.record.has_played, lease.record.is_adoptable = True, bool(self._adoption_task and not shard)
            response = await lease.save_record(run)
            executor = RunExecutor(
                part.get_run_share(run), lease, self._services, self._store, self._settings.drain_seconds
            )
            if response.warning:
                executor.request_stop(response.warning)
            task = asyncio.create_task(self._execute_run(run, part, executor, exit_stack.pop_all()))
            self._active_runs[run.id, part] = ActiveRun(executor, task)
        return lease.retry_policy

    async def cancel_run(self, run_id: str, shard: Shard | None) -> None:
        own = [
            active
            for (run, part), active in self._active_runs.items()
            if run == run_id and shard in (None, part)
        ]
        if own:
            await asyncio.gather(*(self._stop_run(active, lease_status.CANCELLED_ERROR) for active in own))
            return
        deletion_count = await self._lease_manager.read_deletion_count(run_id)
        state = (await self._store.read_run(run_id)).state
        if not shard and self._lease_manager.is_running(state):
            raise ConflictError(f"{run_id} is running in another process; stop it there")
        if any(
            other.is_adoptable and not other.is_released
            for other in lease_status.get_latest_leases(state.leases)
        ):
            async with self._lease_manager.acquire_lease(run_id, deletion_count=deletion_count) as lease:
                lease.record.has_played = True
                lease_status.add_error(lease.record, lease_status.CANCELLED_ERROR)

    def start_adopting(self, resume: Callable[[str], Awaitable[object]]) -> None:
        """Starts a task that resumes every run whose deployed gateway has stopped."""
        self._adoption_task = asyncio.create_task(self._adopt_runs(resume))

    async def stop_all_runs(self, is_server: bool) -> None:
        """A run that is already stopping is aborted, so that a second Ctrl-C does not wait for its calls."""
        self._is_stopping = True
        reason = lease_status.SERVER_STOPPED_ERROR if is_server else lease_status.CANCELLED_ERROR
        for executor, _ in self._active_runs.values():
            if executor.is_stopping:
                executor.request_abort()
        if self._adoption_task:
            self._adoption_task.cancel()
            reason = build_public_error("handed_over", "its gateway stopped, and the next one will resume it")
            for executor, _ in self._active_runs.values():
                executor.discard_queued_episodes(reason)
            if tasks := [task for _, task in self._active_runs.values()]:
                await asyncio.wait(tasks, timeout=self._settings.drain_seconds)
        await asyncio.gather(*(self._stop_run(active, reason) for active in self._active_runs.values()))

    async def _join_run(self, run: Run, study: str) -> None:
        [state] = await self._store.read_run_states(run.id)
        # Shards that start simultaneously may not see each other's run yet, so their leases are compared.
        studies = {
            lease.study_digest
            for lease in state.leases
            if lease.study_digest and self._lease_manager.is_live(lease)
        }
        stored_runs = [stored.run for stored in await self._store.read_runs(1, run_id=run.id)]
        if ({*map(compute_study_digest, stored_runs)} or studies) != {study}:
            raise UserError(
                f"{run.id} was begun with other settings or by another version; "
                "give every shard the same study, or choose another --run-id"
            )
        for stored in stored_runs:
            inherit_run_settings(run, stored)

    async def _execute_run(
        self, run: Run, part: Shard, executor: RunExecutor, exit_stack: AsyncExitStack
    ) -> None:
        LOG_SUBJECT.set(run.id)
        log.info("playing %d episodes as shard %s", executor.progress.episodes, part)
        try:
            async with exit_stack:
                with self._brains.save_health_periodically([*run.models, *run.lineup]):
                    await executor.execute_run()
                self._record_outcome(executor.lease)
                with suppress(EndersError):
                    await self._brains.save_health([*run.models, *run.lineup])
        finally:
            del self._active_runs[run.id, part]

    def _record_outcome(self, lease: RunLease) -> None:
        record = lease.record
        lease.is_handed_over = self._is_stopping and record.is_adoptable and not record.is_done
        if record.is_done:
            log.info("complete")
        else:
            log.warning("stopped: %s", "; ".join(error.detail for error in lease_status.get_errors(record)))
        if not lease.is_handed_over:
            metrics.RUNS.labels("complete" if record.is_done else "incomplete").inc()

    async def _stop_run(self, active: ActiveRun, reason: Failure) -> None:
        active.executor.request_stop(reason)
        await asyncio.wait([active.task])

    async def _adopt_runs(self, resume: Callable[[str], Awaitable[object]]) -> None:
        handled_ids: set[str] = set()
        while True:
            with suppress(EndersError):
                for state in await self._store.read_run_states():
                    last_lease = lease_status.get_latest_leases(state.leases)[-1]
                    if last_lease.id in handled_ids or self._lease_manager.is_running(state):
                        continue
                    crashes = sum(bool(other.expires_at and not other.is_released) for other in state.leases)
                    try:
                        if crashes > _MAX_CRASH_COUNT:
                            raise UserError(f"{crashes} gateways have failed while executing it")
                        await resume(state.run_id)
                    except ConflictError, ServiceError:
                        continue
                    except UserError as error:
                        if error.code == "data_directory":
                            continue
                        log.warning("cannot be adopted: %s", error, extra={"subject": state.run_id})
                    handled_ids.add(last_lease.id)
            await asyncio.sleep(self._settings.lease_seconds / _POLLS_PER_LEASE)
