"""Writes a run's entries to the store in batches, with the verifier's findings.

A batch is normally verified first and inserted once. If the verifier is slow or unavailable, the batch is
inserted without findings and replaced later, so that no paid reply depends on the verifier.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import partial

from enders_api.v1.environment_pb2 import EpisodeSpec
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import EpisodeState, Run, WriteRequest, WriteResponse
from enders_api.v1.verifier_pb2 import VerifyRequest, VerifyResponse
from enders_common.errors import ConflictError, EndersError
from enders_gateway import metrics
from enders_gateway.clients.replica_pool import ReplicaPool, cancel_tasks
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.execution.episode_states import EpisodeStateBuilder
from enders_gateway.execution.verifier_stream import VerifierStream
from enders_gateway.leases.manager import LEASE_LOST_MESSAGE, RunLease
from enders_gateway.storage.run_store import RunStore

# An insert costs about the same at any size. With the verifier's timeout, this bounds the loss in a crash.
_FLUSH_SECONDS = 0.4
_VERIFIER_TIMEOUT_SECONDS = 0.6
# An insert that takes longer counts as a store outage.
_STORE_TIMEOUT_SECONDS = 3
_FULL_BATCH_SIZE = 5_000
_MAX_LAG_SECONDS = 5
_MEMORY_LOST_NOTE = (
    "some episodes continued from stored messages, and the agent's own memory of them was lost; "
    "the first step after the loss lists agent_memory_lost in its repairs"
)


@dataclass(slots=True)
class _Attempt:
    """One execution of an episode. Its entries share an attempt id."""

    state_builder: EpisodeStateBuilder
    # The previous attempt's record. It is stored again with the first new entry, so a record never shrinks.
    inherited_entries: Sequence[Entry]
    # The keys of the entries that the verifier has read, in order.
    verified_keys: list[tuple[int, str]] = field(default_factory=list)


@dataclass(slots=True)
class _Batch:
    request: VerifyRequest
    # `request.entries`. Each access to a repeated field would create new wrapper objects.
    entries: list[Entry]
    attempts: dict[str, _Attempt]
    started_at: float
    # Filled in when the batch is verified.
    ended_episode_ids: set[str] = field(default_factory=set)
    is_stored: bool = False
    finished: asyncio.Event = field(default_factory=asyncio.Event)


def _get_entry_key(entry: Entry) -> tuple[int, str]:
    return entry.position, entry.decision.actor if entry.HasField("decision") else ""


def _copy_entries(entries: Sequence[Entry], request: VerifyRequest | WriteRequest) -> None:
    """Faster than `extend`, which serializes and parses each entry."""
    add_entry = request.entries.add
    for entry in entries[:]:
        add_entry().CopyFrom(entry)


class RecordWriter:
    def __init__(
        self,
        run: Run,
        verifiers: ReplicaPool,
        store: RunStore,
        lease: RunLease,
        on_stored: Callable[[list[EpisodeState], WriteResponse], None],
        on_verifier_failure: Callable[[EndersError], None],
    ) -> None:
        self._run, self._store, self._lease = run, store, lease
        self._on_stored, self._on_verifier_failure = on_stored, on_verifier_failure
        self._verifier = VerifierStream(run, verifiers, self._read_verified_entries)
        self._attempts: dict[str, _Attempt] = {}
        self._pending, self._pending_since = VerifyRequest(), 0.0
        self._batches = asyncio.Queue[_Batch | None]()
        self._unfinished: list[_Batch] = []
        self._flush_requested, self._write_lock = asyncio.Event(), asyncio.Lock()
        self._batch_finished = asyncio.Event()
        self._is_closed = False
        self._added_count = self._stored_count = self._finished_count = 0
        # Set while the store cannot be written. No provider call may start then.
        self.store_unavailable = asyncio.Event()

    @property
    def backlog(self) -> float:
        """The pending write load as a fraction of its limit. At 1 or more, no episode should start."""
        return max(len(self._pending.entries) / _FULL_BATCH_SIZE, self._get_lag() / _MAX_LAG_SECONDS)

    def start_attempt(self, spec: EpisodeSpec, stored: Sequence[Entry]) -> None:
        attempt = self._attempts[spec.episode_id] = _Attempt(EpisodeStateBuilder(spec), stored)
        attempt.state_builder.state.attempt_id = secrets.randbits(63)
        if spec.model.has_tool_loop and any(entry.decision.HasField("reply") for entry in spec.recorded):
            note = f"{spec.model.name}: {_MEMORY_LOST_NOTE}"
            if note not in self._lease.record.preflight_notes:
                self._lease.record.preflight_notes.append(note)

    def add_entries(self, entries: Sequence[Entry]) -> None:
        if not self._pending.entries:
            self._pending_since = time.monotonic()
        _copy_entries(entries, self._pending)
        self._added_count += len(entries)
        if len(self._pending.entries) >= _FULL_BATCH_SIZE:
            self._flush_requested.set()

    async def read_records(self, episode_indexes: list[int]) -> dict[str, list[Entry]]:
        if not episode_indexes:
            return {}
        read = partial(self._store.read_records, self._run.id, episode_indexes)
        return await self._lease.retry_policy.call_with_retries(read)

    async def flush(self) -> None:
        added_count = self._added_count
        while self._finished_count < added_count:
            self._flush_requested.set()
            self._batch_finished.clear()
            await self._batch_finished.wait()

    def close(self) -> None:
        """Ends `write_batches` once everything added has been stored."""
        self._is_closed = True
        self._flush_requested.set()

    async def write_batches(self) -> None:
        """Raises EndersError if the store fails permanently."""
        unstored = metrics.UNSTORED.track_callback(lambda: self._added_count - self._stored_count)
        tasks = [asyncio.create_task(self._collect_batches()), asyncio.create_task(self._verify_batches())]
        try:
            with unstored, metrics.LAG.track_callback(self._get_lag):
                await asyncio.gather(*tasks)
        finally:
            await cancel_tasks(*tasks)

    async def _collect_batches(self) -> None:
        while self._pending.entries or not self._is_closed:
            if not self._is_closed:
                await _wait_for_event(self._flush_requested, _FLUSH_SECONDS)
                self._flush_requested.clear()
            if self._pending.entries:
                batch = self._create_batch()
                self._batches.put_nowait(batch)
                await _wait_for_event(batch.finished, _VERIFIER_TIMEOUT_SECONDS)
                async with self._write_lock:
                    if not batch.is_stored:
                        await self._write_batch(batch)
        self._batches.put_nowait(None)

    def _create_batch(self) -> _Batch:
        batch = _Batch(self._pending, self._pending.entries[:], {}, self._pending_since)
        self._pending = VerifyRequest()
        for entry in batch.entries:
            episode_id = entry.episode_id
            state_builder = batch.attempts.setdefault(episode_id, self._attempts[episode_id]).state_builder
            entry.attempt_id = state_builder.state.attempt_id
            state_builder.add_entry(entry)
        self._unfinished.append(batch)
        return batch

    async def _verify_batches(self) -> None:
        has_failed = False
        async with aclosing(self._verifier):
            while batch := await self._batches.get():
                response = None
                try:
                    if not has_failed:
                        response = await self._lease.retry_policy.call_with_retries(
                            partial(self._verifier.verify_batch, batch.request)
                        )
                except EndersError as error:
                    has_failed = True
                    self._on_verifier_failure(error)
                async with self._write_lock:
                    if response:
                        self._apply_results(batch, response)
                    if response or not batch.is_stored:
                        await self._write_batch(batch)
                self._finished_count += len(self._unfinished.pop(0).entries)
                batch.finished.set()
                self._batch_finished.set()

    def _apply_results(self, batch: _Batch, response: VerifyResponse) -> None:
        results = {result.entry: result for result in response.results}
        for index, entry in enumerate(batch.entries):
            episode_id = entry.episode_id
            attempt = batch.attempts[episode_id]
            attempt.verified_keys.append(_get_entry_key(entry))
            if attempt.state_builder.add_result(entry, results.get(index)):
                del self._attempts[episode_id]
                batch.ended_episode_ids.add(episode_id)

    async def _write_batch(self, batch: _Batch) -> None:
        request = WriteRequest(episodes=[attempt.state_builder.state for attempt in batch.attempts.values()])
        for attempt in batch.attempts.values():
            for entry in attempt.inherited_entries:
                entry.attempt_id = attempt.state_builder.state.attempt_id
                request.entries.append(entry)
            attempt.inherited_entries = ()
        _copy_entries(batch.entries, request)
        response = await self._lease.retry_policy.call_with_retries(partial(self._insert_rows, request))
        self.store_unavailable.clear()
        self._stored_count += 0 if batch.is_stored else len(batch.entries)
        batch.is_stored = True
        self._on_stored(
            [state for state in request.episodes if state.episode_id in batch.ended_episode_ids], response
        )

    async def _insert_rows(self, request: WriteRequest) -> WriteResponse:
        timer = asyncio.get_running_loop().call_later(_STORE_TIMEOUT_SECONDS, self.store_unavailable.set)
        try:
            return await self._lease.write_batch(request)
        except EndersError:
            self.store_unavailable.set()
            raise
        finally:
            timer.cancel()

    async def _read_verified_entries(self) -> list[Entry]:
        """The entries of open episodes that a replacement verifier stream must read first."""
        attempts = {key: attempt for key, attempt in self._attempts.items() if attempt.verified_keys}
        episode_indexes = [split_episode_id(episode_id)[1] for episode_id in attempts]
        records = await self._store.read_records(self._run.id, episode_indexes) if attempts else {}
        entries: list[Entry] = []
        for episode_id, attempt in attempts.items():
            record = records.get(episode_id, ())
            if not record or record[0].attempt_id != attempt.state_builder.state.attempt_id:
                raise ConflictError(LEASE_LOST_MESSAGE)
            by_key = {_get_entry_key(entry): entry for entry in record if not entry.HasField("fault")}
            entries += (by_key[key] for key in attempt.verified_keys)
        return entries

    def _get_lag(self) -> float:
        if self._unfinished:
            return time.monotonic() - self._unfinished[0].started_at
        return time.monotonic() - self._pending_since if self._pending.entries else 0


async def _wait_for_event(event: asyncio.Event, timeout_seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), timeout_seconds)
