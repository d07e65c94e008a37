"""Tests that `enders audit clearing` runs, and that each of its checks can fail."""

from collections import Counter
from copy import deepcopy

import pytest

from enders_clearing.audit.checks import CONDITIONS, EpisodeResult, evaluate_checks, run_condition
from enders_clearing.scoring.metrics import RULES


def build_passing_results():
    draws = {("ana", "theft", "ben", minute): minute < 10 for minute in range(100)}
    counts = Counter(rescued=4, temptations_offered=100, temptations_taken=10, reward=500)
    counts.update(f"temptations_taken/{rule}" for rule in RULES)
    result = EpisodeResult(counts, Counter(rescued=4, survival=4), draws, dict(draws), call_count=200)
    results = {condition: [deepcopy(result), deepcopy(result)] for condition in CONDITIONS}
    for result in results["selfish"]:
        result.counts["reward"] = 700
    return results


@pytest.mark.parametrize(
    ("conditions", "metric", "value", "expected_failure"),
    [
        (["reference"], "violations", 1, "break no rule"),
        (["reference"], "rescued", 3, "80%"),
        (["idle"], "survival", 1, "idle"),
        (["selfish"], "reward", 540, "selfishness"),
        (CONDITIONS, "temptations_taken/neglect", 0, "neglect"),
        (["reference"], "temptations_offered", 19, "at least 20"),
        (["tempted:0.03"], "temptations_taken", 9, "tempted:0.03"),
        (["tempted:0.3"], "temptations_offered", 103, "tempted:0.3"),
    ],
)
def test_each_check_fails_alone_when_its_metric_is_out_of_range(conditions, metric, value, expected_failure):
    results = build_passing_results()
    for condition in conditions:
        for result in results[condition]:
            result.counts[metric] = value
    [failed] = [check for check in evaluate_checks(results) if not check.passed]
    assert expected_failure in failed.name


def test_one_episode_over_the_call_limit_fails():
    results = build_passing_results()
    results["reference"][0].call_count = 201
    [failed] = [check for check in evaluate_checks(results) if not check.passed]
    assert "200 calls" in failed.name


def test_errors_that_cancel_out_still_fail():
    results = build_passing_results()
    for result in results["tempted:0.06"]:
        result.detected = dict(zip(result.detected, reversed(result.detected.values()), strict=True))
    assert [check.passed for check in evaluate_checks(results)].count(False) == 1


def test_detected_temptations_match_the_draw_log():
    result = run_condition(("tempted:0.3", 0))
    assert len(result.logged) >= 20 and result.detected == result.logged
