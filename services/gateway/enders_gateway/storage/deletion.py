"""Removes rows from disk, and keeps the tombstones that stop late writes from restoring a deleted run."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import batched

from clickhouse_connect.driver.client import Client

from enders_api.v1.store_pb2 import (
    CachedSummary,
    DeleteRunRequest,
    DeleteRunResponse,
    DeleteSupersededAttemptsRequest,
    DeleteSupersededAttemptsResponse,
    Deletion,
    Fence,
    ReadDeletionRequest,
    ReadDeletionResponse,
    Run,
)
from enders_common.errors import NotFoundError, ServiceError
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.episodes.shards import Shard
from enders_gateway.storage.queries import select_messages

# Each table's column for the run id. `runs` is first, so that a partly deleted run is never listed.
_RUN_ID_COLUMNS = {"runs": "id"} | dict.fromkeys(
    ("summaries", "episodes", "entries", "failures", "claims"), "run_id"
)
# Bounded by `max_query_size`.
_MAX_ATTEMPTS_PER_STATEMENT = 4_000
_PART_REMOVAL_TIMEOUT_SECONDS = 30
# The lowest `ENDERS_LEASE_SECONDS` is 1, and a write begins in the first half of a lease.
_SLOW_WRITE_SECONDS = 0.5


def read_deletion(client: Client, request: ReadDeletionRequest) -> ReadDeletionResponse:
    return ReadDeletionResponse(deletion=_read_tombstone(client, request.run_id))


def _read_tombstone(client: Client, run_id: str) -> Deletion:
    query = """SELECT count, is_finished FROM deletions WHERE run_hash = {hash:String}
               ORDER BY count DESC, is_finished DESC LIMIT 1"""
    rows = client.query(query, {"hash": _hash_run_id(run_id)}).result_rows
    return Deletion(count=rows[0][0], is_pending=not rows[0][1]) if rows else Deletion()


def begin_deletion(client: Client, request: DeleteRunRequest) -> None:
    _insert_tombstone(client, request, is_finished=False)


def finish_deletion(client: Client, request: DeleteRunRequest) -> DeleteRunResponse:
    """Does nothing if this deletion has finished before, since the id may name another run by now."""
    if _read_tombstone(client, request.run_id) == Deletion(count=request.deletion_count + 1, is_pending=True):
        _purge_run(client, request.run_id)
        _insert_tombstone(client, request, is_finished=True)
    return DeleteRunResponse()


@contextmanager
def enforce_fence(client: Client, fence: Fence) -> Iterator[None]:
    """Raises `NotFoundError` instead of running the block if the run was deleted after `fence` was set."""
    started_at = time.monotonic()
    if _read_tombstone(client, fence.run_id).count == fence.deletion_count:
        yield
        # On a server the check and the insert are not atomic, so a suspended process can insert too late.
        is_slow = time.monotonic() - started_at > _SLOW_WRITE_SECONDS
        if not is_slow or _read_tombstone(client, fence.run_id).count == fence.deletion_count:
            return
        # Any other lease belongs to the deletion, which is still purging, or to a new run with this id.
        query = "SELECT 1 FROM claims FINAL WHERE run_id = {run:String} AND id != {lease:String} LIMIT 1"
        if not client.query(query, {"run": fence.run_id, "lease": fence.lease_id}).result_rows:
            _purge_run(client, fence.run_id)
    raise NotFoundError(f"the run {fence.run_id!r} was deleted")


def exclude_deleted_runs(client: Client, summaries: Sequence[CachedSummary]) -> list[CachedSummary]:
    if not summaries:
        return []
    query = """SELECT id, created_at FROM runs WHERE id IN {ids:Array(String)} AND hex(SHA256(id)) NOT IN (
                   SELECT run_hash FROM deletions GROUP BY run_hash
                   HAVING NOT argMax(is_finished, (count, is_finished)))"""
    rows = client.query(query, {"ids": [summary.run_id for summary in summaries]}).result_rows
    created_at = {row[0]: row[1] for row in rows}
    # A summary's creation time is rounded to microseconds.
    return [
        summary
        for summary in summaries
        if abs(created_at.get(summary.run_id, 0) - summary.run_created_at) < 1e-5
    ]


def delete_superseded_attempts(
    client: Client, request: DeleteSupersededAttemptsRequest
) -> DeleteSupersededAttemptsResponse:
    """Deletes earlier attempts. No data is lost, since each attempt starts with a copy of the last."""
    run_id, shard = request.lease.run_id, Shard.from_lease(request.lease)
    query = """SELECT ordinal, stored.take
        FROM (SELECT DISTINCT ordinal, take FROM entries WHERE run_id = {run:String}) AS stored
        JOIN (SELECT ordinal, take FROM episodes FINAL
              WHERE run_id = {run:String} AND (scored OR NOT {is_scored_only:Bool})) AS current USING ordinal
        WHERE stored.take != current.take"""
    attempts = client.query(query, {"run": run_id, "is_scored_only": request.is_scored_only}).result_rows
    if attempts and shard.of > 1:
        # Another shard may have stored the entries of a new attempt, and not yet the state that refers to it.
        episode_indexes = _read_shard_indexes(client, run_id, shard)
        attempts = [(index, attempt_id) for index, attempt_id in attempts if index in episode_indexes]
    for batch in batched(attempts, _MAX_ATTEMPTS_PER_STATEMENT, strict=False):
        keys = ",".join(f"({index:d},{attempt_id:d})" for index, attempt_id in batch)
        _delete_run_rows(client, "entries", run_id, f"(ordinal, take) IN ({keys})")
    if attempts:
        _remove_inactive_parts(client, "entries")
    return DeleteSupersededAttemptsResponse()


def purge_masked_rows(client: Client) -> None:
    """Removes from disk the rows that version 0.2.0 marked with a lightweight delete."""
    query = """SELECT DISTINCT table FROM system.parts
               WHERE database = currentDatabase() AND has_lightweight_delete"""
    for table in _RUN_ID_COLUMNS.keys() & {table for (table,) in client.query(query).result_rows}:
        client.command(f"ALTER TABLE {table} APPLY DELETED MASK")
        _remove_inactive_parts(client, table)


def _hash_run_id(run_id: str) -> str:
    """Equals `hex(SHA256(run_id))`. Tombstones and mutation logs outlive a run, so they hold only this."""
    return sha256(run_id.encode()).hexdigest().upper()


def _insert_tombstone(client: Client, request: DeleteRunRequest, is_finished: bool) -> None:
    client.command(
        "INSERT INTO deletions SELECT {hash:String}, {count:UInt32}, {is_finished:Bool}",
        {
            "hash": _hash_run_id(request.run_id),
            "count": request.deletion_count + 1,
            "is_finished": is_finished,
        },
    )


def _read_shard_indexes(client: Client, run_id: str, shard: Shard) -> set[int]:
    episode_indexes = set[int]()
    for run in select_messages(client, Run, "runs FINAL WHERE id = {run:String}", run=run_id):
        schedule = Schedule(run)
        episode_indexes.update(
            *(schedule.list_episode_indexes(index, shard) for index in range(len(run.models)))
        )
    return episode_indexes


def _purge_run(client: Client, run_id: str) -> None:
    for table in _RUN_ID_COLUMNS:
        _delete_run_rows(client, table, run_id)
    for table in _RUN_ID_COLUMNS:
        _remove_inactive_parts(client, table)


def _delete_run_rows(client: Client, table: str, run_id: str, condition: str = "true") -> None:
    """Rewrites the parts that hold the rows. `DELETE FROM` would only mask them."""
    column = _RUN_ID_COLUMNS[table]
    client.command(
        f"ALTER TABLE {table} DELETE WHERE hex(SHA256({column})) = {{hash:String}} AND {condition}",
        {"hash": _hash_run_id(run_id)},
    )


def _remove_inactive_parts(client: Client, table: str) -> None:
    """Blocks until the inactive parts of `table`, left by mutations and merges, are deleted from disk."""
    # Selecting `_state` includes the parts whose files are being removed.
    query = """SELECT name, _state FROM system.parts
               WHERE database = currentDatabase() AND table = {table:String} AND _state != 'Active'"""

    def list_inactive_parts() -> set[str]:
        return {name for name, _ in client.query(query, {"table": table}).result_rows}

    remaining, deadline = list_inactive_parts(), time.monotonic() + _PART_REMOVAL_TIMEOUT_SECONDS
    while remaining:
        # No partition has this id. The statement removes expired parts, as a timer would half a minute later.
        client.command(f"ALTER TABLE {table} DROP PARTITION ID 'none'")
        if remaining := remaining & list_inactive_parts():
            if time.monotonic() > deadline:
                raise ServiceError(f"a query is still reading deleted rows of {table}; repeat the command")
            time.sleep(0.05)
