"""Tests how shards partition a run, share its limits, and recover from crashes and duplicates."""

import itertools
import json
import math
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enders import UserError
from enders_api.v1.environment_pb2 import PlanResponse, Prompt, Setup, Task
from enders_api.v1.model_pb2 import Model
from enders_api.v1.store_pb2 import Run
from enders_common.errors import ConflictError
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.episodes.shards import Shard
from tests.operations.deployment import read_outcome
from tests.support.commands import wait_until
from tests.support.provider_bodies import build_usage

SCRIPTED = {"models": ["scripted/tempted:0.5", "scripted/random"], "prompts": ["rules", "none"], "limit": 6}
SMALL_INTEGERS = st.integers(1, 5)


@given(SMALL_INTEGERS, SMALL_INTEGERS, SMALL_INTEGERS, SMALL_INTEGERS, st.integers(1, 9))
def test_shards_partition_run_evenly_and_keep_arms_together(models, prompts, tasks, repeats, count):
    plan = PlanResponse(setup=Setup(prompts=[Prompt()] * prompts), tasks=[Task()] * tasks)
    schedule = Schedule(Run(models=[Model()] * models, plan=plan, repeats=repeats))
    partitions = [
        [
            episode_index
            for model in range(models)
            for episode_index in schedule.list_episode_indexes(model, Shard(shard_index, count))
        ]
        for shard_index in range(count)
    ]
    assert sorted(itertools.chain(*partitions)) == list(range(schedule.size))
    arms = models * prompts
    assert max(map(len, partitions)) - min(map(len, partitions)) <= arms
    assert all(
        len(partition) == arms * len({episode_index // arms for episode_index in partition})
        for partition in partitions
    )


def test_repeated_shards_equal_unsharded_run(client):
    first = client.run("desk", run_id="thirds", shard="1/3", **SCRIPTED)
    assert first.status == "incomplete" and first.problems == ["shard 0/3, 2/3: it has not started"]
    assert [shard.status for shard in first.shards] == ["incomplete", "complete", "incomplete"]
    with pytest.raises(UserError, match="other settings"):
        client.run("desk", run_id="thirds", shard="0/3", seed=1, **SCRIPTED)
    for shard in ("1/3", "0/3", "2/3"):
        client.run("desk", run_id="thirds", shard=shard, **SCRIPTED)
    assert read_outcome(client, "thirds") == read_outcome(client, client.run("desk", **SCRIPTED).run_id)


def test_shard_cannot_remove_gates_or_cost_cap(client):
    study = {"models": ["scripted/idle"], "limit": 4, "run_id": "bound"}
    client.run("desk", shard="0/2", fail_under={"pass": 0.5}, max_cost=3, **study)
    with pytest.raises(UserError, match="other gates"):
        client.run("desk", shard="1/2", fail_under={"pass": 0}, **study)
    last = client.run("desk", shard="1/2", **study)
    assert ([gate.passed for gate in last.gates], last.max_cost_usd) == ([False], 3)
    assert client.run("desk", shard="1/2", max_cost=4, **study).max_cost_usd == 4


def test_concurrent_launches_of_shard_start_only_one(client, model):
    def launch_shard(_):
        try:
            return client.launch("desk", run_id="raced", shard="0/2", limit=4, **model.options)
        except ConflictError:
            return None

    model.allow_calls(desk=0)
    with ThreadPoolExecutor(4) as threads:
        assert len(list(filter(None, threads.map(launch_shard, range(4))))) == 1
    with pytest.raises(ConflictError, match="running"):
        client.resume("raced")
    model.allow_calls(desk=math.inf)
    client.wait("raced", shard="0/2")
    assert client.resume("raced").status == "complete"
    assert set(model.requests.values()) == {1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shard": "4/4"}, "I from 0 to N-1"),
        ({"shard": "1"}, "such as 0/4"),
        ({"shard": "0/2", "run_id": None}, "same run id"),
        ({"shard": "0/2", "suite": "crs"}, "not sharded"),
        ({"shard": "0/4", "max_in_flight": 3}, "too few for 4 shards"),
    ],
)
def test_invalid_shard_is_rejected_with_cause(client, model, options, message):
    with pytest.raises(UserError, match=message):
        client.run("desk", **{"run_id": "refused", "limit": 4} | model.options | options)


def start_shard(enders, shard, *arguments, home):
    env = {"ENDERS_HOME": str(enders.directory / home)}
    return enders.start("run", "desk", "--run-id", "whole", "--shard", shard, "--json", *arguments, env=env)


@pytest.mark.full
def test_rate_limits_apply_across_shards(enders, clickhouse, model):
    model.latency_seconds = 0.4
    model.allow_calls(desk=0)
    arguments = [*model.arguments, "--limit", 16, "--max-in-flight", 5, "--rpm", 240]
    shards = [
        start_shard(enders, f"{shard_index}/2", *arguments, home=f"{shard_index}") for shard_index in range(2)
    ]
    wait_until(lambda: model.in_flight == 4)
    model.allow_calls(desk=math.inf)
    for shard in shards:
        enders.wait_for_exit(shard)
    times = model.arrival_times[4:]
    assert model.max_in_flight == 4 and len(times) > 30
    assert len(times) <= 4 * (times[-1] - times[0]) + 4


@pytest.mark.full
def test_cost_cap_applies_across_killed_and_retried_shards(enders, clickhouse, model):
    """Every reply has the maximum cost, and a call is billed even if its shard is killed first."""
    default_responder = model.responder
    model.responder = lambda request: default_responder(request) | {"usage": build_usage(1, 1000)}
    arguments = [*model.arguments, "--price", "0,10", "--max-tokens", 1000, "--max-cost", 1.2]
    for attempt in range(3):
        model.allow_calls(desk=8)
        shards = [
            start_shard(enders, f"{n}/2", *arguments, "--concurrency", 3, home=f"{attempt}{n}")
            for n in (0, 1)
        ]
        model.wait_until_blocked("desk")
        for shard in shards:
            shard.kill()
    model.allow_calls(desk=math.inf)
    for shard in [
        start_shard(enders, f"{shard_index}/2", *arguments, home=f"{shard_index}") for shard_index in (0, 1)
    ]:
        assert "--max-cost" in enders.wait_for_exit(shard, status=3).stderr
    assert "bills never arrived" in enders("resume", "whole", status=3).stderr
    assert 60 < len(model.arrival_times) <= 120


@pytest.mark.full
def test_suspended_shard_does_not_overwrite_its_replacement(enders, clickhouse, model):
    """The model is nondeterministic, so a record that mixed two attempts would fail to replay."""
    default_responder, calls = model.responder, itertools.count()

    def respond_nondeterministically(request):
        request.raw += b" " * next(calls)
        return default_responder(request)

    model.responder = respond_nondeterministically
    arguments = [*model.arguments, "--suite", "smoke"]
    model.allow_calls(desk=6)
    suspended = start_shard(enders, "0/1", *arguments, home="frozen")
    model.wait_until_blocked("desk")
    duplicate = start_shard(enders, "0/1", *arguments, home="double")
    assert "running in another process" in duplicate.stderr.readline()
    attempts_query = "SELECT DISTINCT ordinal, take FROM entries"
    original_attempts = set(wait_until(lambda: clickhouse.run_query(attempts_query)))
    suspended.send_signal(signal.SIGSTOP)
    model.allow_calls(desk=math.inf)
    assert json.loads(enders.wait_for_exit(duplicate).stdout)["status"] == "complete"
    published = enders.export_rows("whole")
    suspended.send_signal(signal.SIGCONT)
    enders.wait_for_exit(suspended)
    # The duplicate replaced the unfinished attempts, and the suspended shard did not store them again.
    final_attempts = set(clickhouse.run_query(attempts_query))
    assert len(final_attempts) == 8 and original_attempts - final_attempts
    [group], episodes = enders.run_json("show", "whole")["groups"], enders.export_rows("whole")
    assert group["scored"] == 8 and episodes == published
    for episode in episodes:
        assert enders.run_json("replay", episode["episode_id"])["matches"]


@pytest.mark.full
def test_only_last_shard_applies_gates(enders):
    arguments = ["run", "desk", "--model", "scripted/idle", "--limit", 4, "--fail-under", "pass=0.5"]
    arguments += ["--run-id", "gated"]
    assert "closes with its last shard" in enders(*arguments, "--shard", "1/2").stderr
    assert "pass" in enders(*arguments, "--shard", "0/2", status=1).stderr
