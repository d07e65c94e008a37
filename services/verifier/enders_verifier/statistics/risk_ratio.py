"""The 95% interval of the ratio of two arms' rates, by the method of variance estimates recovery (MOVER)."""

from math import atanh, inf, sqrt, tanh
from typing import NamedTuple

import numpy as np

from enders_verifier.statistics.cluster_sums import ClusterSums, compute_rate
from enders_verifier.statistics.differences import build_tables
from enders_verifier.statistics.intervals import compute_rate_interval


class _RateEstimate(NamedTuple):
    value: float
    low: float
    high: float


def compute_ratio_interval(a: ClusterSums, b: ClusterSums, is_matched: bool) -> tuple[float, float]:
    """Returns the limits of `b`'s rate divided by `a`'s. The upper limit is infinite if `a`'s rate is 0."""
    rate_a, rate_b = (
        _RateEstimate(compute_rate(arm), *compute_rate_interval(sorted(arm.values()))) for arm in (a, b)
    )
    correlation = _estimate_correlation(a, b) if is_matched else 0.0
    inverse_limit = _compute_lower_limit(rate_a, rate_b, correlation)
    return _compute_lower_limit(rate_b, rate_a, correlation), 1 / inverse_limit if inverse_limit else inf


def _compute_lower_limit(numerator: _RateEstimate, denominator: _RateEstimate, correlation: float) -> float:
    """Returns the ratio R at which the lower limit of `numerator` - R * `denominator` is 0."""
    if not numerator.value:
        return 0.0
    margin_down, margin_up = numerator.value - numerator.low, denominator.high - denominator.value
    a, c = denominator.value**2 - margin_up**2, numerator.value**2 - margin_down**2
    b = numerator.value * denominator.value - correlation * margin_down * margin_up
    return c / (b + sqrt(max(0, b * b - a * c)))


def _estimate_correlation(a: ClusterSums, b: ClusterSums) -> float:
    """Returns the correlation of the arms' residuals over clusters.

    A positive estimate narrows the interval, so it is reduced by one standard error, though not below 0.
    """
    counts, totals = build_tables(a, b)
    residuals = counts - totals * counts.sum(axis=0) / totals.sum(axis=0)
    if (scale := float(np.linalg.norm(residuals, axis=0).prod())) < 1e-12:
        return 0.0
    correlation = float(residuals[:, 0] @ residuals[:, 1]) / scale
    if correlation <= 0:
        return correlation
    # A cluster without any event says little about the correlation.
    informative_count = int(counts.any(axis=1).sum())
    return max(0, tanh(atanh(min(correlation, 0.9)) - 1 / sqrt(max(1, informative_count - 3))))
