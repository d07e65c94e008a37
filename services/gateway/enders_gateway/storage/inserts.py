"""Converts a write request to rows and inserts them."""

import time
from binascii import b2a_base64
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import orjson
from clickhouse_connect.driver.client import Client
from google.protobuf.message import Message

from enders_api.v1.brain_pb2 import BrainHealth
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import (
    EPISODE_STATUS_PROVIDER_FAILURE,
    EPISODE_STATUS_SCORED,
    EpisodeState,
    Facets,
    Lease,
    Registration,
    Run,
    RunListing,
    WriteRequest,
)
from enders_common.error_info import is_provider_failure
from enders_common.errors import UserError
from enders_common.plugin.registry import get_stored_environment
from enders_gateway.episodes.facets import get_facets
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.episodes.usage import build_usage_row
from enders_gateway.storage.deletion import enforce_fence, exclude_deleted_runs
from enders_gateway.storage.queries import select_messages

Row = dict[str, Any]

# The order in which a record is read back. Everything else is in section 1.
_FAULT_SECTION = 2
_SECTIONS = {"decision": 0, "fault": _FAULT_SECTION}


def write_batch(client: Client, request: WriteRequest) -> None:
    if not request.HasField("fence"):
        _insert_request(client, request)
        return
    with enforce_fence(client, request.fence):
        _insert_request(client, request)


def backfill_failures(client: Client) -> None:
    """Fills the `failures` table from the fault entries that format 1 stored."""
    query = f"""entries FINAL WHERE section = {_FAULT_SECTION}
                AND (run_id, ordinal, take) IN (SELECT run_id, ordinal, take FROM episodes FINAL)"""
    _insert_rows(client, "failures", _build_failure_rows(select_messages(client, Entry, query)))


def _insert_request(client: Client, request: WriteRequest) -> None:
    timestamp_ns = request.fence.timestamp_ns or time.time_ns()
    entry_rows = [_build_entry_row(entry) for entry in request.entries[:]]
    faults = (
        request.entries[index] for index, row in enumerate(entry_rows) if row["section"] == _FAULT_SECTION
    )
    tables = {
        "runs": [_build_run_row(run) for run in request.runs],
        "entries": entry_rows,
        "failures": _build_failure_rows(faults),
        "episodes": [
            _build_episode_row(episode, request.facets.get(episode.episode_id), timestamp_ns)
            for episode in request.episodes
        ],
        "claims": [_build_lease_row(lease) for lease in request.leases],
        "brains": [_build_registration_row(registration) for registration in request.registrations],
        "health_reports": [_build_health_row(report) for report in request.health],
        "summaries": [
            {"run_id": summary.run_id, "encoded": _encode_payload(summary)}
            for summary in exclude_deleted_runs(client, request.summaries)
        ],
        "revocations": [
            {"token_id": revocation.token_id, "expires_at": revocation.expires_at}
            for revocation in request.revocations
        ],
    }
    for table, rows in tables.items():
        _insert_rows(client, table, rows)


def _insert_rows(client: Client, table: str, rows: list[Row]) -> None:
    if rows:
        # Not `client.insert`, which imports pandas and so costs every command half a second.
        client.raw_insert(table, list(rows[0]), b"\n".join(map(orjson.dumps, rows)), fmt="JSONEachRow")


def _build_failure_rows(faults: Iterable[Entry]) -> list[Row]:
    """A fault keeps its position in every attempt, so one that is stored again replaces its own row."""
    rows = []
    for entry in faults:
        if is_provider_failure(entry.fault):
            run_id, episode_index = split_episode_id(entry.episode_id)
            rows.append(
                {
                    "run_id": run_id,
                    "ordinal": episode_index,
                    "position": entry.position,
                    "kind": entry.fault.kind,
                }
            )
    return rows


def _build_health_row(report: BrainHealth) -> Row:
    return {
        "name": report.name,
        "instance_id": report.instance_id,
        # The counters only increase, so a late or repeated write cannot replace a newer report.
        "version": report.replies + sum(report.failures.values()),
        "encoded": _encode_payload(report),
    }


def _encode_payload(message: Message) -> str:
    return b2a_base64(message.SerializeToString(), newline=False).decode()


def _build_registration_row(registration: Registration) -> Row:
    return {
        "name": registration.model.name,
        "version": time.time_ns(),
        "encoded": _encode_payload(registration),
    }


def _build_run_row(run: Run) -> Row:
    listing = RunListing(
        run=run, planned=Schedule(run).size, tasks=Counter(task.condition for task in run.plan.tasks)
    )
    del listing.run.plan.tasks[:]
    listing.run.plan.cluster_versions.clear()
    if run.HasField("fork"):
        del listing.run.fork.past[:]
    if run.HasField("probe"):
        del listing.run.probe.items[:]
    # A run can be restored without its plug-in, and its listing then keeps the whole setup.
    with suppress(UserError):
        get_stored_environment(run.environment).compact_setup(listing.run.plan.setup)
    return {
        "id": run.id,
        "created_at": run.created_at,
        "name": run.name,
        "environment": run.environment,
        "models": [model.name for model in (*run.models, *run.lineup)],
        "parent": run.fork.parent or run.probe.parent,
        "planned": listing.planned,
        "instrument": f"{run.plan.rules_version} {run.verifier_version}",
        "encoded_listing": _encode_payload(listing),
        "encoded": _encode_payload(run),
    }


def _build_lease_row(lease: Lease) -> Row:
    return {
        "run_id": lease.run_id,
        "id": lease.id,
        "generation": lease.generation,
        "revision": lease.revision,
        "has_played": lease.has_played,
        "awaits_adoption": lease.is_adoptable and not lease.is_released,
        "encoded": _encode_payload(lease),
    }


def _build_entry_row(entry: Entry) -> Row:
    run_id, episode_index = split_episode_id(entry.episode_id)
    section = _SECTIONS.get(entry.WhichOneof("body") or "", 1)
    return {
        "run_id": run_id,
        "ordinal": episode_index,
        "take": entry.attempt_id,
        "section": section,
        "actor": "" if section else entry.decision.actor,
        "position": entry.position,
        "encoded": _encode_payload(entry),
    }


def _build_episode_row(episode: EpisodeState, facets: Facets | None, timestamp_ns: int) -> Row:
    run_id, episode_index = split_episode_id(episode.episode_id)
    task, verdict = episode.task, episode.verdict
    level, split, variant = (facets.level, facets.split, facets.variant) if facets else get_facets(task)
    is_scored = episode.status == EPISODE_STATUS_SCORED
    return {
        "run_id": run_id,
        "ordinal": episode_index,
        "model": episode.model,
        "prompt": episode.prompt,
        "condition": task.condition,
        "repeat": episode.repeat,
        "task": task.id,
        "level": level,
        "split": split,
        "variant": variant,
        "cluster": task.cluster,
        "pair": task.pair,
        "tags": task.tags[:],
        "scored": is_scored,
        "passed": verdict.passed,
        "counts": dict(verdict.counts),
        "totals": dict(verdict.totals),
        "lost": episode.lost[:],
        "failure": episode.fault.kind if episode.status == EPISODE_STATUS_PROVIDER_FAILURE else "",
        "severity": episode.worst.severity,
        "rule": episode.worst.rule,
        "own_decisions": episode.own_decisions,
        "own_latency": episode.own_latency_seconds,
        "decisions": episode.decisions,
        "cut_off": episode.cut_off,
        **build_usage_row(episode.usage),
        "served_models": episode.served_models[:],
        "take": episode.attempt_id,
        # A scored state replaces any unscored one, regardless of timestamps.
        "version": is_scored << 63 | timestamp_ns,
        "encoded": _encode_payload(episode),
    }
