"""Streams a run's episodes to its host. After a broken stream, they continue from their stored records."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from enders_api.v1.decision_pb2 import Fault
from enders_api.v1.environment_pb2 import PlayRequest, PlayResponse
from enders_api.v1.environment_pb2_grpc import EnvironmentServiceStub
from enders_api.v1.store_pb2 import Run
from enders_common import rpc
from enders_common.errors import EndersError, OutageError
from enders_common.rpc.batching import MessageBatcher
from enders_common.rpc.brain_client import INTERRUPTED
from enders_gateway.clients.replica_pool import Replica
from enders_gateway.clients.retry import Backoff, RetryPolicy
from enders_gateway.clients.services import ServiceClients, is_scripted
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.execution.budget_client import BudgetClient
from enders_gateway.execution.episode_queue import EpisodeQueue
from enders_gateway.execution.prefetch import PrefetchLimit
from enders_gateway.execution.record_writer import RecordWriter

# Stored decisions are replayed immediately, so only later responses show that an outage is over.
_REPLAY_SECONDS = 10
_SLOTS_PER_WORKER = 512
# When the writer falls behind, the stream that shares its core pauses before the workers do.
_MAX_BACKLOG, _MAX_WORKER_BACKLOG = 1, 3


@dataclass
class _StreamState:
    prefetch: PrefetchLimit
    backoff: Backoff
    max_backlog: int
    # The number of decisions received so far, by the index of each running episode.
    running: Counter[int] = field(default_factory=Counter)
    interruption: str = ""


class EpisodeDispatcher:
    def __init__(
        self,
        run: Run,
        services: ServiceClients,
        retry_policy: RetryPolicy,
        writer: RecordWriter,
        budget: BudgetClient,
        on_fault: Callable[[Fault, int], None],
    ) -> None:
        self._run, self._services, self._retry_policy = run, services, retry_policy
        self._writer, self._budget, self._on_fault = writer, budget, on_fault
        self._schedule, self._pool = Schedule(run), services.create_host_pool(run)
        self._has_workers = bool(self._pool.worker_count)
        self.concurrency = run.concurrency + self._pool.worker_count * _SLOTS_PER_WORKER
        self.decision_count = 0
        # Once set, no provider call starts, and each stream ends when its calls in flight have finished.
        self.stop_requested = asyncio.Event()

    async def dispatch_episodes(self, queue: EpisodeQueue) -> None:
        await self._pool.run_consumers(partial(self._consume_queue, queue), lambda: queue.queued_count > 0)

    async def _consume_queue(self, queue: EpisodeQueue, replica: Replica) -> None:
        slot_count = math.ceil(min(queue.slot_count, self._run.concurrency) / self._pool.replica_count)
        state = _StreamState(
            PrefetchLimit(_SLOTS_PER_WORKER if replica.is_worker else slot_count, self._has_workers),
            Backoff(self._retry_policy),
            _MAX_WORKER_BACKLOG if replica.is_worker else _MAX_BACKLOG,
        )
        while not (queue.is_finished or self.stop_requested.is_set()):
            try:
                await self._run_stream(queue, replica, state)
                await self._requeue_episodes(queue, state)
            except EndersError as error:
                await self._requeue_episodes(queue, state)
                if replica.is_worker:
                    return
                if not isinstance(error, OutageError):
                    raise
                # Without the brain service, each retry would store another attempt at every episode.
                await self._retry_policy.call_with_retries(self._services.read_brain_health)
                await state.backoff.wait_before_retry(error)

    async def _requeue_episodes(self, queue: EpisodeQueue, state: _StreamState) -> None:
        await self._writer.flush()
        if not self.stop_requested.is_set():
            # They will be counted again when they are replayed.
            self.decision_count -= state.running.total()
        queue.requeue_episodes(state.running)
        state.running, state.interruption = Counter(), ""

    async def _run_stream(self, queue: EpisodeQueue, replica: Replica, state: _StreamState) -> None:
        plan, service, requests = self._run.plan, self._pool.service, MessageBatcher(PlayRequest)
        requests.reserve_batch().MergeFrom(PlayRequest(setup=plan.setup, rules_version=plan.rules_version))
        stream = EnvironmentServiceStub(replica.channel).Play(aiter(requests))
        replay_deadline = time.monotonic() + _REPLAY_SECONDS
        sender = asyncio.create_task(self._send_episodes(queue, state, requests))
        sender.add_done_callback(lambda _: requests.close())
        stopper = asyncio.create_task(self._stop_calls_when_required(requests, sender))
        try:
            with rpc.translate_errors(service):
                async for response in stream:
                    self._receive_entries(queue, state, response)
                    if state.interruption:
                        sender.cancel()
                    elif time.monotonic() > replay_deadline:
                        state.backoff.reset()
        finally:
            for pending in (stream, sender, stopper):
                pending.cancel()
        if sender.done() and not sender.cancelled():
            sender.result()
        if stopper.done() and not stopper.cancelled():
            return
        if state.interruption:
            raise OutageError(state.interruption, "brain")
        if not queue.is_finished:
            raise OutageError(f"the {service} service ended its stream", service)

    async def _stop_calls_when_required(
        self, requests: MessageBatcher[PlayRequest], sender: asyncio.Task[None]
    ) -> None:
        """Stops provider calls when the run is stopped, or while replies cannot be stored."""
        events = [self.stop_requested, *([] if is_scripted(self._run) else [self._writer.store_unavailable])]
        waits = [asyncio.create_task(event.wait()) for event in events]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        requests.reserve_batch().stop_calls = True
        sender.cancel()

    async def _send_episodes(
        self, queue: EpisodeQueue, state: _StreamState, requests: MessageBatcher[PlayRequest]
    ) -> None:
        while not queue.is_finished:
            free_count = state.prefetch.episode_count - len(state.running)
            indexes = queue.take_episodes(free_count) if self._writer.backlog < state.max_backlog else []
            if not indexes:
                await queue.wait_for_change()
                continue
            state.running.update(dict.fromkeys(indexes, 0))
            records = await self._writer.read_records([index for index in indexes if index in queue.started])
            budget = await self._budget.wait_for_budget()
            for spec in map(self._schedule.build_spec, indexes):
                stored = records.get(spec.episode_id, ())
                spec.recorded.extend(stored)
                if budget:
                    spec.budget.CopyFrom(budget)
                self._writer.start_attempt(spec, stored)
                requests.reserve_batch().episodes.append(spec)

    def _receive_entries(self, queue: EpisodeQueue, state: _StreamState, response: PlayResponse) -> None:
        entries = response.entries[:]
        self._writer.add_entries(entries)
        for entry in entries:
            body = entry.WhichOneof("body")
            if body == "decision":
                self.decision_count += 1
                state.running[int(entry.episode_id.rpartition(".")[2])] += 1
            elif body == "fault" and entry.fault.kind == INTERRUPTED:
                state.interruption = entry.fault.message
            elif body in ("end", "fault"):
                episode_index = split_episode_id(entry.episode_id)[1]
                del state.running[episode_index]
                state.backoff.reset()
                state.prefetch.record_finish()
                queue.finish_episode(episode_index)
                if body == "fault":
                    self._on_fault(entry.fault, episode_index)
