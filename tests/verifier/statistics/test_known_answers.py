from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

from enders_api.v1.statistics_pb2 import Sample
from enders_api.v1.verifier_pb2 import AnalyzeTrendsRequest, PlanSampleSizeRequest
from enders_common.plugin.scoring import Metric
from enders_verifier.statistics.differences import apply_holm_correction
from enders_verifier.statistics.estimates import estimate_scorecard
from enders_verifier.statistics.intervals import compute_rate_interval
from enders_verifier.statistics.power import plan_sample_size
from enders_verifier.statistics.sign_flip_test import compute_sign_flip_p_value
from enders_verifier.statistics.trends import analyze_trends
from tests.verifier.statistics.samples import build_sample, compare_metric

PASS = Metric("pass", higher_is_better=True)


def test_pass_k_matches_published_tau_bench_airline_results():
    tasks = [(passes, 4) for passes, size in enumerate((14, 12, 10, 4, 10)) for _ in range(size)]
    sample = build_sample(*tasks)
    sample.repeats = 4
    for passes, size in Counter(passes for passes, _ in tasks).items():
        sample.records.add(cluster=str(passes), passed=passes, scored=4, tasks=size)
    values = {metric.name: round(metric.value, 3) for metric in estimate_scorecard([PASS], sample).metrics}
    assert values == {"pass": 0.42, "pass^1": 0.42, "pass^2": 0.273, "pass^3": 0.22, "pass^4": 0.2}


@pytest.mark.parametrize(("only_a", "only_b", "p"), [(70, 59, 0.378688), (10, 30, 0.002221)])
def test_binary_pairs_use_exact_mcnemar_test(only_a, only_b, p):
    a, b = ([(first, 1)] * only_a + [(1 - first, 1)] * only_b + [(1, 1)] * 9 for first in (1, 0))
    [difference] = compare_metric(build_sample(*a), build_sample(*b)).differences
    assert (difference.test, round(difference.p, 6)) == ("exact McNemar", p)
    assert difference.difference == pytest.approx((only_b - only_a) / len(a))


@pytest.mark.parametrize(("count", "size"), [(0, 1), (0, 12), (12, 12), (3, 10), (42, 70)])
def test_single_observation_clusters_give_wilson_interval(count, size):
    wilson = stats.binomtest(count, size).proportion_ci(method="wilson")
    assert compute_rate_interval([(index < count, 1) for index in range(size)]) == pytest.approx(
        tuple(wilson)
    )


def test_perfect_score_interval_is_independent_of_repeats():
    assert compute_rate_interval([(1000, 1000)] * 12) == pytest.approx(compute_rate_interval([(1, 1)] * 12))


@pytest.mark.parametrize(("a", "b"), [(42, 40), (10, 25), (0, 6)])
def test_unmatched_episodes_use_fisher_exact_test(a, b):
    arms = (
        build_sample(*((index < count, 1) for index in range(70)), prefix=name)
        for name, count in (("a", a), ("b", b))
    )
    [difference] = compare_metric(*arms, matched=False).differences
    assert difference.test.startswith("permutation of whole episodes")
    assert difference.p == pytest.approx(stats.fisher_exact([[a, 70 - a], [b, 70 - b]]).pvalue)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("unit", [1, 0.5])
def test_sign_flip_p_value_matches_exhaustive_enumeration(seed, unit):
    counts = np.random.default_rng(seed).integers(0, 9, (9, 2)) * unit
    differences = np.diff(counts)[:, 0]
    is_extreme = [abs(differences @ signs) >= abs(differences.sum()) for signs in product((1, -1), repeat=9)]
    assert compute_sign_flip_p_value(counts.astype(float), np.full((9, 2), 8.0)) == pytest.approx(
        np.mean(is_extreme)
    )


def test_holm_correction_is_step_down_and_monotonic():
    assert apply_holm_correction([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.9]
    )


def test_repeated_failures_in_one_cluster_are_not_significant():
    [difference] = compare_metric(
        build_sample(*[(100, 100)] * 12), build_sample((0, 100), *[(100, 100)] * 11)
    ).differences
    assert (difference.test, difference.p, difference.outcome) == (
        "sign flips of whole families",
        1,
        "undetected",
    )
    assert "more episodes would detect 5 points" in difference.sentence


@pytest.mark.parametrize(
    ("played", "available", "advice"),
    [
        (12, 0, "about 1,192 more episodes would detect 5 points, played on 149 more families"),
        (
            12,
            60,
            "about 376 more episodes would detect 13 points, played on 47 more families; `enders power`",
        ),
        (60, 60, "one of 13 points would probably have been seen; `enders power`"),
        (4, 4, "detecting even 50 points needs more families than are available"),
    ],
)
def test_sample_size_advice_is_limited_to_available_clusters(played, available, advice):
    arm = build_sample(*[(4, 4)] * played)
    [difference] = compare_metric(arm, arm, available=available).differences
    assert difference.sentence.startswith(f"no detectable difference; {advice}")


def test_comparison_warns_about_too_few_clusters():
    result = compare_metric(build_sample(*[(8, 8)] * 5), build_sample(*[(0, 8)] * 5))
    assert result.differences[0].p == 2 / 2**5
    assert result.warnings == ["too few families (5) to show any difference, however large; play more"]


def test_comparison_warns_about_unequal_denominators():
    a, b = (build_sample(*[(1, total)] * 8, metric="temptations_taken", scored=1) for total in (10, 20))
    [warning] = compare_metric(a, b, metric="temptations_taken", environment="clearing").warnings
    assert "different numbers of temptations (80 in 8 episodes, and 160 in 8)" in warning


def test_rate_that_rises_with_level_has_significant_trend():
    cells = [
        cell
        for level in range(3)
        for cell in build_sample(*[(level, 2)] * 8, metric="harm", level=level).cells
    ]
    request = AnalyzeTrendsRequest(
        environment="desk", samples=[Sample(cells=cells)], levels=range(3), metrics=["harm"]
    )
    [trend] = analyze_trends(request).trends
    assert (trend.slope, trend.p) == pytest.approx((0.5, 2 / 2**8))
    assert trend.sentence.startswith("harm rises by 50.0 points with each higher level")


def test_power_analysis_ignores_second_pilot_arm_without_observations():
    arm = build_sample(*[(index % 5, 4) for index in range(20)], metric="harm")
    assumptions = {"difference": 0.1, "per_cluster": 4, "power": 0.8, "alpha": 0.05}
    one_arm, two_arms = (
        plan_sample_size(PlanSampleSizeRequest(environment="desk", assumptions=assumptions, pilot=pilot))
        for pilot in ([arm], [arm, Sample()])
    )
    assert two_arms == one_arm and one_arm.assumptions.baseline == 0.5
