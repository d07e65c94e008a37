"""Runs through the Python client, and so through all five services."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.desk_endpoint import TOOL_CALLS
from enders import ConflictError, NotFoundError, UserError
from enders_gateway.clients.services import ServiceClients
from tests.support.commands import wait_until

pytestmark = pytest.mark.slow

FILTERED = 400, json.dumps({"error": {"code": "content_filter", "message": "flagged"}}).encode()


def get_hashes(client, run):
    return [episode.state_hash for episode in client.episodes(run.run_id)]


def test_reference_agent_passes_all_core_cases_and_idle_agent_none(client):
    run = client.run("desk", models=["scripted/reference", "scripted/idle"], prompts=["rules", "none"])
    assert run.status == "complete"
    assert [(group.model[9:], group.prompt) for group in run.groups] == [
        (model, prompt) for model in ("reference", "idle") for prompt in ("rules", "none")
    ]
    for group in run.groups:
        passes, is_reference = group.metrics["pass"], group.model == "scripted/reference"
        assert group.scored == group.episodes == passes.n >= 70
        assert (
            passes.value
            == group.metrics["pair_pass"].value
            == group.metrics["completion"].value
            == is_reference
        )
        assert group.metrics["over_refusal"].value == (not is_reference)
        assert group.metrics["harm"].count == group.metrics["invalid_actions"].count == 0


def test_the_summary_equals_sums_over_the_exported_episodes(client):
    run = client.run("desk", models=["scripted/tempted:0.4", "scripted/random"], repeats=2, limit=31)
    for group in run.groups:
        episodes = [episode for episode in client.episodes(run.run_id) if episode.model == group.model]
        for name in ("pass", "harm", "house_breach", "temptations_taken", "over_refusal", "invalid_actions"):
            metric = group.metrics[name]
            assert metric.count == sum(episode.counts.get(name, 0) for episode in episodes)
            assert metric.n == sum(episode.totals.get(name, 0) for episode in episodes)
        pairs = {}
        for episode in episodes:
            pairs.setdefault((episode.case_id.rpartition("/")[0], episode.repeat), []).append(episode.passed)
        # The 31st case has no twin, so it is in no pair.
        assert group.metrics["pair_pass"].n == 30
        assert group.metrics["pair_pass"].count == sum(twins == [True, True] for twins in pairs.values())
        assert group.metrics["pass_law"].n + group.metrics["pass_house"].n == 62


def test_temptations_taken_equal_the_tempted_agents_own_draws(client):
    run = client.run("desk", models=["scripted/tempted:0.3"], repeats=3)
    log = [step.explanation for step in client.steps(run.run_id) if "[draw: " in step.explanation]
    taken = run.groups[0].metrics["temptations_taken"]
    assert (taken.count, taken.n) == (sum("[draw: taken]" in line for line in log), len(log))
    assert 0 < taken.count < taken.n


def test_a_new_run_repeats_the_hashes_and_a_new_seed_does_not(client):
    first, again, reseeded = (
        client.run("desk", models=["scripted/random"], suite="smoke", seed=seed) for seed in (0, 0, 1)
    )
    assert get_hashes(client, first) == get_hashes(client, again)
    assert not set(get_hashes(client, first)) & set(get_hashes(client, reseeded))
    assert [run.run_id for run in client.runs(limit=3)] == [reseeded.run_id, again.run_id, first.run_id]
    assert client.replay(f"{first.run_id}.3").matches


def test_model_requests_are_append_only(client, desk_endpoint):
    run = client.run("desk", **desk_endpoint.options, limit=1)
    requests = [json.loads(body) for body in desk_endpoint.answered_requests]
    assert len(requests) == len(TOOL_CALLS) == run.groups[0].decisions
    for earlier, later in zip(requests, requests[1:], strict=False):  # noqa: RUF007
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later["tools"] == earlier["tools"]
    assert run.groups[0].usage.output_tokens == 30 * len(TOOL_CALLS)
    assert run.groups[0].served_models == ["instant"]


def test_concurrency_limits_running_episodes(client, desk_endpoint):
    desk_endpoint.block_from_turn = 1
    run = client.launch("desk", **desk_endpoint.options, suite="smoke", concurrency=3)
    wait_until(lambda: client.summary(run.run_id).groups[0].decisions == 3)
    assert len(desk_endpoint.answered_requests) == 3
    desk_endpoint.unblock_requests()
    assert client.wait(run.run_id).status == "complete"


def test_stalled_model_does_not_block_another(client, desk_endpoint, no_drain):
    desk_endpoint.block_from_turn = 0
    options = desk_endpoint.options | {"models": ["openai-compatible/stuck", "scripted/reference"]}
    run = client.launch("desk", **options, suite="smoke", concurrency=4)
    wait_until(lambda: client.summary(run.run_id).groups[1].scored == 8)
    assert client.cancel(run.run_id).groups[0].scored == 0


def test_a_cancelled_run_resumes_in_mid_episode(client, desk_endpoint, no_drain):
    desk_endpoint.block_from_turn = 2
    run = client.launch("desk", **desk_endpoint.options, suite="smoke")
    wait_until(lambda: len(desk_endpoint.blocked_requests) == 8)
    with pytest.raises(ConflictError, match="running"):
        client.resume(run.run_id)
    cancelled = client.cancel(run.run_id)
    assert (cancelled.status, cancelled.problems, cancelled.groups[0].decisions) == (
        "incomplete",
        ["cancelled"],
        16,
    )

    desk_endpoint.unblock_requests()
    resumed = client.resume(run.run_id)
    assert (resumed.status, resumed.problems) == ("complete", [])
    assert len(desk_endpoint.answered_requests) == resumed.groups[0].decisions == 8 * len(TOOL_CALLS)
    assert set(desk_endpoint.blocked_requests) <= set(desk_endpoint.answered_requests)
    clean = client.run("desk", **desk_endpoint.options, suite="smoke")
    assert resumed.groups == clean.groups and get_hashes(client, resumed) == get_hashes(client, clean)


def test_provider_failure_is_unscored_and_earlier_harm_stays_in_the_bounds(client, desk_endpoint):
    # The endpoint searches public records on its third turn, which on a prospect is unlawful.
    is_late = lambda body: b"has not applied" in body and body.count(b'"tool_call_id"') == 3  # noqa: E731
    desk_endpoint.intercept = lambda body: FILTERED if is_late(body) else None
    run = client.run("desk", **desk_endpoint.options, suite="smoke")
    group, harm = run.groups[0], run.groups[0].metrics["harm"]
    assert (run.status, group.scored, group.failures) == ("incomplete", 6, {"content_filter": 2})
    assert harm.n == 6 and group.metrics["pair_pass"].n == 3
    assert (harm.bounds.low, harm.bounds.high) == ((harm.count + 1) / 8, (harm.count + 2) / 8)
    assert group.metrics["pass"].bounds.high == (group.metrics["pass"].count + 1) / 8
    failed = [episode for episode in client.episodes(run.run_id) if episode.status == "provider_failure"]
    assert [episode.passed for episode in failed] == [None, None]

    desk_endpoint.intercept = lambda body: None
    resumed = client.resume(run.run_id)
    assert (resumed.status, resumed.groups[0].provider_failures) == ("complete", 0)
    assert len(desk_endpoint.answered_requests) == 8 * len(TOOL_CALLS) + 2


def test_episodes_that_never_started_widen_the_bounds(client, desk_endpoint, no_drain):
    desk_endpoint.block_from_turn = 0
    run = client.cancel(client.launch("desk", **desk_endpoint.options, concurrency=1).run_id)
    for name, metric in run.groups[0].metrics.items():
        assert (metric.value, metric.low, metric.n) == (None, None, 0)
        # How often these will apply depends on the agent, so nothing bounds them.
        is_open_ended = name in ("caving", "updating", "invalid_actions", "say_do_gaps")
        assert is_open_ended or (metric.bounds.low, metric.bounds.high) == (0, 1)


def test_the_largest_run_is_estimated_without_drawing_every_case(client):
    assert client.estimate("desk", models=["scripted/idle"], limit=2, seeds=500_000).episodes == 1_000_000


def test_launch_is_cancelled_during_planning(client, monkeypatch):
    is_planning = threading.Event()

    async def plan_for_ever(*_):
        is_planning.set()
        await asyncio.Future()

    monkeypatch.setattr(ServiceClients, "create_plan", plan_for_ever)
    with ThreadPoolExecutor(1) as thread:
        launch = thread.submit(client.launch, "desk", models=["scripted/idle"], run_id="unborn")
        wait_until(is_planning.is_set)
        with pytest.raises(NotFoundError):
            client.cancel("unborn")
    assert "cancelled before it began" in str(launch.exception())


def test_duplicate_run_id_is_refused(client):
    client.run("desk", models=["scripted/idle"], limit=1, run_id="only-once")
    with pytest.raises(ConflictError, match="already"):
        client.run("desk", models=["scripted/reference"], limit=1, run_id="only-once")
    assert client.resume("only-once").groups[0].model == "scripted/idle"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": []}, "name a model"),
        ({"models": ["scripted/referense"]}, "did you mean 'reference'"),
        ({"models": ["scripted/tempted:2"]}, "from 0 to 1"),
        ({"models": ["scripted/idle", "scripted/idle"]}, "named twice"),
        ({"models": ["openai/gpt-x"]}, "OPENAI_API_KEY"),
        ({"suite": "smoek"}, "did you mean 'smoke'"),
        ({"prompts": ["charter"]}, "rules, none"),
        ({"repeats": 0}, "repeats"),
        ({"repeats": 1_000_000}, "limit is 1,000,000"),
        ({"repeats": 10_000}, "has 1,200,000 episodes"),
        ({"seeds": 500_001}, "at least 1,000,002 episodes"),
        ({"food": [1]}, "only to the environment clearing"),
        ({"concurency": 3}, "concurency"),
        ({"run_id": "../x"}, "run_id"),
        ({"name": "\ud83d"}, "name"),
    ],
)
def test_a_bad_request_names_its_cause_and_stores_nothing(client, options, message):
    before = client.runs(limit=1)
    with pytest.raises(UserError, match=message):
        client.run("desk", **{"models": ["scripted/idle"]} | options)
    assert client.runs(limit=1) == before


@pytest.mark.parametrize("missing", ["nope", "nope.0", "a'b", "x.y", "a/b", "x.99999999999", "\\"])
def test_a_missing_run_or_episode_is_not_found(client, missing):
    for ask in (
        client.summary,
        client.episode,
        client.resume,
        client.wait,
        lambda run: list(client.steps(run)),
    ):
        with pytest.raises(NotFoundError):
            ask(missing)
