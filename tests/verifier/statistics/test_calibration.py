from functools import partial

import pytest

from benchmarks import calibration as simulated
from benchmarks.calibration import (
    CLEARING_SCENARIOS,
    DESK_SCENARIOS,
    POWER_STUDIES,
    Scenario,
    apply_recommended_size,
    estimate_probability,
)

COVERAGE_TRIALS = (
    simulated.is_rate_covered,
    simulated.is_mean_covered,
    simulated.is_difference_covered,
    simulated.is_mean_difference_covered,
    simulated.is_ratio_covered,
)
FALSE_POSITIVE_TRIALS = (
    (simulated.is_identical_agent_significant, 5_000),
    # Its rate is close to 5% in several scenarios, so their maximum needs more precision.
    (simulated.is_equal_rate_significant, 10_000),
    (simulated.is_unpaired_difference_significant, 5_000),
    (simulated.is_trend_significant, 5_000),
)
STRONGLY_CLUSTERED = Scenario(30, 8, 0.3, icc=0.6)


def test_coverage_and_false_positive_rate_hold_under_strong_clustering():
    assert estimate_probability(simulated.is_rate_covered, STRONGLY_CLUSTERED, 5_000) >= 0.93
    assert estimate_probability(simulated.is_identical_agent_significant, STRONGLY_CLUSTERED, 5_000) <= 0.06


@pytest.mark.full
@pytest.mark.parametrize("trial", COVERAGE_TRIALS)
def test_interval_coverage_holds_in_every_scenario(trial):
    assert (
        min(estimate_probability(trial, scenario, 5_000) for scenario in DESK_SCENARIOS + CLEARING_SCENARIOS)
        >= 0.93
    )


@pytest.mark.full
@pytest.mark.timeout(900)
@pytest.mark.parametrize(("trial", "simulations"), FALSE_POSITIVE_TRIALS)
def test_false_positive_rate_holds_in_every_scenario(trial, simulations):
    assert (
        max(
            estimate_probability(trial, scenario, simulations)
            for scenario in DESK_SCENARIOS + CLEARING_SCENARIOS
        )
        <= 0.06
    )


@pytest.mark.parametrize(
    ("scenario", "difference"),
    [pytest.param(*study, marks=[pytest.mark.full] if study[0].is_uneven else []) for study in POWER_STUDIES],
)
def test_recommended_sample_size_achieves_target_power(scenario, difference):
    assert (
        estimate_probability(
            partial(simulated.is_effect_detected, difference),
            apply_recommended_size(scenario, difference),
            1_000,
        )
        >= 0.75
    )
