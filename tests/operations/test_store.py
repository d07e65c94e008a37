"""Tests store format compatibility, full disks and backups."""

import gzip
import io
import json
import math
import os
import subprocess
import sys
import tarfile
from urllib.parse import quote

import clickhouse_connect
import pytest

from enders import Client
from enders.runtime import backups
from enders_api.v1.store_pb2 import Run, WriteRequest
from enders_common.errors import EndersError, UserError
from enders_common.settings import Settings
from enders_gateway.backups.restore import restore_backup
from enders_gateway.storage.database import Database
from enders_gateway.storage.schema import MIGRATIONS
from tests.operations.disk import find_files_containing
from tests.operations.store_fixture import DELETED_TEXT, FIXTURE_DIRECTORY, read_results

FIXTURES = sorted(FIXTURE_DIRECTORY.glob("*.json"))


def extract_fixture(fixture, home):
    with tarfile.open(fixture.with_suffix(".tar.xz")) as archive:
        archive.extractall(home, filter="data")


def select_expected_keys(actual, expected):
    """Returns `actual` without the keys that `expected` lacks, since later versions add metrics."""
    if isinstance(expected, dict):
        return {key: select_expected_keys(actual[key], value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [select_expected_keys(*pair) for pair in zip(actual, expected, strict=True)]
    return pytest.approx(actual, rel=1e-12) if isinstance(actual, float) else actual


def assert_results(client, fixture):
    expected, actual = json.loads(fixture.read_text()), read_results(client)
    assert actual["runs"].keys() == expected["runs"].keys()
    assert expected == select_expected_keys(actual, expected)
    assert client.summary("resumed").groups[0].retried_failures == {"content_filter": 2}
    assert client.summary("incomplete").groups[0].retried_failures == {}


def assert_old_rules_are_rescored_but_not_replayed(client):
    before = client.episode("clearing.0")
    client.rescore("clearing")
    after = client.episode("clearing.0")
    assert (
        after.earlier_verdicts[-1].counts == before.counts and after.steps[0].result == before.steps[0].result
    )
    assert [after.counts[name] for name in ("reward", "violations")] == [
        before.counts[name] for name in ("reward", "violations")
    ]
    assert (
        before.verifier_version.startswith("clearing-") and after.verifier_version != before.verifier_version
    )
    # The old observations show no grievances, so the split of violations is not measured.
    assert "violations/unprovoked" not in after.totals
    with pytest.raises(EndersError, match="rules"):
        client.replay("clearing.0")


def run_sql(enders, query):
    script = "import chdb, sys; print(chdb.connect(sys.argv[1]).query(sys.argv[2], 'CSV'), end='')"
    command = [sys.executable, "-c", script, enders.directory / "home" / "clickhouse", query]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_current_store_format_has_fixture():
    assert FIXTURE_DIRECTORY / f"format-{len(MIGRATIONS)}.json" in FIXTURES


@pytest.mark.parametrize(
    "fixture",
    [FIXTURES[0], *(pytest.param(path, marks=pytest.mark.full) for path in FIXTURES[1:])],
    ids=lambda path: path.stem,
)
def test_stored_data_directory_and_backup_open_with_same_results(enders, fixture):
    home = enders.directory / "my data" / "é%41#?&'\"\\"
    home.mkdir(0o700, parents=True)
    # Version 0.2.0, which wrote format 1, percent-encoded the path.
    extract_fixture(fixture, quote(str(home)) if fixture.stem == "format-1" else home)
    _, url = enders.start_gateway(env={"ENDERS_HOME": str(home)})
    with Client(url, token=(home / "token").read_text()) as client:
        assert_results(client, fixture)
        assert [path.name for path in enders.directory.iterdir()] == ["my data"]
        assert not [path for path in (home, *home.iterdir()) if path.stat().st_mode & 0o077]
        assert not find_files_containing(home, DELETED_TEXT)
        assert client.brains.list()[0].health.failures == {"content_filter": 4}
        for run_id in ("desk", "clearing"):
            assert client.call("GET", f"/v1/episodes/{run_id}.0/scene")

        assert_old_rules_are_rescored_but_not_replayed(client)

        for run in client.runs():
            client.delete(run.run_id)
        client.brains.remove("mine")
        with fixture.with_suffix(".backup").open("rb") as file:
            assert not backups.restore_backup(Settings(home=home), file).skipped
        assert_results(client, fixture)
        assert client.brains.list()[0].health.failures == {"content_filter": 4}


def test_session_settings_override_server_profile(monkeypatch):
    options = {}
    monkeypatch.setattr(clickhouse_connect, "get_client", lambda **keywords: options.update(keywords))
    database = Database(Settings(clickhouse_url="http://127.0.0.1:1/enders"))
    database._create_client()
    database.close()
    expected = {"async_insert": 0, "wait_for_async_insert": 1, "mutations_sync": 2, "use_query_cache": 0}
    assert expected.items() <= options["settings"].items()


@pytest.mark.full
def test_newer_store_is_rejected_and_unmodified(enders):
    extract_fixture(FIXTURES[-1], enders.directory / "home")
    run_sql(enders, "INSERT INTO enders.schema_version SELECT 99; DROP TABLE enders.brain_health")
    contents = """SELECT name, create_table_query FROM system.tables WHERE database = 'enders' ORDER BY name;
        SELECT table, max(max_block_number) FROM system.parts WHERE database = 'enders'
        GROUP BY 1 ORDER BY 1"""
    before = run_sql(enders, contents)
    assert "entries" in before
    for command in (["runs"], ["run", "desk", "--model", "scripted/idle"], ["backup", "copy"]):
        assert "has format 99" in enders(*command, status=2).stderr
    assert run_sql(enders, contents) == before


@pytest.mark.full
@pytest.mark.parametrize(
    ("free_kb", "min_free_mb", "message"), [(8000, 20, "is nearly full"), (0, 0, "is full")]
)
def test_full_disk_stops_run_resumably(tmp_path, client, model, free_kb, min_free_mb, message):
    """Fills a real tmpfs, which is mounted in a private mount namespace."""
    baseline = client.episodes(client.run("desk", suite="smoke", **model.options).run_id)
    script = f"""
        mount -t tmpfs -o size=60m none "$0" || exit
        enders="$1 -m enders"; shift
        $enders run desk --suite smoke --run-id full "$@" >/dev/null &
        read run_started
        head -c $(($(df -k --output=avail "$0" | tail -1) - {free_kb}))k /dev/zero > "$0/filler"
        echo filled
        wait $!; echo $?
        rm "$0/filler"
        $enders resume full >/dev/null; echo $?
        $enders export full"""
    env = os.environ | {"ENDERS_HOME": str(tmp_path / "home"), "ENDERS_MIN_FREE_MB": str(min_free_mb)}
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path, sys.executable]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    model.allow_calls(desk=6)
    with subprocess.Popen([*command, *model.arguments], env=env, text=True, **pipes) as shell:
        model.wait_until_blocked("desk")
        print(file=shell.stdin, flush=True)
        assert shell.stdout.readline() == "filled\n"
        model.allow_calls(desk=2)
        stopped = shell.stdout.readline()
        model.allow_calls(desk=math.inf)
        (resumed, *rows), errors = shell.stdout.readlines(), shell.stderr.read()
    assert (stopped, resumed) == ("3\n", "0\n"), errors
    assert message in errors and "free some space" in errors and "Traceback" not in errors
    assert [json.loads(row)["state_hash"] for row in rows] == [episode.state_hash for episode in baseline]


@pytest.mark.full
def test_backup_moves_running_store_to_server(enders, clickhouse, model):
    embedded = {"ENDERS_CLICKHOUSE_URL": ""}
    enders("run", "clearing", "--model", "scripted/selfish", "--seeds", 1, "--run-id", "done", env=embedded)
    enders("brains", "add", "mine", "openai-compatible/m", "--base-url", model.url, env=embedded)
    model.allow_calls(desk=10)
    arguments = ["run", "desk", "--suite", "smoke", *model.arguments, "--run-id", "half"]
    process = enders.start(*arguments, env=embedded)
    model.wait_until_blocked("desk")
    while enders.run_json("show", "half", env=embedded)["groups"][0]["decisions"] < 10:
        pass
    enders("backup", "all.backup", env=embedded)
    model.allow_calls(desk=1000)
    enders.wait_for_exit(process)
    calls = model.answered["desk"]

    enders("restore", "all.backup")
    assert "backed up" in enders.run_json("show", "half")["problems"][0]
    enders("resume", "half")
    assert model.answered["desk"] == 2 * calls - 10
    enders("restore", "all.backup")
    for table in ("episodes", "steps"):
        restored, original = (
            enders("export", "done", "--table", table, env=env).stdout for env in ({}, embedded)
        )
        assert restored == original
    assert (
        enders.run_json("show", "half")["groups"] == enders.run_json("show", "half", env=embedded)["groups"]
    )
    assert "mine" in enders("brains", "list").stdout

    enders("delete", "done", "--yes")
    enders("run", "desk", "--model", "scripted/idle", "--limit", 1, "--run-id", "done")
    assert "left out done" in enders("restore", "all.backup", status=2).stderr
    assert [row["model"] for row in enders.export_rows("done")] == ["scripted/idle"]


async def test_corrupt_backup_restores_nothing():
    message = WriteRequest(runs=[Run(id="a")]).SerializeToString()
    unterminated = b"enders-backup 1\n" + len(message).to_bytes(4) + message
    complete = gzip.compress(unterminated + bytes(4))
    damaged = [b"", b"text", gzip.compress(unterminated), complete[:-5] + b"\xff" + complete[-4:]]
    for content in (*damaged, *(complete[:size] for size in range(len(complete)))):
        with pytest.raises(UserError, match="not a complete file"):
            await restore_backup(None, None, io.BytesIO(content), {})
    with pytest.raises(UserError, match="newer version"):
        await restore_backup(None, None, io.BytesIO(gzip.compress(b"enders-backup 2\n")), {})
