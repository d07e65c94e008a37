"""Merges a backup into a store. Of two copies of an episode, the one that has progressed further is kept."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import IO

from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import EPISODE_STATUS_SCORED, EpisodeState, Lease, Run, StoredRun, WriteRequest
from enders_api.v1.verifier_pb2 import VerifyRequest
from enders_common.errors import ConflictError, UserError, build_unknown_name_error
from enders_gateway.backups.backup_file import read_writes
from enders_gateway.episodes.ids import RUN_ID_PATTERN, format_episode_id, split_episode_id
from enders_gateway.leases.manager import LeaseManager
from enders_gateway.storage.run_store import RunStore, group_entries_by_episode, list_indexes

_ID_CONFLICT_MESSAGE = "the store has another run with the id {}"


@dataclass
class RestoreResult:
    runs: list[str] = field(default_factory=list)
    # Why each of the other runs was left out, by its id in the backup.
    skipped: dict[str, str] = field(default_factory=dict)


class _IncompatibleRunError(Exception):
    """A run in the backup cannot be merged. Raised before any of its rows are written."""


async def restore_backup(
    store: RunStore, lease_manager: LeaseManager, file: IO[bytes], new_ids: Mapping[str, str]
) -> RestoreResult:
    """Idempotent. `new_ids` maps run ids in the backup to those under which they are restored."""
    # The first pass validates the whole file.
    parents, created_at, leases = dict[str, str](), dict[str, float](), dict[str, list[Lease]]()
    for write in read_writes(file):
        for run in write.runs:
            parents[run.id] = run.probe.parent or run.fork.parent.rpartition(".")[0]
            created_at[run.id] = run.created_at
        for lease in write.leases:
            leases.setdefault(lease.run_id, []).append(lease)
    _validate_new_ids(new_ids, list(parents))

    result = RestoreResult()
    for run_id in parents:
        new_id = new_ids.get(run_id, run_id)
        if any(
            stored.run.created_at != created_at[run_id] for stored in await store.read_runs(1, run_id=new_id)
        ):
            result.skipped[run_id] = _ID_CONFLICT_MESSAGE.format(new_id)
    # A fork must not be attached to the unrelated run that has its parent's id.
    while forks := [
        fork for fork, parent in parents.items() if parent in result.skipped and fork not in result.skipped
    ]:
        result.skipped.update((fork, f"it is a fork or probe of {parents[fork]}") for fork in forks)

    file.seek(0)
    for run_id, writes in _group_by_run(read_writes(file)):
        if not run_id:
            await _restore_brains(store, writes)
        elif run_id not in result.skipped:
            renamed = (_rename_runs(write, new_ids) for write in writes)
            run_leases = _rename_runs(WriteRequest(leases=leases.get(run_id, ())), new_ids).leases
            try:
                await _restore_run(store, lease_manager, next(renamed).runs[0], renamed, run_leases)
                result.runs.append(new_ids.get(run_id, run_id))
            except _IncompatibleRunError as error:
                result.skipped[run_id] = str(error)
    return result


def _validate_new_ids(new_ids: Mapping[str, str], run_ids: Sequence[str]) -> None:
    restored_ids = [new_ids.get(run_id, run_id) for run_id in run_ids]
    for old_id, new_id in new_ids.items():
        if old_id not in run_ids:
            raise build_unknown_name_error("run in --rename", old_id, run_ids)
        if not re.fullmatch(RUN_ID_PATTERN, new_id):
            raise UserError(f"--rename: {new_id!r} is not a run id; use up to 63 letters, digits, - and _")
        if restored_ids.count(new_id) > 1:
            raise UserError(f"--rename: two of the backup's runs would have the id {new_id}")


def _group_by_run(writes: Iterable[WriteRequest]) -> Iterator[tuple[str, Iterator[WriteRequest]]]:
    """A run's writes begin with the run itself. Those before the first run have the id ""."""
    run_id = ""

    def get_run_id(write: WriteRequest) -> str:
        nonlocal run_id
        run_id = write.runs[0].id if write.runs else run_id
        return run_id

    return groupby(writes, get_run_id)


def _rename_runs(write: WriteRequest, new_ids: Mapping[str, str]) -> WriteRequest:
    def rename_episode(old_id: str) -> str:
        run_id, episode_index = split_episode_id(old_id)
        return format_episode_id(new_ids.get(run_id, run_id), episode_index)

    if not new_ids:
        return write
    entries = [*write.entries]
    for run in write.runs:
        run.id = new_ids.get(run.id, run.id)
        if (parent := run.probe.parent) in new_ids:
            run.probe.parent = new_ids[parent]
            run.name = run.name.replace(f"probe of {parent}", f"probe of {run.probe.parent}")
        if parent := run.fork.parent:
            run.fork.parent = rename_episode(parent)
            if run.name.startswith(f"{parent}, "):
                run.name = run.fork.parent + run.name.removeprefix(parent)
            entries += (entry for entry in run.fork.past if entry.episode_id)
    for entry in entries:
        entry.episode_id = rename_episode(entry.episode_id)
    for state in write.episodes:
        state.episode_id = rename_episode(state.episode_id)
    facets = {rename_episode(episode_id): value for episode_id, value in write.facets.items()}
    write.ClearField("facets")
    write.MergeFrom(WriteRequest(facets=facets))
    for lease in write.leases:
        lease.run_id = new_ids.get(lease.run_id, lease.run_id)
    return write


async def _restore_brains(store: RunStore, writes: Iterable[WriteRequest]) -> None:
    names = {model.name for model in (await store.read_brains()).registered}
    for write in writes:
        missing = [
            registration for registration in write.registrations if registration.model.name not in names
        ]
        await store.write_batch(WriteRequest(registrations=missing, health=write.health))


async def _restore_run(
    store: RunStore,
    lease_manager: LeaseManager,
    run: Run,
    pages: Iterable[WriteRequest],
    leases: Sequence[Lease],
) -> None:
    async with AsyncExitStack() as stack:
        # A run that is executing can be restored without a lease, if the backup adds nothing to it.
        run_lease = None
        with suppress(ConflictError):
            run_lease = await stack.enter_async_context(lease_manager.acquire_lease(run.id, is_restore=True))
        stored_runs = await store.read_runs(1, run_id=run.id)
        stored = stored_runs[0] if stored_runs else StoredRun()
        if stored_runs and stored.run.created_at != run.created_at:
            raise _IncompatibleRunError(_ID_CONFLICT_MESSAGE.format(run.id))
        stored_revisions = {lease.id: lease.revision for lease in stored.state.leases if not lease.is_restore}
        revisions = {lease.id: lease.revision for lease in leases}
        # Whether the backup's history includes all of the stored run's: no resume or rescore is only here.
        is_successor = not stored_runs or (
            run_lease is not None
            and all(revisions.get(key, 0) >= revision for key, revision in stored_revisions.items())
        )

        async def write_batch(request: WriteRequest) -> None:
            if not run_lease:
                raise _IncompatibleRunError("it is running in this store")
            if not is_successor and stored.run.verifier_version != run.verifier_version:
                raise _IncompatibleRunError(
                    "it has episodes that the store lacks, scored by another verifier"
                )
            await run_lease.write_batch(request)

        if not stored_runs:
            await write_batch(WriteRequest(runs=[run]))
        for page in pages:
            newer = await _select_newer_episodes(store, run.id, page, is_successor) if stored_runs else page
            if newer.episodes:
                await write_batch(
                    WriteRequest(entries=newer.entries, episodes=newer.episodes, facets=page.facets)
                )
        # Last, so that an interrupted restore is still a successor when it is repeated.
        final = WriteRequest(
            leases=[lease for lease in leases if lease.revision > stored_revisions.get(lease.id, 0)]
        )
        if stored_runs and is_successor and run != stored.run:
            final.runs.append(run)
        if final.leases or final.runs:
            await write_batch(final)


async def _select_newer_episodes(
    store: RunStore, run_id: str, page: WriteRequest, is_successor: bool
) -> WriteRequest:
    newer = WriteRequest()
    if not (indexes := list_indexes(page.episodes)):
        return newer
    states = await store.read_episodes(run_id, indexes[0], limit=indexes[-1] - indexes[0] + 1)
    stored_states = {state.episode_id: state for state in states}
    stored_records = await store.read_records(run_id, indexes)
    records = group_entries_by_episode(VerifyRequest(entries=page.entries))
    for state in page.episodes:
        record = records[state.episode_id]
        if stored_state := stored_states.get(state.episode_id):
            stored_record = stored_records[state.episode_id]
            progress = _measure_progress(state, record)
            stored_progress = _measure_progress(stored_state, stored_record)
            if is_successor:
                is_newer = progress >= stored_progress and (state, record) != (stored_state, stored_record)
            else:
                is_newer = progress > stored_progress and stored_state.status != EPISODE_STATUS_SCORED
            if not is_newer:
                continue
        newer.episodes.append(state)
        newer.entries.extend(record)
    return newer


def _measure_progress(state: EpisodeState, record: Sequence[Entry]) -> tuple[int, ...]:
    """Returns a sort key that never decreases when an episode is played, resumed or rescored."""
    replaced_count = len(state.earlier_verdicts) + sum(len(entry.earlier_findings) for entry in record)
    return state.status == EPISODE_STATUS_SCORED, len(record), state.decisions, replaced_count
