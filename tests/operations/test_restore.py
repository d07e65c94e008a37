"""Tests restoring several backups of one run, and restoring runs whose ids conflict."""

import asyncio
import io
import secrets

import pytest

from enders.cli import operations
from enders.runtime import backups
from enders_api.v1.store_pb2 import WriteRequest
from enders_common.errors import NotFoundError, UserError
from tests.operations.deployment import read_outcome
from tests.operations.store_fixture import filter_late_reply
from tests.support.commands import wait_until

pytestmark = pytest.mark.slow

IDLE = {"models": ["scripted/idle"], "limit": 2}


@pytest.fixture
def create_backup(client_settings):
    def create_backup_bytes(*run_ids):
        backups.create_backup(client_settings, file := io.BytesIO(), run_ids)
        return file.getvalue()

    return create_backup_bytes


@pytest.fixture
def restore_backup(client_settings):
    return lambda backup, **new_ids: backups.restore_backup(client_settings, io.BytesIO(backup), new_ids)


def test_backups_restored_in_any_order_give_final_state(client, desk_endpoint, create_backup, restore_backup):
    desk_endpoint.block_from_turn, desk_endpoint.intercept = 2, filter_late_reply
    run_id = client.launch("desk", suite="smoke", **desk_endpoint.options).run_id
    wait_until(lambda: client.summary(run_id).groups[0].decisions == 16)
    running = create_backup(run_id)
    assert restore_backup(running).runs == [run_id]
    desk_endpoint.unblock_requests()
    client.wait(run_id)
    failed = create_backup(run_id)
    desk_endpoint.intercept = lambda body: None
    final_summary = client.resume(run_id, concurrency=3)
    final, expected = create_backup(run_id), read_outcome(client, run_id)
    assert final_summary.groups[0].scored == 8

    for order in ([running, final, failed], [failed, running, final]):
        client.delete(run_id)
        for backup in order:
            assert not restore_backup(backup).skipped
        assert client.summary(run_id) == final_summary
    assert read_outcome(client, run_id) == expected


@pytest.mark.full
async def test_restore_never_mixes_verifier_versions(client, store, create_backup, restore_backup):
    async def label_as_older(run_id):
        run = (await store.read_run(run_id)).run
        run.verifier_version = "older"
        await store.write_batch(WriteRequest(runs=[run]))

    run_id = f"run-{secrets.token_hex(8)}"
    client.run("desk", run_id=run_id, shard="0/2", **IDLE)
    partial = await asyncio.to_thread(create_backup, run_id)
    client.resume(run_id)
    await label_as_older(run_id)
    older = await asyncio.to_thread(create_backup, run_id)
    rescored_summary = client.rescore(run_id).after
    rescored = await asyncio.to_thread(create_backup, run_id)

    client.delete(run_id)
    for backup in (older, rescored, older):
        await asyncio.to_thread(restore_backup, backup)
    assert client.summary(run_id) == rescored_summary

    client.delete(run_id)
    await asyncio.to_thread(restore_backup, partial)
    client.rescore(run_id)
    assert "another verifier" in (await asyncio.to_thread(restore_backup, older)).skipped[run_id]
    assert client.summary(run_id).groups[0].scored == 1


def test_conflicting_run_and_forks_are_restored_under_new_id(
    client, client_settings, create_backup, monkeypatch, tmp_path
):
    monkeypatch.setenv("ENDERS_HOME", str(client_settings.home))
    old_id, new_id = (f"run-{secrets.token_hex(8)}" for _ in range(2))
    client.run("desk", run_id=old_id, models=["scripted/tempted:0.5"], limit=2)
    fork_id = client.fork(f"{old_id}.0", 1, samples=2).run_id
    expected = read_outcome(client, old_id), read_outcome(client, fork_id)
    (path := tmp_path / "backup").write_bytes(create_backup(fork_id, old_id))
    client.delete(old_id)
    client.delete(fork_id)
    other = client.run("desk", run_id=old_id, **IDLE)

    with pytest.raises(UserError, match=f"left out {old_id} .*{fork_id} .*--rename {old_id}=NEW_ID"):
        operations.restore_store(path)
    with pytest.raises(NotFoundError):
        client.summary(fork_id)
    for rename in (old_id, f"{old_id}=", f"{old_id}=a.b", f"{old_id}={fork_id}", f"missing={new_id}"):
        with pytest.raises(UserError, match="--rename"):
            operations.restore_store(path, [rename])

    for _ in range(2):
        operations.restore_store(path, [f"{old_id}={new_id}"])
    assert (read_outcome(client, new_id), read_outcome(client, fork_id)) == expected
    assert client.summary(old_id) == other
    assert client.summary(fork_id).parent == client.episode(f"{fork_id}.0").parent == f"{new_id}.0"
    assert client.replay(f"{new_id}.1").matches and client.fork_outcome(fork_id)
