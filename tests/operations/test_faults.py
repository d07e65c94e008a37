"""Tests service crashes, graceful shutdowns and store outages during runs."""

import math
import random
import signal
import time

import pytest

from tests.operations.deployment import BACKENDS, Deployment, read_outcome
from tests.support.commands import wait_until

pytestmark = [pytest.mark.full, pytest.mark.timeout(1500)]

PRICED = {"prices": {"input": 3, "output": 15}, "max_tokens": 100}
STUDIES = {"desk": {"suite": "core", "concurrency": 6}, "clearing": {"seeds": 4, "concurrency": 2}}


def run_baseline(client, model, environment, **options):
    """Runs `environment` without faults, and returns its outcome and its model call count."""
    before = model.answered[environment]
    run = client.run(environment, **model.options | options)
    assert run.status == "complete"
    return read_outcome(client, run.run_id), model.answered[environment] - before


def finish_runs(deployment, model, run_ids):
    model.allow_calls(desk=math.inf, clearing=math.inf)
    for run_id in run_ids:
        wait_until(lambda run_id=run_id: deployment.client.summary(run_id).status == "complete", 400)


def test_service_and_store_crashes_do_not_change_results(enders, client, clickhouse, model):
    expected = {name: run_baseline(client, model, name, **PRICED, **study) for name, study in STUDIES.items()}
    rng = random.Random(9)
    kill_targets = [name for _ in range(4) for name in rng.sample([*BACKENDS, "gateway"], 5)]
    kill_targets.insert(rng.randrange(1, 10), "store")
    kill_targets.insert(rng.randrange(11, 21), "store")
    model.allow_calls(desk=0, clearing=0)
    with Deployment(enders) as deployment:
        for name, study in STUDIES.items():
            deployment.client.launch(name, run_id=name, max_cost=1000, **model.options, **PRICED, **study)
        for target in kill_targets:
            # Allow enough calls for both runs to progress, but too few to finish before the last kill.
            calls = {name: calls // (len(kill_targets) + 4) for name, (_, calls) in expected.items()}
            model.allow_calls(
                **{name: rng.randint(max_calls // 2, max_calls) for name, max_calls in calls.items()}
            )
            model.wait_until_blocked("desk", "clearing")
            time.sleep(rng.uniform(0, 0.5))
            if target == "store":
                clickhouse.kill_server()
                model.allow_calls(desk=3, clearing=3)
                wait_until(lambda: deployment.read_metric("gateway", 0, 'enders_waiting{needs="store"}'))
                clickhouse.start_server()
            else:
                deployment.kill_service(target)
                deployment.start_services((target, 0))
        finish_runs(deployment, model, STUDIES)
        for name, (baseline, _) in expected.items():
            assert read_outcome(deployment.client, name) == baseline
        assert not [
            line for name in (*BACKENDS, "gateway") for line in deployment.read_logs(name) if "trace" in line
        ]
    # Only a gateway crash loses received replies, and each crash loses less than one iteration's calls.
    for name, (_, calls) in expected.items():
        assert 2 * calls <= model.answered[name] < 2 * calls + 4 * calls // (len(kill_targets) + 4) + 60


def test_rolling_restart_of_two_replicas_loses_no_reply(enders, client, clickhouse, model):
    study = {"suite": "core", "limit": 40, "concurrency": 8}
    expected, calls = run_baseline(client, model, "desk", **study)
    model.allow_calls(desk=10)
    with Deployment(enders, replicas=2, env={"ENDERS_DRAIN_SECONDS": "120"}) as deployment:
        # Round-robin balancing uses only connected replicas, and the first call opens the connections.
        deployment.client.estimate("desk", models=["scripted/idle"], limit=1)
        deployment.client.launch("desk", run_id="rolled", **model.options, **study)
        model.wait_until_blocked("desk")
        assert [deployment.read_metric("desk", replica, "enders_episodes_in_play") for replica in (0, 1)] == [
            4,
            4,
        ]
        for instance in [("verifier", 0), ("verifier", 1), ("desk", 0), ("brain", 0), ("gateway", 0)]:
            process = deployment.get_process(*instance)
            process.send_signal(signal.SIGTERM)
            while process.poll() is None:
                model.allow_calls(desk=1)
                time.sleep(0.2)
            assert process.returncode == 0
            deployment.start_services(instance)
            model.allow_calls(desk=4)
            model.wait_until_blocked("desk")
        finish_runs(deployment, model, ["rolled"])
        assert read_outcome(deployment.client, "rolled") == expected
        assert {line.get("run_id") for line in deployment.read_logs("gateway")} == {"rolled"}
    assert len(model.arrival_times) == 2 * calls


def test_live_episodes_on_every_replica_stream_frames(enders, model):
    model.allow_calls(clearing=0)
    with Deployment(enders, replicas=2) as deployment:
        deployment.client.estimate("clearing", models=["scripted/idle"], seeds=1)
        deployment.client.launch("clearing", run_id="apart", seeds=2, **model.options)
        wait_until(
            lambda: all(
                deployment.read_metric("world", replica, "enders_episodes_in_play") for replica in (0, 1)
            )
        )
        wait_until(lambda: len(list(deployment.client.episodes("apart"))) == 2)
        for _ in range(2):
            worlds = sorted(world["episode_id"] for world in deployment.client.call("GET", "/v1/live"))
            assert worlds == ["apart.0", "apart.1"]
        for world in worlds * 2:
            assert b'"state":"playing"' in next(
                deployment.client._stream_chunks(f"/v1/episodes/{world}/frames")
            )


def test_store_outage_pauses_run_without_data_loss(enders, clickhouse, model):
    model.allow_calls(desk=20)
    process = enders.start(
        "run", "desk", *model.arguments, "--repeats", 1000, "--concurrency", 4, "--run-id", "cut"
    )
    model.wait_until_blocked("desk")
    assert process.stderr.readline().startswith("cut "), "the run must start before the store is killed"
    clickhouse.kill_server()
    model.allow_calls(desk=math.inf)
    wait_until(lambda: time.monotonic() - model.arrival_times[-1] > 8, 120)
    assert any("waiting: the ClickHouse server is unreachable" in line for line in process.stderr)
    assert process.poll() is None
    paused_at = model.answered["desk"]
    model.allow_calls(desk=10)
    clickhouse.start_server()
    model.wait_until_blocked("desk")
    wait_until(lambda: enders.run_json("show", "cut")["groups"][0]["decisions"] == paused_at + 10)
    process.terminate()
    enders.wait_for_exit(process, status=3)


def test_outage_timeout_stops_run_resumably(enders, client, clickhouse, model):
    expected, _ = run_baseline(client, model, "desk", suite="smoke")
    model.allow_calls(desk=10)
    arguments = ["run", "desk", "--suite", "smoke", *model.arguments, "--run-id", "long"]
    process = enders.start(*arguments, env={"ENDERS_OUTAGE_SECONDS": "1"})
    model.wait_until_blocked("desk")
    clickhouse.kill_server()
    model.allow_calls(desk=5)
    assert "ClickHouse server is unreachable" in enders.wait_for_exit(process, status=3).stderr
    clickhouse.start_server()
    model.allow_calls(desk=math.inf)
    enders("resume", "long")
    assert [row["state_hash"] for row in enders.export_rows("long")] == [
        row["state_hash"] for _, row in expected["episodes"]
    ]
