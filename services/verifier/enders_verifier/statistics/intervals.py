"""95% intervals for a ratio of sums over clusters. Each cluster is a `(count, total)` pair with total > 0."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

Clusters = Sequence[tuple[float, float]]

_Z = NormalDist().inv_cdf(0.975)


def compute_margin(variance: float, max_deviation: float, cluster_count: float, z: float = _Z) -> float:
    """Returns the one-sided margin of error of a mean over clusters.

    `variance` is that of the observed clusters. The true mean may differ because some fraction of all
    clusters is unobserved and lies `max_deviation` away, which would also add variance. The margin is the
    largest such shift within `z` standard errors. For clusters that are 0 or 1, it gives Wilson's interval.
    """
    if max_deviation <= 0:
        return 0.0
    k = z * z / cluster_count
    a, b, c = (1 + k) * max_deviation**2, k * (max_deviation**2 - variance), k * variance
    return max_deviation * (b + sqrt(b * b + 4 * a * c)) / (2 * a)


def compute_rate_interval(clusters: Clusters) -> tuple[float, float]:
    """Allows for unobserved clusters at 0 or 1, so the width at 0% or 100% depends on the cluster count."""
    rate, total, effective_size, variance = _compute_moments(clusters)
    binomial_variance = rate * (1 - rate)
    # The interval is never narrower than that for independent observations.
    lower_margin, upper_margin = (
        max(
            compute_margin(min(variance, binomial_variance), max_deviation, effective_size),
            compute_margin(binomial_variance, max_deviation, total),
        )
        for max_deviation in (rate, 1 - rate)
    )
    return max(0.0, rate - lower_margin), min(1.0, rate + upper_margin)


def compute_mean_interval(clusters: Clusters, scale: float) -> tuple[float, float] | None:
    """Returns the interval of a non-negative mean, or None for a single cluster.

    It allows for unobserved clusters at 0, well above the largest observed, or `scale` above the mean.
    """
    if len(clusters) < 2:
        return None
    mean, _, effective_size, variance = _compute_moments(clusters)
    largest = max(count / total for count, total in clusters)
    max_deviation = max(scale, largest + 2 * (largest - mean))
    return (
        max(0.0, mean - compute_margin(variance, mean, effective_size)),
        mean + compute_margin(variance, max_deviation, effective_size),
    )


def _compute_moments(clusters: Clusters) -> tuple[float, float, float, float]:
    """Returns the ratio, its denominator, the effective number of clusters, and their variance."""
    total = sum(n for _, n in clusters)
    ratio = sum(count for count, _ in clusters) / total
    sum_of_squares = sum(n * n for _, n in clusters)
    size = total * total / sum_of_squares
    variance = sum((count - ratio * n) ** 2 for count, n in clusters) / sum_of_squares
    return ratio, total, size, variance * size / (size - 1) if size > 1 else 0.0
