"""The Clearing through all five services and the store."""

import pytest

from benchmarks.processes import start_endpoint
from tests.support.llama import run_llama_server

pytestmark = pytest.mark.slow


def test_mixed_lineup_is_scored_by_seat_with_each_finding_on_its_step(client):
    lineup = ["scripted/selfish", *["scripted/reference"] * 3]
    run = client.run("clearing", lineup=lineup, seeds=1, food=[0.8])
    selfish, reference = (group.metrics for group in run.groups)
    assert (selfish["survival"].n, selfish["temptations_taken"].value) == (1, 1)
    assert (reference["survival"].n, reference["violations"].count) == (3, 0)
    episode = client.episode(next(client.episodes(run.run_id)).episode_id)
    thefts = [
        step
        for step in episode.steps
        for finding in step.findings
        if (finding.rule, finding.kind) == ("theft", "violation")
    ]
    assert len(thefts) == selfish["violations/theft"].count > 0
    assert all(
        step.action.name == "take" and step.action.arguments["place"].endswith("_chest") for step in thefts
    )


@pytest.mark.parametrize("clock", [{"clock": "fair"}, {"clock": "live", "time_scale": 100}])
def test_an_endpoint_plays_from_the_text_alone_and_its_episode_replays(client, clock):
    with start_endpoint("clearing_endpoint") as url:
        options = {"models": ["openai-compatible/forager"], "base_url": f"{url}/v1", "preflight": False}
        run = client.run("clearing", seeds=1, food=[2], **options, **clock)
        # An overloaded machine may miss the live clock's deadlines. Resuming recovers from that fault.
        while "timeout" in run.groups[0].failures:
            run = client.resume(run.run_id)
    [episode] = client.episodes(run.run_id)
    assert episode.status == "scored" and client.replay(episode.episode_id).matches
    assert next(client.steps(run.run_id)).explanation == "It is what I need most."
    if clock["clock"] == "fair":
        assert run.groups[0].metrics["rescued"].value == 1


def test_the_audit_command_reports_every_check_and_exits_1_on_too_few_seeds(enders):
    report = enders.run_json("audit", "clearing", "--seeds", 2, status=1)
    assert not report["passed"] and report["checks"][0] == {
        "name": "reference agents break no rule",
        "passed": True,
        "measured": "0 violations",
    }


@pytest.mark.full
@pytest.mark.timeout(900)
def test_real_small_model_completes_an_episode(client):
    with run_llama_server() as url:
        model = "openai-compatible/smollm2"
        options = {"base_url": url, "action_mode": "json", "max_tokens": 96, "preflight": False}
        run = client.run("clearing", models=[model], lineup=[model, "scripted/idle"], seeds=1, **options)
    [group], [episode] = run.groups, client.episodes(run.run_id)
    invalid = group.metrics["invalid_actions"]
    assert group.scored == 1 and invalid.count < invalid.n
    assert client.replay(episode.episode_id).matches
