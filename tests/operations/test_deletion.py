"""Tests permanent deletion of runs and superseded attempts, and persistence of failure counts."""

import asyncio
import secrets
from contextlib import asynccontextmanager

import pytest

from enders.cli import shard
from enders_api.v1.brain_pb2 import BrainHealth
from enders_api.v1.decision_pb2 import ErrorInfo
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import CachedSummary, WriteRequest
from enders_common.errors import ConflictError, NotFoundError, ServiceError, UserError
from enders_gateway.leases.manager import LeaseManager
from enders_gateway.models import registry
from enders_gateway.storage import deletion
from tests.operations.disk import find_files_containing
from tests.operations.store_fixture import FILTERED, PRICES, filter_late_reply
from tests.support.commands import wait_until

pytestmark = pytest.mark.slow

IDLE = {"models": ["scripted/idle"], "limit": 2}


@pytest.fixture
def run_id():
    return f"run-{secrets.token_hex(8)}"


def encode_attempt_id(attempt_id):
    """Returns the bytes that every stored entry of `attempt_id` contains."""
    return Entry(attempt_id=attempt_id).SerializeToString()


def test_deleted_run_leaves_no_data_on_disk(client, client_settings, desk_endpoint, run_id):
    kept = client.run("desk", **IDLE)
    desk_endpoint.intercept = filter_late_reply
    prompt = f"prompt-{secrets.token_hex(8)}"
    client.run("desk", run_id=run_id, suite="smoke", system_prompt=prompt, **desk_endpoint.options)
    assert len(find_files_containing(client_settings.home, prompt.encode())) >= 2
    client.delete(run_id)
    for text in (run_id, prompt):
        assert not find_files_containing(client_settings.home, text.encode())
    assert client.summary(kept.run_id) == kept
    reused = client.run("desk", run_id=run_id, **IDLE)
    assert (reused.status, reused.groups[0].retried_failures) == ("complete", {})


@pytest.mark.parametrize(
    ("operation", "is_id_reused"), [("resume", True), ("rescore", False), ("shard", False)]
)
def test_command_racing_with_delete_does_not_restore_run(
    client, client_settings, monkeypatch, run_id, operation, is_id_reused
):
    client.run("desk", run_id=run_id, shard="0/2", **IDLE)
    acquire_lease = LeaseManager.acquire_lease

    @asynccontextmanager
    async def delete_and_acquire_lease(*arguments, **options):
        monkeypatch.undo()
        await asyncio.to_thread(client.delete, run_id)
        if is_id_reused:
            await asyncio.to_thread(client.run, "desk", run_id=run_id, name="new", **IDLE)
        async with acquire_lease(*arguments, **options) as lease:
            yield lease

    monkeypatch.setattr(LeaseManager, "acquire_lease", delete_and_acquire_lease)
    with pytest.raises(NotFoundError, match="was deleted"):
        if operation == "shard":
            client.run("desk", run_id=run_id, shard="1/2", **IDLE)
        else:
            getattr(client, operation)(run_id)
    if is_id_reused:
        assert client.summary(run_id).name == "new"
    else:
        assert not find_files_containing(client_settings.home, run_id.encode())


def test_waiting_shard_does_not_recreate_deleted_run(client, monkeypatch, run_id):
    client.run("desk", run_id=run_id, **IDLE)
    monkeypatch.setattr(shard, "time", type("Clock", (), {"sleep": lambda _: client.delete(run_id)}))

    def start_shard():
        raise ConflictError("running in another process")

    with pytest.raises(NotFoundError, match="deleted while this shard waited"):
        shard.follow_shard(client, run_id, "0/2", start_shard, as_json=True)


async def test_late_writes_do_not_restore_deleted_run(client, client_settings, store, run_id):
    created_at = client.run("desk", run_id=run_id, **IDLE).created_at.timestamp()
    late_write = WriteRequest(
        runs=[(await store.read_run(run_id)).run], episodes=await store.read_episodes(run_id, 0, 9)
    )
    async with LeaseManager(client_settings, store).acquire_lease(run_id) as lease:
        # Simulate a suspended process on another machine whose lease has expired.
        lease.record.data_directory_id, lease.record.has_played, lease.is_handed_over = (
            "elsewhere",
            True,
            True,
        )
        await lease.save_record()
        client.delete(run_id)
        for write in (lambda: lease.write_batch(late_write), lease.renew_lease):
            with pytest.raises(NotFoundError):
                await write()
    await store.write_batch(WriteRequest(summaries=[CachedSummary(run_id=run_id, run_created_at=created_at)]))
    assert not find_files_containing(client_settings.home, run_id.encode())

    reused = client.run("desk", run_id=run_id, **IDLE)
    await store.delete_run(run_id, deletion_count=0)
    assert client.summary(run_id) == reused


def test_interrupted_deletion_can_be_completed(client, client_settings, monkeypatch, run_id):
    client.run("desk", run_id=run_id, **IDLE)
    delete_rows = deletion._delete_run_rows

    def fail_at_entries(connection, table, *arguments):
        if table == "entries":
            raise OSError("Input/output error")
        delete_rows(connection, table, *arguments)

    with monkeypatch.context() as patch, pytest.raises(ServiceError):
        patch.setattr(deletion, "_delete_run_rows", fail_at_entries)
        client.delete(run_id)
    with pytest.raises(UserError, match="finishes it"):
        client.run("desk", run_id=run_id, **IDLE)
    client.delete(run_id)
    assert not find_files_containing(client_settings.home, run_id.encode())


async def test_resume_removes_superseded_attempts_and_keeps_failures_and_cost(
    client, client_settings, store, desk_endpoint, run_id
):
    options = desk_endpoint.options | {"suite": "smoke", "prices": PRICES}
    desk_endpoint.intercept = filter_late_reply
    client.run("desk", run_id=run_id, **options)
    attempt_ids = [
        encode_attempt_id(episode.attempt_id)
        for episode in await store.read_episodes(run_id, 0, 8)
        if episode.fault.kind
    ]
    assert len(attempt_ids) == 2 and all(
        find_files_containing(client_settings.home, attempt_id) for attempt_id in attempt_ids
    )

    group = client.resume(run_id).groups[0]
    assert (group.failures, group.retried_failures) == ({"content_filter": 2}, {"content_filter": 2})
    assert not any(find_files_containing(client_settings.home, attempt_id) for attempt_id in attempt_ids)

    desk_endpoint.intercept = lambda body: None
    resumed = client.resume(run_id)
    assert (resumed.groups[0].failures, resumed.groups[0].retried_failures) == ({}, {"content_filter": 4})
    assert any("4 content_filter" in warning for warning in resumed.warnings)
    assert resumed.usage.cost_usd >= client.run("desk", **options).usage.cost_usd > 0

    # A retried write counts nothing twice.
    async for states, batch in store.iterate_entry_pages(run_id):
        await store.write_batch(WriteRequest(entries=batch.entries, episodes=states))
    assert client.rescore(run_id).after.groups == resumed.groups


async def test_brain_health_is_summed_across_restarts(client, store):
    name = f"openai-compatible/{secrets.token_hex(8)}"
    first = BrainHealth(name=name, instance_id="a", replies=1, failures={"auth": 1}, updated_at=1)
    stopped = BrainHealth(name=name, instance_id="a", replies=2, failures={"auth": 2}, updated_at=2)
    stopped.error.CopyFrom(ErrorInfo(code="auth", detail="bad key"))
    restarted = BrainHealth(name=name, instance_id="b", replies=5, failures={"auth": 1, "timeout": 1})
    restarted.updated_at = 3

    async def write_and_read_health(*reports):
        for report in reports:
            await store.write_batch(WriteRequest(health=[report]))
        [health] = (brain.health for brain in client.brains.list() if brain.name == name)
        return health.replies, health.failures, health.problem

    assert await write_and_read_health(first, stopped, stopped, first) == (2, {"auth": 2}, "bad key")
    assert await write_and_read_health(restarted, restarted) == (7, {"auth": 3, "timeout": 1}, "")


async def test_brain_health_is_stored_during_run(client, store, desk_endpoint, monkeypatch):
    monkeypatch.setattr(registry, "HEALTH_INTERVAL_SECONDS", 0.01)
    name = f"openai-compatible/{secrets.token_hex(8)}"
    responses = [FILTERED]
    desk_endpoint.intercept = lambda body: responses.pop() if responses else None
    desk_endpoint.block_from_turn = 1
    run = client.launch("desk", **desk_endpoint.options | {"models": [name]}, limit=2, concurrency=1)
    loop = asyncio.get_running_loop()

    def read_stored_failures():
        reports = asyncio.run_coroutine_threadsafe(store.read_brains(), loop).result().health
        return [dict(report.failures) for report in reports if report.name == name and report.failures]

    assert await asyncio.to_thread(wait_until, read_stored_failures) == [{"content_filter": 1}]
    desk_endpoint.unblock_requests()
    client.wait(run.run_id)
    assert [brain.health.failures for brain in client.brains.list() if brain.name == name] == [
        {"content_filter": 1}
    ]
