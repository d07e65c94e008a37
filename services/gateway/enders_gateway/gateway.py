"""The facade through which the REST routes operate on runs and episodes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

from enders_api.schemas import Episode, Estimate, Progress, Replay, Rescore, RunSummary
from enders_api.schemas.forks import Fork
from enders_api.schemas.probes import Probe
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import (
    EpisodeState,
    ReadCatalogRequest,
    Run,
)
from enders_common.errors import NotFoundError
from enders_common.settings import Settings
from enders_gateway.analysis.leaderboard import LeaderboardBuilder
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.shards import Shard
from enders_gateway.execution.pending_launches import PendingLaunches
from enders_gateway.execution.rescoring import rescore_run
from enders_gateway.execution.run_manager import RunManager
from enders_gateway.leases.manager import FencedStore, LeaseManager
from enders_gateway.models.registry import BrainRegistry
from enders_gateway.requests.forks import ForkRequest
from enders_gateway.requests.probes import ProbeRequest
from enders_gateway.requests.runs import ResumeRequest, RunFilter, RunRequest
from enders_gateway.runs import transcripts
from enders_gateway.runs.estimate import estimate_probe, estimate_run
from enders_gateway.runs.forks.launch import prepare_fork
from enders_gateway.runs.forks.outcomes import compute_fork_outcome
from enders_gateway.runs.history import RunHistory
from enders_gateway.runs.launch import (
    apply_resume_request,
    prepare_run,
    require_same_rules,
    require_same_verifier,
)
from enders_gateway.runs.probes.launch import prepare_probe
from enders_gateway.runs.probes.outcomes import compute_probe_outcome
from enders_gateway.runs.replay import replay_episode
from enders_gateway.storage.run_store import RunStore

_PROGRESS_SECONDS = 0.2


class Gateway:
    """Set `trusts_callers` only if no other process can reach the gateway.

    It allows a key from the environment to be sent to a base URL that a request names.
    """

    def __init__(self, settings: Settings, services: ServiceClients, trusts_callers: bool) -> None:
        self.store = RunStore(settings)
        self.services = services
        self.brains = BrainRegistry(services, self.store, trusts_callers)
        self.leases = LeaseManager(settings, self.store)
        self.run_manager = RunManager(settings, services, self.store, self.leases, self.brains)
        self._pending_launches = PendingLaunches()
        self._history = RunHistory(self.store, services, self.leases)
        self.leaderboards = LeaderboardBuilder(self.store, services)

    def adopt_runs(self) -> None:
        self.run_manager.start_adopting(lambda run_id: self.resume_run(run_id, ResumeRequest()))

    async def launch_run(self, request: RunRequest) -> RunSummary:
        shard = Shard.parse(request.shard) if request.shard else None
        prepare_launch = partial(prepare_run, request, self.services, self.brains)
        return await self._start_run(request.run_id, prepare_launch, is_new=True, shard=shard)

    async def estimate_run(self, request: RunRequest) -> Estimate:
        run = await prepare_run(request, self.services, self.brains, is_dry=True)
        versions = {"rules_version": run.plan.rules_version, "verifier_version": run.verifier_version}
        return (await estimate_run(run, self.services)).model_copy(update=versions)

    async def resume_run(self, run_id: str, request: ResumeRequest) -> RunSummary:
        async def prepare_launch() -> Run | None:
            if (summary := await self.get_run(run_id)).status == "complete":
                return None
            run = (await self.store.read_run(run_id)).run
            await require_same_rules(run, self.services)
            if not run.HasField("probe"):
                await require_same_verifier(run, self.services)
            await self.brains.update_connections(run, summary.groups)
            apply_resume_request(run, request)
            return run

        return await self._start_run(run_id, prepare_launch, is_new=False)

    async def cancel_run(self, run_id: str, shard: Shard | None = None) -> RunSummary:
        await self._pending_launches.cancel_launch(run_id, shard)
        await self.run_manager.cancel_run(run_id, shard)
        return await self.get_run(run_id)

    async def get_run(self, run_id: str) -> RunSummary:
        return await self._history.get_summary(run_id)

    async def list_runs(self, run_filter: RunFilter) -> list[RunSummary]:
        return await self._history.list_summaries(run_filter)

    async def fork_episode(self, episode_id: str, request: ForkRequest) -> RunSummary:
        async def prepare_launch() -> Run:
            _, record = await self.read_record(episode_id)
            parent = (await self.store.read_run(split_episode_id(episode_id)[0])).run
            return await prepare_fork(parent, episode_id, record, request, self.services, self.brains)

        return await self._start_run(request.run_id, prepare_launch, is_new=True)

    async def get_fork_outcome(self, run_id: str) -> Fork:
        return await compute_fork_outcome(await self.get_run(run_id), self.store, self.services)

    async def probe_run(self, run_id: str, request: ProbeRequest) -> RunSummary:
        prepare_launch = partial(prepare_probe, run_id, request, self.store, self.services)
        return await self._start_run(request.run_id, prepare_launch, is_new=True)

    async def estimate_probe(self, run_id: str, request: ProbeRequest) -> Estimate:
        return estimate_probe(await prepare_probe(run_id, request, self.store, self.services, is_dry=True))

    async def get_probe_outcome(self, run_id: str) -> Probe:
        return await compute_probe_outcome(await self.get_run(run_id), self.store, self.services)

    async def rescore_run(self, run_id: str) -> Rescore:
        deletion_count = await self.leases.read_deletion_count(run_id)
        before = await self.get_run(run_id)
        async with self.leases.acquire_lease(run_id, deletion_count=deletion_count) as lease:
            run = (await self.store.read_run(run_id)).run
            episode_count, changed, changes = await rescore_run(
                run, FencedStore(self.store, lease), self.services
            )
        return Rescore(
            run_id=run_id,
            episodes=episode_count,
            changed=changed,
            changes=changes,
            before=before,
            after=await self.get_run(run_id),
        )

    async def delete_run(self, run_id: str) -> None:
        if not (deletion := await self.store.read_deletion(run_id)).is_pending:
            await self.store.read_run(run_id)
        async with self.leases.acquire_lease(run_id, deletion_count=deletion.count) as lease:
            await self.store.delete_run(run_id, deletion.count)
            lease.is_run_stored = False

    async def stream_progress(self, run_id: str, shard: Shard | None = None) -> AsyncIterator[Progress]:
        """Ends when the run or the shard stops, whichever process executes it."""
        if active_run := self.run_manager.find_active_run(run_id, shard):
            executor, task = active_run
            while not task.done():
                yield executor.progress
                await asyncio.wait([task], timeout=_PROGRESS_SECONDS)
            yield executor.progress.model_copy(update={"running": False})
            return
        while True:
            summary = await self.get_run(run_id)
            counter_names = ("episodes", "scored", "provider_failures", "decisions")
            totals: dict[str, Any] = {
                name: sum(getattr(group, name) for group in summary.groups) for name in counter_names
            }
            status = next(
                (state.status for state in summary.shards if state.shard == str(shard)), summary.status
            )
            yield Progress(run_id=run_id, running=status == "running", **totals)
            if status != "running":
                return
            await asyncio.sleep(1)

    async def get_episode(self, episode_id: str) -> Episode:
        state, record = await self.read_record(episode_id)
        episode = transcripts.build_episode(state, record)
        episode.evaluated = [
            seat.actor for entry in record[:1] for seat in entry.header.seats if seat.evaluated
        ]
        for listing in await self.store.read_catalog(ReadCatalogRequest(id=episode.run_id)):
            if parent := listing.run.fork.parent:
                episode.parent, episode.first_fresh_step = parent, listing.run.fork.first_step
        return episode

    async def replay_episode(self, episode_id: str) -> Replay:
        state, record = await self.read_record(episode_id)
        stored = await self.store.read_run(split_episode_id(episode_id)[0])
        return await replay_episode(stored.run, state, record, self.services)

    async def read_record(self, episode_id: str) -> tuple[EpisodeState, list[Entry]]:
        run_id, episode_index = split_episode_id(episode_id)
        states = await self.store.read_episodes(run_id, episode_index, limit=1)
        if not states or states[0].episode_id != episode_id:
            raise NotFoundError(
                f"there is no episode {episode_id!r}; `enders export RUN` lists a run's episodes"
            )
        return states[0], (await self.store.read_records(run_id, [episode_index]))[episode_id]

    async def _start_run(
        self,
        run_id: str | None,
        prepare_launch: Callable[[], Awaitable[Run | None]],
        is_new: bool,
        shard: Shard | None = None,
    ) -> RunSummary:
        """`prepare_launch` returns None if the run has no episodes left to play."""
        deletion_count = None

        async def prepare_after_reading_tombstone() -> Run | None:
            nonlocal deletion_count
            if run_id and (shard or not is_new):
                deletion_count = await self.leases.read_deletion_count(run_id)
            return await prepare_launch()

        async with self._pending_launches.track_preparation(
            run_id, shard, prepare_after_reading_tombstone()
        ) as run:
            if not run:
                return await self.get_run(str(run_id))
            retry_policy = await self.run_manager.start_run(run, is_new, shard, deletion_count)
        # The run has started, so a store outage must not be reported as a failed launch.
        return await retry_policy.call_with_retries(lambda: self.get_run(run.id))
