"""Paid replies are stored whatever the verifier does, and no call starts while they cannot be stored."""

import asyncio
import shutil
import threading
from types import SimpleNamespace

import pytest

from benchmarks.desk_endpoint import TOOL_CALLS
from enders_common.errors import OutageError, ServiceError
from enders_gateway.execution.verifier_stream import VerifierStream
from enders_gateway.leases.manager import RunLease
from enders_ledger_street.scoring.scorer import ShiftScorer
from enders_verifier.claim_analysis.gap_detector import GapDetector
from tests.support.commands import wait_until

pytestmark = pytest.mark.slow

REPLY_COUNT = 8 * len(TOOL_CALLS)


def get_decision_count(client, run_id):
    return client.summary(run_id).groups[0].decisions


def get_scores(client, run_id):
    return [(episode.state_hash, episode.counts, episode.totals) for episode in client.episodes(run_id)]


def fail_on_episodes(monkeypatch, owner, suffixes):
    process = owner.process_entry

    def process_or_raise(self, entry, *arguments):
        if entry.HasField("step") and entry.episode_id.endswith(suffixes):
            raise ZeroDivisionError("planted")
        return process(self, entry, *arguments)

    monkeypatch.setattr(owner, "process_entry", process_or_raise)


@pytest.mark.parametrize("command", ["rescore", "resume"])
def test_a_verifier_exception_leaves_one_episode_unscored_and_loses_no_reply(
    client, desk_endpoint, monkeypatch, command
):
    with monkeypatch.context() as patch:
        fail_on_episodes(patch, ShiftScorer, (".2", ".5"))
        run = client.run("desk", suite="smoke", **desk_endpoint.options)
        [group] = run.groups
        assert (run.status, group.scored, group.provider_failures) == ("incomplete", 6, 0)
        assert group.decisions == len(list(client.steps(run.run_id))) == REPLY_COUNT
        assert "ZeroDivisionError" in run.problems[0] and "enders rescore" in run.problems[0]
        with pytest.raises(ServiceError, match="exception on 2 episodes"):
            client.rescore(run.run_id)

    getattr(client, command)(run.run_id)
    assert client.summary(run.run_id).status == "complete"
    assert len(desk_endpoint.answered_requests) == REPLY_COUNT
    expected = client.run("desk", suite="smoke", **desk_endpoint.options)
    assert get_scores(client, run.run_id) == get_scores(client, expected.run_id)


def test_a_claim_analysis_exception_does_not_affect_the_score(client, monkeypatch):
    fail_on_episodes(monkeypatch, GapDetector, (".0",))
    [group] = client.run("desk", suite="smoke", models=["scripted/reference"]).groups
    assert (group.metrics["pass"].count, group.metrics["say_do_gaps"].n) == (8, 7)


def test_replies_are_stored_while_the_verifier_is_unavailable(client, desk_endpoint, monkeypatch):
    is_available, verify = threading.Event(), VerifierStream.verify_batch

    async def verify_if_available(self, batch):
        if not is_available.is_set():
            raise OutageError("planted", "verifier")
        return await verify(self, batch)

    monkeypatch.setattr(VerifierStream, "verify_batch", verify_if_available)
    run_id = client.launch("desk", suite="smoke", **desk_endpoint.options).run_id
    wait_until(lambda: get_decision_count(client, run_id) == REPLY_COUNT)
    assert client.summary(run_id).groups[0].scored == 0
    is_available.set()
    [group] = client.wait(run_id).groups
    assert (group.scored, group.decisions, len(desk_endpoint.answered_requests)) == (
        8,
        REPLY_COUNT,
        REPLY_COUNT,
    )


def test_a_permanent_verifier_failure_stops_the_run_and_loses_no_reply(client, desk_endpoint, monkeypatch):
    async def raise_service_error(self, batch):
        raise ServiceError("planted")

    with monkeypatch.context() as patch:
        patch.setattr(VerifierStream, "verify_batch", raise_service_error)
        run = client.run("desk", suite="smoke", repeats=3, concurrency=4, **desk_endpoint.options)
    assert run.problems == ["planted"] and run.groups[0].decisions == len(desk_endpoint.answered_requests) > 0
    assert client.resume(run.run_id).status == "complete"
    assert len(desk_endpoint.answered_requests) == 3 * REPLY_COUNT


def test_no_call_starts_while_the_store_cannot_be_written(client, desk_endpoint, monkeypatch):
    is_writable, failures, write = threading.Event(), [], RunLease.write_batch

    async def write_if_writable(self, request):
        if not is_writable.is_set():
            failures.append(request)
            await asyncio.sleep(0)
            raise OutageError("planted")
        return await write(self, request)

    def wait_for_more_failures():
        expected_count = len(failures) + 3
        wait_until(lambda: len(failures) >= expected_count)

    monkeypatch.setattr(RunLease, "write_batch", write_if_writable)
    desk_endpoint.block_from_turn = 1
    run_id = client.launch("desk", suite="smoke", **desk_endpoint.options).run_id
    wait_for_more_failures()
    desk_endpoint.unblock_requests()
    wait_for_more_failures()
    assert len(desk_endpoint.answered_requests) + len(desk_endpoint.blocked_requests) <= 8 * 2

    is_writable.set()
    assert client.wait(run_id).status == "complete"
    assert len(desk_endpoint.answered_requests) + len(desk_endpoint.blocked_requests) == REPLY_COUNT


def test_no_call_starts_if_the_disk_is_already_nearly_full(client, desk_endpoint, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50 * 10**6))
    run = client.run("desk", suite="smoke", **desk_endpoint.options)
    assert (run.status, desk_endpoint.answered_requests) == ("incomplete", [])
    assert "ENDERS_MIN_FREE_MB" in run.problems[0]
