"""Plays every episode of a run or shard that has no verdict. A launch and a resume are the same operation."""

import asyncio
import logging

from enders_api.schemas import Progress
from enders_api.v1.decision_pb2 import FAULT_SCOPE_MODEL, FAULT_SCOPE_RUN, Fault
from enders_api.v1.store_pb2 import (
    EPISODE_STATUS_PROVIDER_FAILURE,
    EPISODE_STATUS_SCORED,
    EpisodeState,
    Run,
    WriteResponse,
)
from enders_common.error_info import Failure, build_public_error
from enders_common.errors import EndersError
from enders_gateway import metrics
from enders_gateway.clients.replica_pool import cancel_tasks
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.episodes.shards import Shard
from enders_gateway.execution.budget_client import BudgetClient
from enders_gateway.execution.dispatcher import EpisodeDispatcher
from enders_gateway.execution.episode_queue import EpisodeQueue
from enders_gateway.execution.episode_states import VERIFIER_FAULT
from enders_gateway.execution.preflight import PreflightRunner
from enders_gateway.execution.record_writer import RecordWriter
from enders_gateway.leases import lease_status
from enders_gateway.leases.manager import LEASE_LOST_MESSAGE, RunLease
from enders_gateway.storage.run_store import RunStore

log = logging.getLogger(__name__)

_MAX_EPISODE_ERRORS = 5


class RunExecutor:
    def __init__(
        self, run: Run, lease: RunLease, services: ServiceClients, store: RunStore, drain_seconds: float
    ) -> None:
        """`run` holds this shard's share of each limit."""
        self._run, self.lease, self._store, self._drain_seconds = run, lease, store, drain_seconds
        schedule, shard = Schedule(run), Shard.from_lease(lease.record)
        self._get_model_index = schedule.get_model_index
        self._indexes_by_model = [
            schedule.list_episode_indexes(model, shard) for model in range(len(run.models))
        ]
        self._episode_count = sum(map(len, self._indexes_by_model))
        verifiers = services.create_run_verifier_pool(run, self._episode_count)
        self._writer = RecordWriter(
            run, verifiers, store, lease, self._count_stored_episodes, self.request_stop
        )
        self._budget = BudgetClient(run, lease, services)
        self._preflight = PreflightRunner(run, lease, self._budget, services)
        self._dispatcher = EpisodeDispatcher(
            run, services, lease.retry_policy, self._writer, self._budget, self._handle_fault
        )
        self._queue = EpisodeQueue([], 0, set(), self._get_model_index)
        self._abort_requested = asyncio.Event()
        self._scored_count = self._provider_failure_count = 0
        self._has_only_setting_errors = True

    @property
    def progress(self) -> Progress:
        outages = {error.detail: error for error in self.lease.retry_policy.causes}
        return Progress(
            run_id=self._run.id,
            running=True,
            episodes=self._episode_count,
            scored=self._scored_count,
            provider_failures=self._provider_failure_count,
            decisions=self._dispatcher.decision_count,
            checking=self._preflight.running_checks,
            **lease_status.build_error_fields(
                [*lease_status.get_errors(self.lease.record), *outages.values()]
            ),
        )

    @property
    def is_stopping(self) -> bool:
        return self._dispatcher.stop_requested.is_set()

    def discard_queued_episodes(self, reason: Failure) -> None:
        self._add_error(reason)
        self._queue.discard_queued()

    def request_stop(self, reason: Failure) -> None:
        """Starts no more calls. Those in flight get `ENDERS_DRAIN_SECONDS` to finish and be stored."""
        self.discard_queued_episodes(reason)
        if not self.is_stopping:
            self._dispatcher.stop_requested.set()
            self.lease.retry_policy.limit_deadline(self._drain_seconds)
            asyncio.get_running_loop().call_later(self._drain_seconds, self._abort_requested.set)

    def request_abort(self) -> None:
        """Abandons the calls in flight. Replies that have arrived are still stored."""
        self.lease.retry_policy.limit_deadline(0)
        self._abort_requested.set()

    async def execute_run(self) -> None:
        """Returns once every received entry is stored. Errors are recorded in the lease, not raised."""
        player, writer = (
            asyncio.create_task(self._play_episodes()),
            asyncio.create_task(self._writer.write_batches()),
        )
        stop_conditions = (
            self._abort_requested.wait(),
            self.lease.lost_event.wait(),
            self._wait_until_drained(),
        )
        stops = [asyncio.ensure_future(condition) for condition in stop_conditions]
        await asyncio.wait([player, writer, *stops], return_when=asyncio.FIRST_COMPLETED)
        await cancel_tasks(*stops, player)
        self._writer.close()
        await asyncio.gather(asyncio.wait([writer]), self._budget.close())
        if self.lease.lost_event.is_set():
            self._add_error(build_public_error("taken_over", LEASE_LOST_MESSAGE))
        for error in (task.exception() for task in (player, writer) if not task.cancelled()):
            if isinstance(error, EndersError):
                self._add_error(error)
            elif error:
                log.error("the run crashed", exc_info=error)
                self._add_error(f"the gateway crashed with {error!r}; please report this")
        has_progress = self._dispatcher.decision_count or self._scored_count
        self.lease.record.needs_change = self._has_only_setting_errors and not has_progress
        self.lease.record.is_done = self._scored_count == self._episode_count

    async def _wait_until_drained(self) -> None:
        await self._dispatcher.stop_requested.wait()
        while not self._queue.is_finished:
            await self._queue.wait_for_change()

    async def _play_episodes(self) -> None:
        scored, started, billed_usd = await self.lease.retry_policy.call_with_retries(
            self._read_stored_progress
        )
        self._scored_count = len(scored)
        unscored = [[index for index in indexes if index not in scored] for indexes in self._indexes_by_model]
        queue = self._queue = EpisodeQueue(
            unscored, self._dispatcher.concurrency, started, self._get_model_index
        )
        if queue.is_finished or self.is_stopping:
            return
        budget_stream = self._budget.open_budget(billed_usd)
        tasks = [asyncio.create_task(self._dispatcher.dispatch_episodes(queue))]
        tasks += [asyncio.create_task(self._check_model(model)) for model in queue.blocked_models]
        try:
            with metrics.QUEUED.track_callback(lambda: queue.queued_count):
                for task in asyncio.as_completed([budget_stream, *tasks]):
                    await task
                    if queue.is_finished:
                        break
        finally:
            self._preflight.cancel_checks()
            await cancel_tasks(*tasks)

    async def _read_stored_progress(self) -> tuple[set[int], set[int], float]:
        """Returns this shard's scored episodes, its other started episodes, and their cost."""
        own, scored, started, billed_usd = set().union(*self._indexes_by_model), set[int](), set[int](), 0.0
        async for page in self._store.iterate_episode_pages(self._run.id, size=10_000):
            for state in page:
                if (episode_index := split_episode_id(state.episode_id)[1]) in own:
                    (scored if state.status == EPISODE_STATUS_SCORED else started).add(episode_index)
                    billed_usd += state.usage.cost_usd
        return scored, started, billed_usd

    async def _check_model(self, model_index: int) -> None:
        if fault := await self._preflight.find_fault([*self._run.lineup, self._run.models[model_index]]):
            # Models vary fastest in the schedule, so a model's index is also that of its first episode.
            self._handle_fault(fault, model_index)
        else:
            self._queue.unblock_model(model_index)

    def _handle_fault(self, fault: Fault, episode_index: int) -> None:
        if fault.scope == FAULT_SCOPE_RUN:
            self._queue.discard_queued()
        elif fault.scope == FAULT_SCOPE_MODEL:
            self._queue.discard_model(episode_index)
        if (
            fault.scope in (FAULT_SCOPE_RUN, FAULT_SCOPE_MODEL)
            or len(self.lease.record.errors) < _MAX_EPISODE_ERRORS
        ):
            self._add_error(fault, fault.needs_change)
        if fault.kind == "budget" and (unconfirmed_usd := round(self._budget.unconfirmed_usd, 4)):
            message = (
                f"the cap also counts ${unconfirmed_usd:.4f} for earlier calls whose bills never arrived"
            )
            self._add_error(build_public_error("budget", message))

    def _count_stored_episodes(self, ended: list[EpisodeState], response: WriteResponse) -> None:
        statuses = [episode.status for episode in ended]
        scored, failed = map(statuses.count, (EPISODE_STATUS_SCORED, EPISODE_STATUS_PROVIDER_FAILURE))
        self._scored_count += scored
        self._provider_failure_count += failed
        metrics.EPISODES.labels(self._run.environment, "scored").inc(scored)
        metrics.EPISODES.labels(self._run.environment, "provider_failure").inc(failed)
        for episode in ended if scored < len(ended) else ():
            if episode.fault.kind == VERIFIER_FAULT:
                self._handle_fault(episode.fault, split_episode_id(episode.episode_id)[1])
            elif episode.status == EPISODE_STATUS_PROVIDER_FAILURE:
                log.warning("not scored: %s", episode.fault.message, extra={"subject": episode.episode_id})
        if response.warning:
            self.request_stop(response.warning)
        # A dispatcher may be waiting for the writer's backlog to shrink.
        self._queue.notify_change()

    def _add_error(self, error: Failure, needs_change: bool = False) -> None:
        self._has_only_setting_errors &= needs_change
        lease_status.add_error(self.lease.record, error)
