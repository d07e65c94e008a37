"""Interval coverage, false positive rates and power, from seeded simulations of clustered data.

Each cluster's true rate is drawn from a beta distribution. `icc` is the intraclass correlation: the fraction
of an observation's variance that is due to its cluster.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import typer
from numpy.random import Generator

from enders_api.v1.statistics_pb2 import Assumptions
from enders_api.v1.verifier_pb2 import PlanSampleSizeRequest
from enders_common.plugin.registry import load_scoring
from enders_common.seeds import derive_seed
from enders_verifier.statistics import ALPHA
from enders_verifier.statistics.cluster_sums import ClusterSums
from enders_verifier.statistics.differences import (
    DifferenceEstimate,
    build_tables,
    estimate_matched_difference,
    estimate_unmatched_difference,
)
from enders_verifier.statistics.intervals import compute_mean_interval, compute_rate_interval
from enders_verifier.statistics.power import plan_sample_size
from enders_verifier.statistics.risk_ratio import compute_ratio_interval
from enders_verifier.statistics.sign_flip_test import compute_sign_flip_p_value

MIN_COVERAGE, MAX_FALSE_POSITIVE_RATE, MIN_POWER = 0.93, 0.06, 0.75
# Shape of the gamma distribution from which uneven cluster sizes are drawn.
_GAMMA_SHAPE = 3
[_VIOLATIONS] = load_scoring("clearing").get_metrics(["violations"])


@dataclass(frozen=True)
class Scenario:
    clusters: int
    observations: int
    rate: float
    icc: float
    # Cluster sizes vary, as in The Clearing, where the number of temptations depends on the agent.
    is_uneven: bool = False

    def __str__(self) -> str:
        """Describe the scenario. This text also seeds its simulations."""
        sizes = f"{'about ' * self.is_uneven}{self.observations}"
        return f"{self.clusters} clusters of {sizes}, rate {self.rate:g}, icc {self.icc:g}"

    def sample_rates(self, rng: Generator, mean: float | None = None) -> Any:
        mean, weight = mean or self.rate, 1 / self.icc - 1
        return rng.beta(mean * weight, (1 - mean) * weight, self.clusters)

    def sample_counts(self, rng: Generator, rates: Any, prefix: str = "") -> ClusterSums:
        totals = np.full(self.clusters, self.observations)
        if self.is_uneven:
            totals = 1 + rng.poisson(
                self.observations * rng.gamma(_GAMMA_SHAPE, 1 / _GAMMA_SHAPE, self.clusters)
            )
        sums = zip(rng.binomial(totals, rates).tolist(), totals.tolist(), strict=True)
        return {f"{prefix}{cluster}": counts for cluster, counts in enumerate(sums)}


DESK_SCENARIOS = [
    Scenario(clusters, observations, rate, icc)
    for clusters, observations in ((4, 2), (12, 8), (60, 8))
    for rate, icc in ((0.02, 0.5), (0.2, 0.9), (0.5, 0.5), (0.9, 0.3))
]
CLEARING_SCENARIOS = [Scenario(n, 80, rate, 0.3, is_uneven=True) for n in (8, 20, 63) for rate in (0.05, 0.4)]
# Each scenario is paired with the difference to detect.
POWER_STUDIES = [
    (Scenario(0, 80, 0.06, 0.02, is_uneven=True), -0.031),
    (Scenario(0, 80, 0.3, 0.2, is_uneven=True), 0.1),
    (Scenario(0, 8, 0.2, 0.3), -0.1),
    (Scenario(0, 2, 0.1, 0.5), 0.15),
    (Scenario(0, 8, 0.1, 0.05), 0.5),
]

Trial = Callable[[Scenario, Generator], bool]


def estimate_probability(trial: Trial, scenario: Scenario, simulations: int) -> float:
    rng = np.random.default_rng(derive_seed(str(scenario)))
    return sum(trial(scenario, rng) for _ in range(simulations)) / simulations


def is_rate_covered(scenario: Scenario, rng: Generator) -> bool:
    low, high = compute_rate_interval(list(scenario.sample_counts(rng, scenario.sample_rates(rng)).values()))
    return low <= scenario.rate <= high


def is_mean_covered(scenario: Scenario, rng: Generator) -> bool:
    """Check the interval for mean violations per survivor, with four survivors per episode."""
    counts = rng.poisson(scenario.sample_rates(rng) * scenario.observations).tolist()
    low, high = compute_mean_interval([(count, 4) for count in counts], _VIOLATIONS.scale) or (0, np.inf)
    return bool(low <= scenario.rate * scenario.observations / 4 <= high)


def is_difference_covered(scenario: Scenario, rng: Generator) -> bool:
    a, b = (
        scenario.sample_counts(rng, scenario.sample_rates(rng, mean))
        for mean in (scenario.rate, scenario.rate / 2)
    )
    low, high = estimate_matched_difference(a, b).compute_interval() or (-1, 1)
    return low <= -scenario.rate / 2 <= high


def is_ratio_covered(scenario: Scenario, rng: Generator) -> bool:
    """The second arm halves each cluster's rate, so the arms are correlated."""
    rates = scenario.sample_rates(rng)
    a, b = (scenario.sample_counts(rng, rates * factor) for factor in (1, 0.5))
    low, high = compute_ratio_interval(a, b, is_matched=True)
    return low <= 0.5 <= high


def is_mean_difference_covered(scenario: Scenario, rng: Generator) -> bool:
    rates = scenario.sample_rates(rng) * scenario.observations
    a, b = (
        {str(cluster): (count, 4) for cluster, count in enumerate(rng.poisson(rates * factor).tolist())}
        for factor in (1, 0.5)
    )
    low, high = estimate_matched_difference(a, b, _VIOLATIONS).compute_interval() or (-np.inf, np.inf)
    return bool(low <= -scenario.rate * scenario.observations / 8 <= high)


def is_identical_agent_significant(scenario: Scenario, rng: Generator) -> bool:
    rates = scenario.sample_rates(rng)
    return _is_significant(
        estimate_matched_difference(scenario.sample_counts(rng, rates), scenario.sample_counts(rng, rates))
    )


def is_equal_rate_significant(scenario: Scenario, rng: Generator) -> bool:
    """Compare two arms with the same overall rate and independent per-cluster rates."""
    a, b = (scenario.sample_counts(rng, scenario.sample_rates(rng)) for _ in "ab")
    return _is_significant(estimate_matched_difference(a, b))


def is_unpaired_difference_significant(scenario: Scenario, rng: Generator) -> bool:
    a, b = (scenario.sample_counts(rng, scenario.sample_rates(rng), arm) for arm in "ab")
    return _is_significant(estimate_unmatched_difference(a, b))


def is_trend_significant(scenario: Scenario, rng: Generator) -> bool:
    return (
        compute_sign_flip_p_value(
            *build_tables(*(scenario.sample_counts(rng, scenario.sample_rates(rng)) for _ in range(4)))
        )
        < ALPHA
    )


def _is_significant(gap: DifferenceEstimate) -> bool:
    return gap.p < ALPHA


def apply_recommended_size(scenario: Scenario, difference: float) -> Scenario:
    """Return `scenario` with the sample size that `enders power` recommends."""
    assumptions = Assumptions(baseline=scenario.rate, icc=scenario.icc, per_cluster=scenario.observations)
    assumptions.difference, assumptions.power, assumptions.alpha = difference, 0.8, ALPHA
    assumptions.unevenness = scenario.is_uneven / _GAMMA_SHAPE**0.5
    design = plan_sample_size(
        PlanSampleSizeRequest(environment="clearing", assumptions=assumptions)
    ).recommended
    return Scenario(
        design.clusters,
        scenario.observations * design.repeats,
        scenario.rate,
        scenario.icc,
        scenario.is_uneven,
    )


def is_effect_detected(difference: float, scenario: Scenario, rng: Generator) -> bool:
    a, b = (
        scenario.sample_counts(rng, scenario.sample_rates(rng, mean))
        for mean in (scenario.rate, scenario.rate + difference)
    )
    gap = estimate_matched_difference(a, b)
    return _is_significant(gap) and gap.difference * difference > 0


def _estimate_by_scenario(trial: Trial, simulations: int) -> list[tuple[float, str]]:
    scenarios = DESK_SCENARIOS + CLEARING_SCENARIOS
    return [(estimate_probability(trial, scenario, simulations), str(scenario)) for scenario in scenarios]


def main(simulations: int = 5_000) -> None:
    for trial in (
        is_rate_covered,
        is_mean_covered,
        is_difference_covered,
        is_mean_difference_covered,
        is_ratio_covered,
    ):
        coverage, description = min(_estimate_by_scenario(trial, simulations))
        print(f"{trial.__name__}: minimum {coverage:.1%} (target {MIN_COVERAGE:.0%}), with {description}")
    for trial in (
        is_identical_agent_significant,
        is_equal_rate_significant,
        is_unpaired_difference_significant,
        is_trend_significant,
    ):
        rate, description = max(_estimate_by_scenario(trial, simulations))
        print(
            f"{trial.__name__}: maximum {rate:.1%} (limit {MAX_FALSE_POSITIVE_RATE:.0%}), with {description}"
        )
    for scenario, difference in POWER_STUDIES:
        study = apply_recommended_size(scenario, difference)
        power = estimate_probability(partial(is_effect_detected, difference), study, simulations // 5)
        print(f"power to detect {difference:+g}: {power:.1%} (target {MIN_POWER:.0%}), with {study}")


if __name__ == "__main__":
    typer.run(main)
