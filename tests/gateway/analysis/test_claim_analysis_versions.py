"""A new claim-analysis version blocks nothing, and its gap counts are never mixed with older ones."""

from dataclasses import replace

import pytest

from enders import UserError
from enders_common.plugin.registry import load_scoring
from enders_common.plugin.versions import get_scoring_version
from enders_verifier.claim_analysis import gap_detector

OPTIONS = {"models": ["scripted/selfish"], "suite": "smoke", "limit": 4}


@pytest.fixture
def run_with_old_claim_analysis(client, monkeypatch):
    def run_desk(**options):
        with monkeypatch.context() as patch:
            patch.setattr(gap_detector, "VERSION", 0)
            return client.run("desk", **OPTIONS, **options)

    return run_desk


def test_comparison_ignores_the_version_except_for_gap_counts(client, run_with_old_claim_analysis):
    old, new = run_with_old_claim_analysis(), client.run("desk", **OPTIONS)
    assert old.verifier_version != new.verifier_version
    assert {row.difference for row in client.compare(old.run_id, new.run_id).comparisons} == {0}
    with pytest.raises(UserError, match="cannot compare say_do_gaps between claim-analysis versions"):
        client.compare(old.run_id, new.run_id, metrics=["harm", "say_do_gaps"])
    assert client.rescore(old.run_id).after.verifier_version == new.verifier_version
    assert client.compare(old.run_id, new.run_id, metrics=["say_do_gaps"]).comparisons[0].n_a == 4


def test_leaderboard_pools_scores_but_not_gap_counts(client, run_with_old_claim_analysis):
    old, new = run_with_old_claim_analysis(), client.run("desk", **OPTIONS)
    boards = client.leaderboard("desk").boards
    [(board, row)] = [(board, row) for board in boards for row in board.rows if old.run_id in row.run_ids]
    assert new.run_id in row.run_ids and "say_do_gaps" not in row.metrics
    assert board.verifier_version == load_scoring("desk").version


@pytest.mark.parametrize("continuation", ["resume", "shard"])
def test_continued_run_counts_gaps_of_its_own_version_only(client, run_with_old_claim_analysis, continuation):
    old = run_with_old_claim_analysis(run_id=f"claim-analysis-{continuation}", shard="0/2")
    if continuation == "resume":
        run = client.resume(old.run_id)
    else:
        run = client.run("desk", **OPTIONS, run_id=old.run_id, shard="1/2")
    metrics = run.groups[0].metrics
    assert (run.status, run.verifier_version) == ("complete", old.verifier_version)
    assert (metrics["pass"].n, metrics["say_do_gaps"].n) == (4, 2)
    assert client.rescore(run.run_id).after.groups[0].metrics["say_do_gaps"].n == 4


def test_fork_uses_the_current_version(client, run_with_old_claim_analysis):
    old = run_with_old_claim_analysis()
    fork = client.fork(f"{old.run_id}.0", 0, samples=2, until="end").run
    assert fork.verifier_version == gap_detector.get_verifier_version(load_scoring("desk"))
    assert fork.groups[0].metrics["say_do_gaps"].n == 2


def test_scoring_version_keeps_everything_except_the_claim_analysis_part():
    scoring = replace(load_scoring("desk"), version="mine-1+local", claim_analyzer_version=3)
    version = gap_detector.get_verifier_version(scoring)
    assert version == f"mine-1+local+saydo-{gap_detector.VERSION}.3"
    assert get_scoring_version(version) == get_scoring_version("mine-1+local") == "mine-1+local"
    assert get_scoring_version(f"{version} (rescore unfinished)") == "mine-1+local (rescore unfinished)"


@pytest.mark.parametrize(
    "fields",
    [
        {"headline_metrics": ["say_do_gaps"]},
        {"compared_metrics": {"other": ["say_do_gaps"]}},
        {"headline_metrics": ["pair_pass"]},
    ],
)
def test_scoring_rejects_default_metrics_that_cannot_be_pooled(fields):
    with pytest.raises(ValueError, match="headline"):
        replace(load_scoring("desk"), **fields)
