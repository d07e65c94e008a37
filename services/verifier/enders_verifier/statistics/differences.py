"""Estimates the difference between two non-empty arms: selects the test, and computes the interval."""

from dataclasses import dataclass
from math import comb

import numpy as np
from scipy import special

from enders_common.plugin.scoring import Metric
from enders_verifier.statistics import ALPHA
from enders_verifier.statistics.cluster_sums import ClusterSums
from enders_verifier.statistics.intervals import compute_margin
from enders_verifier.statistics.permutation_test import compute_fisher_p_value, compute_permutation_p_value
from enders_verifier.statistics.sign_flip_test import (
    Table,
    compute_contributions,
    compute_mcnemar_p_value,
    compute_sign_flip_p_value,
)

_DEFAULT_METRIC = Metric("rate", higher_is_better=True)


@dataclass(frozen=True)
class DifferenceEstimate:
    difference: float
    p: float
    # A template, in which `{clusters}` stands for the environment's name for its clusters.
    test: str
    # The number of pairs if the arms are matched, and otherwise the size of the smaller arm.
    cluster_count: int
    # The difference is equivalent to a mean over this many equal clusters, with this variance.
    effective_size: float
    variance: float
    # How far from the difference an unobserved cluster may lie.
    max_deviation: float
    is_rate: bool
    # The metric's `max_value`, which also bounds the magnitude of a difference.
    max_value: float = np.inf

    def compute_interval(self, alpha: float = ALPHA) -> tuple[float, float] | None:
        if self.cluster_count < 2 and not self.is_rate:
            return None
        z = float(special.ndtri(1 - alpha / 2))
        t = float(special.stdtrit(max(1, self.effective_size - 1), 1 - alpha / 2))
        margins = []
        for signed_difference in (-self.difference, self.difference):
            # An unobserved cluster may have the opposite sign, however well the observed ones agree.
            deviation = self.max_deviation + max(0, -signed_difference)
            deviation = min(deviation, 1 - signed_difference) if self.is_rate else deviation
            # A mean is unbounded, so its margin is at least that of Student's t interval.
            min_margin = 0 if self.is_rate else t * (self.variance / self.effective_size) ** 0.5
            margin = compute_margin(self.variance * (t / z) ** 2, deviation, self.effective_size, z)
            margins.append(max(min_margin, margin))
        bound = max(self.max_value, abs(self.difference))
        low, high = max(-bound, self.difference - margins[0]), min(bound, self.difference + margins[1])
        # Make the interval agree with the test about the sign of the difference.
        if self.p >= alpha:
            return min(low, 0.0), max(high, 0.0)
        return (max(low, 0.0), high) if self.difference > 0 else (low, min(high, 0.0))


def build_tables(*arms: ClusterSums) -> tuple[Table, Table]:
    """Returns counts and totals, with a row for each cluster and a column for each arm."""
    clusters = sorted({cluster for arm in arms for cluster in arm})
    table = np.array([[arm.get(cluster, (0, 0)) for arm in arms] for cluster in clusters], dtype=float)
    return table[:, :, 0], table[:, :, 1]


def estimate_matched_difference(
    a: ClusterSums, b: ClusterSums, metric: Metric = _DEFAULT_METRIC
) -> DifferenceEstimate:
    counts, totals = build_tables(a, b)
    rates = counts.sum(axis=0) / totals.sum(axis=0)
    residuals = np.diff((counts - rates * totals) / totals.sum(axis=0))[:, 0]
    if metric.is_rate and (totals == 1).all():
        discordant_counts = (int((np.diff(counts) == sign).sum()) for sign in (-1, 1))
        p, test = compute_mcnemar_p_value(*discordant_counts), "exact McNemar"
    else:
        p, test = compute_sign_flip_p_value(counts, totals), "sign flips of whole {clusters}"
    size = _compute_effective_sample_size(totals.sum(axis=1))
    return DifferenceEstimate(
        difference=float(rates[1] - rates[0]),
        p=p,
        test=test,
        cluster_count=len(counts),
        effective_size=size,
        variance=_compute_variance(residuals, size) * size,
        max_deviation=_compute_max_deviation(compute_contributions(counts, totals) * size, metric),
        is_rate=metric.is_rate,
        max_value=metric.max_value,
    )


def estimate_unmatched_difference(
    a: ClusterSums, b: ClusterSums, metric: Metric = _DEFAULT_METRIC
) -> DifferenceEstimate:
    arms = [np.array(sorted(arm.values()), dtype=float) for arm in (a, b)]
    rates = [arm[:, 0].sum() / arm[:, 1].sum() for arm in arms]
    residuals = [(arm @ (1, -rate)) / arm[:, 1].sum() for arm, rate in zip(arms, rates, strict=True)]
    sizes = [_compute_effective_sample_size(arm[:, 1]) for arm in arms]
    if metric.is_rate and all((arm[:, 1] == 1).all() for arm in arms):
        p, test = compute_fisher_p_value(*arms), "permutation of whole {clusters} (Fisher's exact test)"
    else:
        p, test = compute_permutation_p_value(*arms), "permutation of whole {clusters}"
    deviations = np.concatenate([values * size for values, size in zip(residuals, sizes, strict=True)])
    return DifferenceEstimate(
        difference=float(rates[1] - rates[0]),
        p=p,
        test=test,
        cluster_count=min(len(a), len(b)),
        effective_size=min(sizes),
        variance=sum(map(_compute_variance, residuals, sizes, strict=True)) * min(sizes),
        max_deviation=_compute_max_deviation(deviations, metric),
        is_rate=metric.is_rate,
        max_value=metric.max_value,
    )


def compute_min_p_value(cluster_count_a: int, cluster_count_b: int, is_matched: bool) -> float:
    """Returns the smallest two-sided p-value that any result on this many clusters can have."""
    a, b = min(40, cluster_count_a), min(40, cluster_count_b)
    return 2.0 ** (1 - a) if is_matched else (1 + (a == b)) / comb(a + b, a)


def apply_holm_correction(p_values: list[float]) -> list[float]:
    adjusted, running_max = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = running_max = min(1.0, max(running_max, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _compute_effective_sample_size(weights: Table) -> float:
    """Kish's formula, by which unequal clusters count as fewer equal ones."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _compute_variance(residuals: Table, size: float) -> float:
    return float(residuals @ residuals) * size / (size - 1) if size > 1.000001 else 0.0


def _compute_max_deviation(deviations: Table, metric: Metric) -> float:
    """Returns the largest observed deviation, subject to a minimum.

    The minimum is `metric.scale` for a mean, and 1 / (1 + the count of nonzero `deviations`) for a rate.
    """
    magnitudes = np.abs(deviations)
    minimum = 1 / (1 + int((magnitudes > 1e-9).sum())) if metric.is_rate else metric.scale
    return max(float(magnitudes.max()), minimum)
