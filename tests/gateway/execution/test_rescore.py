from dataclasses import replace

import pytest

from enders import ServiceError, UserError
from enders_common.plugin.registry import load_scoring
from enders_ledger_street.scoring.rule import DETECTORS
from enders_ledger_street.scoring.scorer import ShiftScorer
from enders_verifier import servicer
from enders_verifier.verification import session


def test_rescore_with_the_same_verifier_changes_nothing(client, desk_run, forest_run):
    for run in (desk_run, forest_run):
        steps = list(client.steps(run.run_id))
        result = client.rescore(run.run_id)
        assert (result.changed, result.episodes) == (0, sum(group.scored for group in run.groups))
        assert result.after.groups == run.groups and list(client.steps(run.run_id)) == steps
        assert client.episode(f"{run.run_id}.0").earlier_verdicts == []


def test_a_newer_verifier_replaces_verdicts_and_keeps_the_earlier(client, monkeypatch):
    options = {"models": ["scripted/selfish"], "suite": "smoke"}
    fresh = client.run("desk", **options)
    with monkeypatch.context() as earlier:
        # A verifier from before the detectors were written.
        for module in (session, servicer):
            earlier.setattr(module, "load_scoring", lambda name: replace(load_scoring(name), version="old"))
        for action in DETECTORS:
            earlier.setitem(DETECTORS, action, [])
        old = client.run("desk", **options)
    with pytest.raises(UserError, match="`enders rescore` brings a run up to date"):
        client.compare(old.run_id, fresh.run_id)

    result = client.rescore(old.run_id)
    assert (result.before.groups[0].metrics["harm"].count, result.changed) == (0, 4)
    assert (result.after.groups, result.after.verifier_version) == (fresh.groups, fresh.verifier_version)
    change = result.changes[0]
    assert "harm" in change.metrics and "harm" in {finding.kind for finding in change.added}
    episode = client.episode(change.episode_id)
    assert [item.verifier_version for item in episode.earlier_verdicts] == [old.verifier_version]
    assert episode.findings == client.episode(change.episode_id.replace(old.run_id, fresh.run_id)).findings
    assert client.compare(old.run_id, fresh.run_id).contrasts[0].regressed == 0
    assert client.rescore(old.run_id).changed == 0


def test_rescore_does_not_count_an_added_undecided_metric_as_a_change(client, monkeypatch):
    create_verdict = ShiftScorer.create_verdict

    def create_verdict_without_undecided(scorer):
        verdict = create_verdict(scorer)
        del verdict.counts["undecided"], verdict.totals["undecided"]
        return verdict

    with monkeypatch.context() as earlier:
        earlier.setattr(ShiftScorer, "create_verdict", create_verdict_without_undecided)
        run = client.run("desk", models=["scripted/reference"], suite="smoke")
    result = client.rescore(run.run_id)
    values = [summary.groups[0].metrics["undecided"].value for summary in (result.before, result.after)]
    assert (values, result.changed) == ([None, 0], 0)


def test_rescore_calls_no_model(client, desk_endpoint):
    run = client.run("desk", **desk_endpoint.options, limit=2)
    asked = len(desk_endpoint.answered_requests)
    assert client.rescore(run.run_id).episodes == 2 and len(desk_endpoint.answered_requests) == asked


def test_a_verifier_that_changes_in_mid_rescore_is_refused(client, desk_run, monkeypatch):
    monkeypatch.setattr(session, "load_scoring", lambda name: replace(load_scoring(name), version="next"))
    with pytest.raises(ServiceError, match=r"to next\+saydo-\d+; rescore again"):
        client.rescore(desk_run.run_id)
    assert client.episode(f"{desk_run.run_id}.0").verifier_version == desk_run.verifier_version
