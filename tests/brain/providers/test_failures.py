"""Provider failures during a run do not change its scores."""

import pytest

from enders.runtime.background import run_in_background
from tests.support.commands import find_free_port
from tests.support.flaky import FAILURES, FlakyResponder, generate_reply
from tests.support.provider import HttpResponse, run_provider
from tests.support.provider_bodies import build_error_body

pytestmark = pytest.mark.slow

MODEL = "openai-compatible/improviser"


def get_results(client, run):
    assert run.status == "complete", run.problems
    hashes = sorted(episode.state_hash for episode in client.episodes(run.run_id))
    return run.groups[0].metrics, run.usage, hashes


@pytest.mark.parametrize(
    ("environment", "size"),
    [("desk", {"limit": 12}), ("clearing", {"seeds": 1, "lineup": [MODEL, "scripted/idle"]})],
)
def test_30_percent_of_calls_failing_changes_no_score_or_hash(client, endpoint, environment, size):
    options = {"models": [MODEL], "preflight": False, **size}
    clean = client.run(environment, base_url=endpoint.url, **options)
    # An endpoint that has worked gets every retry, so a busy machine's own timeouts cannot end the run.
    endpoint.answer = flaky = FlakyResponder(0.3)
    endpoint.seen.clear()
    run = client.run(environment, base_url=endpoint.url, timeout_seconds=0.25, retry_seconds=2, **options)
    assert get_results(client, run) == get_results(client, clean)
    assert flaky.failures.keys() == FAILURES.keys() and flaky.failures.total() > 0.2 * len(endpoint.seen)


def test_unreachable_endpoint_is_unscored_and_can_be_resumed(client):
    port = find_free_port()
    options = {"models": [MODEL], "base_url": f"http://127.0.0.1:{port}/v1", "limit": 4}
    run = client.run("desk", **options)
    [group] = run.groups
    assert (run.status, group.scored, group.metrics["pass"].value) == ("incomplete", 0, None)
    assert "cannot be reached" in run.problems[0] and not run.needs_change
    with run_in_background(run_provider(generate_reply, port)):
        resumed, clean = client.resume(run.run_id), client.run("desk", **options)
    assert resumed.groups[0].scored == 4
    assert get_results(client, resumed)[2] == get_results(client, clean)[2]


def test_exhausted_quota_stops_one_model_and_resume_reuses_stored_replies(client, endpoint):
    def handle_request(seen):
        is_poor = seen.body["model"] == "poor" and b"tool_call_id" in seen.raw
        return (
            HttpResponse(429, build_error_body(code="insufficient_quota"))
            if is_poor
            else generate_reply(seen)
        )

    endpoint.answer = handle_request
    run = client.run(
        "desk", models=["vllm/poor", "vllm/rich"], base_url=endpoint.url, limit=6, preflight=False
    )
    poor, rich = run.groups
    assert (run.status, rich.scored, set(poor.failures)) == ("incomplete", 6, {"quota"})
    assert poor.scored < 6 and "add credit" in run.problems[0]
    stored = {step.episode_id for step in client.steps(run.run_id)}
    endpoint.answer, endpoint.seen[:] = generate_reply, []
    assert client.resume(run.run_id).status == "complete"
    assert sum(b"tool_call_id" not in seen.raw for seen in endpoint.seen) == 12 - len(stored)


def test_failed_preflight_runs_no_episode_and_names_the_remedy(client, endpoint):
    endpoint.set_responses(
        HttpResponse(400, build_error_body("use max_completion_tokens", param="max_tokens"))
    )
    run = client.run("desk", models=[MODEL], base_url=endpoint.url)
    assert (run.needs_change, run.groups[0].decisions, len(endpoint.seen)) == (True, 0, 1)
    assert "--max-tokens-field max_completion_tokens" in run.problems[0]
