"""Acquires and renews leases, so that a run or a shard has one writer at a time.

ClickHouse has no locks, so a process stores its lease and then reads the others: of two racing processes,
at least one sees the other. Within a data directory, a lease is live while its file lock is held, and even
SIGKILL releases that immediately. Between machines, it is live until its heartbeat expires.
"""

import asyncio
import fcntl
import os
import random
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from enders_api.schemas import ShardState
from enders_api.v1.store_pb2 import (
    Fence,
    Lease,
    Run,
    RunState,
    WriteRequest,
    WriteResponse,
)
from enders_common.errors import (
    ConflictError,
    EndersError,
    NotFoundError,
    OutageError,
    ServiceError,
    UserError,
)
from enders_common.settings import Settings, build_data_directory_error
from enders_gateway.clients.retry import RetryPolicy
from enders_gateway.episodes.shards import WHOLE_RUN, Shard
from enders_gateway.leases import lease_status
from enders_gateway.storage.run_store import RunStore

LEASE_LOST_MESSAGE = "another process has taken over"

_HEARTBEATS_PER_LEASE = 6
_MAX_ACQUIRE_ATTEMPTS = 4


class RunLease:
    def __init__(self, record: Lease, store: RunStore, settings: Settings, deletion_count: int) -> None:
        self.deletion_count = deletion_count
        self.record, self._store, self._duration_seconds = record, store, settings.lease_seconds
        self._is_store_shared = bool(settings.clickhouse_url)
        self._confirmed_until = 0.0
        self.retry_policy = RetryPolicy(settings.outage_seconds)
        # The other leases on any of the same episodes, as of the last renewal.
        self.overlapping_leases: list[Lease] = []
        self.lost_event = asyncio.Event()
        # False once the run is deleted.
        self.is_run_stored = True
        # If set, the lease expires instead of being released, so that another gateway adopts the run.
        self.is_handed_over = False

    async def save_record(self, *runs: Run) -> WriteResponse:
        """Stores `runs`, and then the lease."""
        record, now = self.record, time.time()
        record.revision += 1
        record.updated_at, record.expires_at = now, 0 if self.is_handed_over else now + self._duration_seconds
        return await self._write_fenced(WriteRequest(runs=runs, leases=[record]), time.time_ns())

    async def renew_lease(self) -> None:
        """Stores `record` for any later holder to read. Raises `ConflictError` if it is superseded."""
        started_at = time.time()
        await self.save_record()
        [state] = await self._store.read_run_states(self.record.run_id)
        self.overlapping_leases = lease_status.find_overlapping_leases(state.leases, self.record)
        if lease_status.is_superseded(self.record, self.overlapping_leases):
            self.lost_event.set()
            raise ConflictError(LEASE_LOST_MESSAGE)
        self._confirmed_until = started_at + self._duration_seconds / 2

    async def write_batch(self, request: WriteRequest) -> WriteResponse:
        """Renews the lease first if it may have expired, as after a suspension or a network partition."""
        timestamp_ns = time.time_ns()
        if self._is_store_shared and time.time() > self._confirmed_until:
            await self.renew_lease()
        return await self._write_fenced(request, timestamp_ns)

    async def _write_fenced(self, request: WriteRequest, timestamp_ns: int) -> WriteResponse:
        request.fence.CopyFrom(
            Fence(
                run_id=self.record.run_id,
                lease_id=self.record.id,
                deletion_count=self.deletion_count,
                timestamp_ns=timestamp_ns,
            )
        )
        try:
            return await self._store.write_batch(request)
        except NotFoundError:
            self.is_run_stored = False
            self.lost_event.set()
            raise

    async def send_heartbeats(self) -> None:
        while self._is_store_shared:
            await asyncio.sleep(self._duration_seconds / _HEARTBEATS_PER_LEASE)
            with suppress(EndersError):
                if self.is_run_stored:
                    await self.renew_lease()


class FencedStore(RunStore):
    """A view of `store` whose writes fail once `lease` is lost or its run is deleted."""

    def __init__(self, store: RunStore, lease: RunLease) -> None:
        self._connection, self._redactor, self._lease = store._connection, store._redactor, lease

    async def write_batch(self, request: WriteRequest) -> WriteResponse:
        return await self._lease.write_batch(request)


class LeaseManager:
    def __init__(self, settings: Settings, store: RunStore) -> None:
        self._settings, self._store = settings, store
        self._data_directory_id = settings.get_secret("folder-id")
        # Leases whose final write failed, by id. They keep an error that the store could not.
        self._unsaved_leases: dict[str, Lease] = {}
        self._held_leases: dict[str, Lease] = {}

    def is_running(self, state: RunState) -> bool:
        return any(map(self.is_live, state.leases))

    def get_shard_states(self, state: RunState) -> list[ShardState]:
        """Prefers the records in memory, which have the errors that are not stored yet."""
        records = self._unsaved_leases | self._held_leases
        return lease_status.build_shard_states(
            [records.get(record.id, record) for record in state.leases], self.is_live
        )

    @asynccontextmanager
    async def acquire_lease(
        self,
        run_id: str,
        shard: Shard = WHOLE_RUN,
        study_digest: str = "",
        deletion_count: int | None = None,
        is_restore: bool = False,
    ) -> AsyncIterator[RunLease]:
        """Holds a lease for the duration of the block, then stores its final state.

        A caller that acts on a stored run passes the `deletion_count` that it read before reading the run.
        If the run has been deleted since, this raises `NotFoundError`.
        """
        if deletion_count is None:
            deletion_count = await self.read_deletion_count(run_id)
        for _ in range(_MAX_ACQUIRE_ATTEMPTS):
            [state] = await self._store.read_run_states(run_id)
            record = Lease(run_id=run_id, id=secrets.token_hex(8), shard=shard.number, shard_count=shard.of)
            record.data_directory_id = self._data_directory_id
            record.study_digest, record.is_restore = study_digest, is_restore
            record.generation = 1 + max((other.generation for other in state.leases), default=0)
            if any(map(self.is_live, lease_status.find_overlapping_leases(state.leases, record))):
                break
            async with self._maintain_lease(record, deletion_count) as lease:
                await self._store_new_lease(lease)
                if not (lease.lost_event.is_set() or any(map(self.is_live, lease.overlapping_leases))):
                    yield lease
                    await self._delete_superseded_attempts(lease)
                    return
            await asyncio.sleep(random.uniform(0.05, 0.5))
        subject = run_id if shard == WHOLE_RUN else f"shard {shard} of {run_id}"
        raise ConflictError(f"{subject} is running in another process; wait for it, or stop it there")

    async def read_deletion_count(self, run_id: str) -> int:
        """Raises `UserError` while a deletion of `run_id` is unfinished."""
        if (deletion := await self._store.read_deletion(run_id)).is_pending:
            raise UserError(
                f"{run_id} is being deleted; if that was interrupted, "
                f"`enders delete {run_id} --yes` finishes it"
            )
        return deletion.count

    async def _store_new_lease(self, lease: RunLease) -> None:
        try:
            with suppress(ConflictError):
                await lease.renew_lease()
        except ServiceError as error:
            if isinstance(error, OutageError) or self._settings.clickhouse_url:
                raise
            # This is the first write of a command, so there is nothing to resume.
            raise build_data_directory_error(str(error)) from error

    async def _delete_superseded_attempts(self, lease: RunLease) -> None:
        """Ignores store errors, because the next lease holder deletes any remaining attempts."""
        if lease.is_run_stored and not lease.lost_event.is_set():
            may_be_alive = any(
                not other.is_released and other.data_directory_id != self._data_directory_id
                for other in lease.overlapping_leases
            )
            with suppress(EndersError):
                await self._store.delete_superseded_attempts(lease.record, is_scored_only=may_be_alive)

    @asynccontextmanager
    async def _maintain_lease(self, record: Lease, deletion_count: int) -> AsyncIterator[RunLease]:
        lease = RunLease(record, self._store, self._settings, deletion_count)
        with self._acquire_file_lock(record):
            heartbeat_task = asyncio.create_task(lease.send_heartbeats())
            self._held_leases[record.id] = record
            try:
                yield lease
            finally:
                del self._held_leases[record.id]
                heartbeat_task.cancel()
                record.is_released = not lease.is_handed_over
                if not record.has_played:
                    lease.retry_policy.limit_deadline(0)
                try:
                    if lease.is_run_stored:
                        await lease.retry_policy.call_with_retries(lease.save_record)
                except EndersError:
                    self._unsaved_leases[record.id] = record

    def is_live(self, record: Lease) -> bool:
        if record.is_released:
            return False
        if record.data_directory_id != self._data_directory_id:
            return time.time() < record.expires_at
        with self._settings.translate_os_errors(), suppress(FileNotFoundError):
            try:
                with self._get_lock_path(record).open() as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    @contextmanager
    def _acquire_file_lock(self, record: Lease) -> Iterator[None]:
        path = self._get_lock_path(record)
        with self._settings.translate_os_errors():
            file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w")
        with file:
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()

    def _get_lock_path(self, record: Lease) -> Path:
        return self._settings.get_directory("locks") / record.id
