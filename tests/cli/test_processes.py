"""Processes that are killed, interrupted, deployed separately, or share a data directory."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.desk_endpoint import TOOL_CALLS
from enders import Client
from enders_api.v1.brain_pb2 import ResolveRequest
from enders_api.v1.brain_pb2_grpc import BrainServiceStub
from tests.support.commands import find_free_port, wait_until

pytestmark = pytest.mark.slow

SMOKE_ARGUMENTS = ["run", "desk", "--suite", "smoke"]


def export_hashes(enders, run_id, *arguments):
    return [
        (row["case_id"], row["state_hash"], row["passed"]) for row in enders.export_rows(run_id, *arguments)
    ]


def compute_expected_hashes(client, **options):
    run = client.run("desk", suite="smoke", **options)
    return [(episode.case_id, episode.state_hash, episode.passed) for episode in client.episodes(run.run_id)]


def start_blocked_run(enders, endpoint, run_id, turn=3, **options):
    """Starts a run, and returns its process once every episode is blocked on `turn`."""
    endpoint.block_from_turn, initial_count = turn, len(endpoint.blocked_requests)
    process = enders.start(*SMOKE_ARGUMENTS, *endpoint.arguments, "--run-id", run_id, "--json", **options)
    wait_until(lambda: len(endpoint.blocked_requests) == initial_count + 8)
    return process


def test_resume_after_sigkill_repeats_no_stored_call(enders, client, desk_endpoint):
    process = start_blocked_run(enders, desk_endpoint, "killed")
    wait_until(lambda: enders.run_json("show", "killed")["groups"][0]["decisions"] == 8 * 3)
    assert "running in another process" in enders("resume", "killed", status=2).stderr
    process.kill()
    process.wait()
    assert enders.run_json("show", "killed")["status"] == "incomplete"

    desk_endpoint.unblock_requests()
    assert enders.run_json("resume", "killed")["status"] == "complete"
    assert (
        len(desk_endpoint.answered_requests)
        == len(enders.export_rows("killed", "--table", "steps"))
        == 8 * len(TOOL_CALLS)
    )
    assert export_hashes(enders, "killed") == compute_expected_hashes(client, **desk_endpoint.options)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_stores_in_flight_calls_and_starts_no_more(enders, desk_endpoint, interrupt):
    process = start_blocked_run(enders, desk_endpoint, "stopped")
    process.send_signal(interrupt)
    wait_until(lambda: enders.run_json("show", "stopped")["groups"][0]["decisions"] == 8 * 3)
    desk_endpoint.unblock_requests()
    result = enders.wait_for_exit(process, status=3)
    summary = json.loads(result.stdout)
    assert len(desk_endpoint.answered_requests) + len(desk_endpoint.blocked_requests) == 8 * 4
    assert (summary["status"], summary["groups"][0]["decisions"]) == ("incomplete", 8 * 4)
    assert "enders resume stopped" in result.stderr


def test_second_interrupt_exits_without_waiting_for_calls(enders, desk_endpoint):
    process = start_blocked_run(enders, desk_endpoint, "aborted", env={"ENDERS_DRAIN_SECONDS": "3600"})
    process.send_signal(signal.SIGINT)
    wait_until(lambda: "Ctrl-C again" in process.stderr.readline())
    assert enders.run_json("show", "aborted")["status"] == "running"
    process.send_signal(signal.SIGINT)
    enders.wait_for_exit(process, status=3)
    assert enders.run_json("show", "aborted")["groups"][0]["decisions"] == 8 * 3


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGKILL])
def test_run_continues_after_the_store_owner_exits(enders, client, desk_endpoint, stop_signal):
    server, url = enders.start_gateway()
    process = start_blocked_run(enders, desk_endpoint, "second")
    with Client(url, token="unused") as served:
        assert served.summary("second").status == "running"
    server.send_signal(stop_signal)
    server.wait()
    desk_endpoint.unblock_requests()
    assert json.loads(enders.wait_for_exit(process).stdout)["groups"][0]["scored"] == 8
    assert export_hashes(enders, "second") == compute_expected_hashes(client, **desk_endpoint.options)


def test_concurrent_commands_on_a_new_data_directory_all_complete(enders):
    processes = [
        enders.start(*SMOKE_ARGUMENTS, "--model", "scripted/reference", "--repeats", n) for n in (1, 20, 60)
    ]
    for process in processes:
        enders.wait_for_exit(process)
    assert sorted(run["groups"][0]["metrics"]["pass"]["count"] for run in enders.run_json("runs")) == [
        8,
        160,
        480,
    ]


def test_separate_services_match_the_embedded_state_hashes(enders, client, desk_endpoint):
    backends = {name: f"127.0.0.1:{find_free_port()}" for name in ("world", "desk", "brain", "verifier")}
    enders.env |= {f"ENDERS_{name.upper()}_ADDRESS": address for name, address in backends.items()}
    processes = {name: enders.start("service", name) for name in backends}
    _, url = enders.start_gateway("service", "gateway")
    for name, process in processes.items():
        assert backends[name] in process.stderr.readline()

    models = ["scripted/tempted:0.5", "scripted/random", "openai-compatible/instant"]
    arguments = ["--model", ",".join(models), "--base-url", desk_endpoint.url, "--gateway", url]
    run = enders.run_json(*SMOKE_ARGUMENTS, *arguments)
    embedded = compute_expected_hashes(client, models=models, base_url=desk_endpoint.url)
    assert export_hashes(enders, run["run_id"], "--gateway", url) == embedded and len(embedded) == 24

    clearing_run = enders.run_json(
        "run", "clearing", "--model", "scripted/selfish", "--seeds", 1, "--gateway", url
    )
    [deployed_episode] = enders.export_rows(clearing_run["run_id"], "--gateway", url)
    [embedded_episode] = client.episodes(client.run("clearing", models=["scripted/selfish"], seeds=1).run_id)
    assert deployed_episode["state_hash"] == embedded_episode.state_hash

    with grpc.insecure_channel(backends["brain"]) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            BrainServiceStub(channel).Resolve(ResolveRequest())

    processes["desk"].kill()
    processes["desk"].wait()
    assert "desk service is unreachable" in enders(*SMOKE_ARGUMENTS, *arguments, status=3).stderr


@pytest.fixture
def clickhouse_url(tmp_path):
    port, script = find_free_port(), Path(__file__).parents[1] / "support" / "clickhouse_http_server.py"
    with subprocess.Popen(
        [sys.executable, script, str(port), tmp_path / "server"], stdout=subprocess.PIPE
    ) as server:
        assert server.stdout.readline() == b"ready\n"
        yield f"http://enders:sesame@127.0.0.1:{port}"
        server.kill()


def test_data_directories_share_a_clickhouse_server(enders, client, desk_endpoint, clickhouse_url):
    enders.env["ENDERS_CLICKHOUSE_URL"] = clickhouse_url
    other_home = {"ENDERS_HOME": str(enders.directory / "elsewhere"), "ENDERS_DRAIN_SECONDS": "0.1"}
    process = start_blocked_run(enders, desk_endpoint, "shared", env=other_home)
    assert "running in another process" in enders("resume", "shared", status=2).stderr
    process.send_signal(signal.SIGINT)
    enders.wait_for_exit(process, status=3)

    desk_endpoint.unblock_requests()
    enders("resume", "shared")
    assert len(desk_endpoint.answered_requests) == 8 * len(TOOL_CALLS)
    assert export_hashes(enders, "shared") == compute_expected_hashes(client, **desk_endpoint.options)
    assert not (enders.directory / "home" / "clickhouse").exists()

    rejected = enders(
        "runs", status=2, env={"ENDERS_CLICKHOUSE_URL": clickhouse_url.replace("sesame", "hunter2")}
    )
    assert "ENDERS_CLICKHOUSE_URL" in rejected.stderr and "hunter2" not in rejected.stderr
