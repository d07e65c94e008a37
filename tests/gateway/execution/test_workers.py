"""Worker processes must not change any result, even if they are killed."""

import asyncio
import os

import psutil
import pytest

from enders_gateway.clients import services
from enders_gateway.execution import rescoring
from enders_gateway.execution.record_writer import RecordWriter
from enders_gateway.storage import run_store
from enders_ledger_street.scoring.rule import DETECTORS
from enders_ledger_street.simulation.simulation import LedgerStreetSimulation
from enders_verifier.verification.session import VerificationSession
from tests.support.commands import wait_until

pytestmark = pytest.mark.slow

STUDY = {"models": ["scripted/tempted:0.3"], "suite": "full"}


def list_workers():
    children = psutil.Process().children()
    return [
        child
        for child in children
        if "enders.runtime.worker_process" in (child.as_dict(["cmdline"])["cmdline"] or ())
    ]


def get_outcome(client, run):
    episodes = [(episode.state_hash, episode.counts) for episode in client.episodes(run.run_id)]
    return run.status, run.problems, run.groups[0].decisions, episodes


def test_host_worker_gives_identical_records_even_if_killed(client, monkeypatch):
    local_plays, killed, play, add = [], [], LedgerStreetSimulation.play_episode, RecordWriter.add_entries
    worker_killed = asyncio.Event()

    async def play_after_kill(*arguments):
        await worker_killed.wait()
        local_plays.append(1)
        return await play(*arguments)

    def kill_after_first_episode(writer, entries):
        add(writer, entries)
        if not worker_killed.is_set() and any(entry.HasField("end") for entry in entries):
            killed.extend(list_workers())
            for worker in killed:
                worker.kill()
            worker_killed.set()

    monkeypatch.setattr(LedgerStreetSimulation, "play_episode", play_after_kill)
    monkeypatch.setattr(RecordWriter, "add_entries", kill_after_first_episode)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    shared = client.run("desk", **STUDY)
    assert len(local_plays) < shared.groups[0].scored and killed and not list_workers()
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1)
    assert get_outcome(client, shared) == get_outcome(client, client.run("desk", **STUDY))


@pytest.mark.parametrize("is_killed", [False, True])
def test_verifier_worker_gives_identical_scores_even_if_killed(client, desk_endpoint, monkeypatch, is_killed):
    study, local_batches, read = (
        desk_endpoint.options | {"limit": 8, "concurrency": 8},
        [],
        VerificationSession.verify_entries,
    )
    alone = client.run("desk", **study)
    monkeypatch.setattr(
        VerificationSession, "verify_entries", lambda *arguments: local_batches.append(1) or read(*arguments)
    )
    monkeypatch.setattr(services, "_VERIFIER_WORKER_CONCURRENCY", 8)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    desk_endpoint.block_from_turn = 3
    run_id = client.launch("desk", **study).run_id
    wait_until(lambda: client.summary(run_id).groups[0].decisions == 3 * 8)
    [worker] = list_workers()
    if is_killed:
        worker.kill()
    desk_endpoint.unblock_requests()
    shared = client.wait(run_id)
    assert get_outcome(client, shared) == get_outcome(client, alone)
    assert bool(local_batches) == is_killed and not list_workers()


@pytest.mark.full
@pytest.mark.parametrize("is_killed", [False, True])
def test_verifier_worker_rescores_its_assigned_episodes_even_if_killed(client, monkeypatch, is_killed):
    study = STUDY | {"concurrency": 1}
    fresh = client.run("desk", **study)
    with monkeypatch.context() as earlier:
        for action in DETECTORS:
            earlier.setitem(DETECTORS, action, [])
        old = client.run("desk", **study)
    local_batches, answered, verify, read = (
        [],
        [],
        rescoring._verify_batch,
        VerificationSession.verify_entries,
    )
    worker_responded = asyncio.Event()

    async def verify_and_count(*arguments):
        # The gateway's own verifier waits until the worker has verified a page.
        if not arguments[-1].is_worker:
            await worker_responded.wait()
        answered.append(answer := await verify(*arguments))
        for worker in list_workers() if is_killed and not worker_responded.is_set() else ():
            worker.kill()
        worker_responded.set()
        return answer

    monkeypatch.setattr(
        VerificationSession, "verify_entries", lambda *arguments: local_batches.append(1) or read(*arguments)
    )
    monkeypatch.setattr(rescoring, "_verify_batch", verify_and_count)
    monkeypatch.setattr(run_store, "_DECISIONS_PER_PAGE", 1)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    result = client.rescore(old.run_id)
    assert (
        len(local_batches) < len(answered) == result.episodes == fresh.groups[0].scored and not list_workers()
    )
    assert result.after.groups == fresh.groups != old.groups
    indexes = [int(change.episode_id.rpartition(".")[2]) for change in result.changes]
    assert indexes == sorted(set(indexes)) and len(indexes) == result.changed
