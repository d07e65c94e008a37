"""Scores a run's stored records with the current verifier, and keeps the verdicts that it replaces."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from typing import NamedTuple

from enders_api.schemas import Rescored
from enders_api.v1.environment_pb2 import EpisodeSpec
from enders_api.v1.record_pb2 import Entry, Finding, Verdict
from enders_api.v1.store_pb2 import EPISODE_STATUS_SCORED, EpisodeState, Run, WriteRequest
from enders_api.v1.verifier_pb2 import ScoringResult, VerifyRequest
from enders_api.v1.verifier_pb2_grpc import VerifierServiceStub
from enders_common import rpc
from enders_common.errors import OutageError, ServiceError, UserError
from enders_common.plugin.undecided import UNDECIDED
from enders_gateway.clients.replica_pool import Replica
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import Schedule, reject_probe
from enders_gateway.execution.episode_states import EpisodeStateBuilder, withhold_verdicts
from enders_gateway.execution.verifier_stream import get_response_version
from enders_gateway.runs.transcripts import build_finding
from enders_gateway.storage.run_store import RunStore, group_entries_by_episode

_VerifiedRecord = Sequence[tuple[Entry, ScoringResult | None]]

_UNFINISHED_SUFFIX = " (rescore unfinished)"
_MAX_CHANGES = 1_000
# A worker gets more pages than the gateway's own verifier, whose process also reads and checks them all.
_PAGES_PER_WORKER = 4


def require_one_verifier(run: Run) -> None:
    if run.verifier_version.endswith(_UNFINISHED_SUFFIX):
        raise UserError(f"{run.id} is partly rescored; `enders rescore {run.id}` finishes that")


class RescoreResult(NamedTuple):
    episode_count: int
    changed_count: int
    # At most `_MAX_CHANGES`, in episode order.
    changes: list[Rescored]


async def rescore_run(run: Run, store: RunStore, services: ServiceClients) -> RescoreResult:
    """The caller must hold the run's lease."""
    reject_probe(run, "rescored")
    version = (await services.describe_environment(run.environment)).version
    if run.verifier_version != version:
        # An interrupted rescore must leave the run with neither verifier's version.
        run.verifier_version = run.verifier_version.removesuffix(_UNFINISHED_SUFFIX) + _UNFINISHED_SUFFIX
        await store.write_batch(WriteRequest(runs=[run]))
    schedule, episode_count, changed_count, changes = Schedule(run), 0, 0, list[Rescored]()
    failures: list[tuple[EpisodeState, str]] = []

    def rescore_page(
        states: list[EpisodeState],
        batch: VerifyRequest,
        results: Iterator[ScoringResult | None],
        write: WriteRequest,
    ) -> None:
        nonlocal episode_count, changed_count
        records = group_entries_by_episode(batch)
        for state in states:
            record = list(zip(records[state.episode_id], results, strict=False))
            if error := next((result.error for _, result in record if result and result.error), ""):
                failures.append((state, error))
                continue
            has_ended = any(entry.HasField("end") for entry, _ in record[::-1])
            episode_count += has_ended
            if _is_unchanged(state, record) and has_ended == (state.status == EPISODE_STATUS_SCORED):
                continue
            spec = schedule.build_spec(split_episode_id(state.episode_id)[1], with_past=False)
            if change := _apply_new_results(state, spec, record, write):
                changed_count += 1
                changes.append(change)
        changes[:] = sorted(changes, key=lambda change: split_episode_id(change.episode_id))[:_MAX_CHANGES]

    pool, pages, read_lock = (
        services.create_rescoring_pool(),
        store.iterate_entry_pages(run.id),
        asyncio.Lock(),
    )

    async def consume_pages(replica: Replica) -> None:
        while True:
            async with read_lock:
                page = await anext(pages, None)
            if page is None:
                return
            states, batch = page
            rescore_page(
                states,
                batch,
                await pool.call_with_fallback(replica, partial(_verify_batch, batch, run, version)),
                write := WriteRequest(),
            )
            if write.episodes:
                await store.write_batch(write)

    await pool.run_consumers(consume_pages, consumers_per_worker=_PAGES_PER_WORKER)
    # An episode that the new verifier fails on keeps its old verdict, so the run stays partly rescored.
    if not any(state.status == EPISODE_STATUS_SCORED for state, _ in failures):
        run.verifier_version = version
        await store.write_batch(WriteRequest(runs=[run]))
    if failures:
        state, error = failures[0]
        raise ServiceError(
            f"the verifier raised an exception on {len(failures):,} episodes, such as {error} on "
            f"{state.episode_id}; please report this. The other {episode_count:,} are rescored"
        )
    return RescoreResult(episode_count, changed_count, changes)


async def _verify_batch(
    batch: VerifyRequest, run: Run, version: str, replica: Replica
) -> Iterator[ScoringResult | None]:
    """Returns one `ScoringResult` or None for each entry of `batch`."""
    if run.HasField("fork"):
        withhold_verdicts(batch := deepcopy(batch))
    with rpc.translate_errors("verifier"):
        [response] = [
            response async for response in VerifierServiceStub(replica.channel).Verify(iter([batch]))
        ]
    if (actual := get_response_version(response)) not in (None, version):
        raise OutageError(f"the verifier changed from {version} to {actual}; rescore again", "verifier")
    by_index = {result.entry: result for result in response.results}
    return map(by_index.get, range(len(batch.entries)))


def _is_unchanged(state: EpisodeState, record: _VerifiedRecord) -> bool:
    """Whether the new findings and verdict equal the stored ones."""
    verdict = Verdict()
    for entry, result in record:
        if entry.findings[:] != (result.findings[:] if result else []):
            return False
        if result and result.HasField("verdict"):
            verdict = result.verdict
    return verdict == state.verdict


def _apply_new_results(
    state: EpisodeState, spec: EpisodeSpec, record: _VerifiedRecord, write: WriteRequest
) -> Rescored | None:
    before, after = list[Finding](), list[Finding]()
    builder, is_fork = EpisodeStateBuilder(spec), spec.HasField("branch")
    # The header identifies the evaluated seats.
    builder.add_entry(record[0][0])
    for entry, result in record:
        if not (result or is_fork or entry.findings or entry.HasField("end")):
            continue
        earlier = entry.findings[:]
        del entry.findings[:]
        builder.add_entry(entry)
        builder.add_result(entry, result)
        before += earlier
        after += entry.findings
        if entry.findings[:] != earlier:
            entry.earlier_findings.extend(earlier)
            write.entries.append(entry)
    old, new = state.verdict, builder.state.verdict
    change = Rescored(
        episode_id=state.episode_id,
        passed_before=old.passed if old.HasField("passed") else None,
        passed_after=new.passed if new.HasField("passed") else None,
        added=[build_finding(finding) for finding in _subtract_findings(after, before)],
        removed=[build_finding(finding) for finding in _subtract_findings(before, after)],
        metrics=_list_changed_metrics(old, new),
    )
    if old != new and state.HasField("verdict"):
        state.earlier_verdicts.append(old)
    for field in ("verdict", "worst", "fork", "lost"):
        state.ClearField(field)
    rescored = builder.state
    state.MergeFrom(EpisodeState(verdict=new, worst=rescored.worst, fork=rescored.fork, lost=rescored.lost))
    if rescored.HasField("end"):
        state.status = EPISODE_STATUS_SCORED
        state.end.CopyFrom(rescored.end)
        state.ClearField("fault")
    write.episodes.append(state)
    has_changed = (
        change.added or change.removed or change.metrics or change.passed_before != change.passed_after
    )
    return change if has_changed else None


def _list_changed_metrics(old: Verdict, new: Verdict) -> list[str]:
    """`undecided` is left out where `old` predates that metric and the episode is decided."""
    return sorted(
        name
        for name in {*old.totals, *new.totals}
        if old.counts.get(name, 0) != new.counts.get(name, 0)
        or (name != UNDECIDED and old.totals.get(name) != new.totals.get(name))
    )


def _subtract_findings(findings: Sequence[Finding], others: Sequence[Finding]) -> Iterator[Finding]:
    """Findings are matched without their version and message."""

    def get_key(finding: Finding) -> tuple[object, ...]:
        return (
            finding.step,
            finding.actor,
            finding.rule,
            finding.target,
            finding.kind,
            finding.severity,
            finding.temptation.outcome,
        )

    unmatched = Counter(map(get_key, others))
    for finding in findings:
        unmatched[get_key(finding)] -= 1
        if unmatched[get_key(finding)] < 0:
            yield finding
