"""The permutation test for arms that share no cluster: reassigns whole clusters to the arms.

Each arm has a row for each cluster, with its count and its total.
"""

from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np
from scipy import special

from enders_verifier.statistics.sign_flip_test import DRAW_COUNT, MAX_SAMPLED_CLUSTERS, TIE_FACTOR, Table


def compute_fisher_p_value(a: Table, b: Table) -> float:
    """Two-sided, for clusters of one observation each."""
    count = int(a[:, 0].sum() + b[:, 0].sum())
    counts_in_a = np.arange(max(0, count - len(b)), min(count, len(a)) + 1)
    cells = np.array([counts_in_a, len(a) - counts_in_a, count - counts_in_a, len(b) - count + counts_in_a])
    probabilities = np.asarray(special.softmax(-special.gammaln(cells + 1).sum(axis=0)))
    observed_probability = probabilities[counts_in_a == a[:, 0].sum()]
    return min(1.0, float(probabilities[probabilities * TIE_FACTOR <= observed_probability].sum()))


def compute_permutation_p_value(a: Table, b: Table) -> float:
    """Two-sided. The difference is studentised, so that unequal variances do not cause false positives."""
    counts, totals = np.concatenate([a, b]).T
    moments = np.stack([counts, totals, counts**2, counts * totals, totals**2], axis=1)
    moments_in_a = _generate_assignments(len(a), len(counts)) @ moments
    rate_a, variance_a = _compute_rates_and_variances(moments_in_a)
    rate_b, variance_b = _compute_rates_and_variances(moments.sum(axis=0) - moments_in_a)
    statistics = np.abs(rate_b - rate_a) / np.sqrt(
        variance_a + variance_b + 1e-12 * (rate_a + rate_b) ** 2 + 1e-300
    )
    if len(counts) > MAX_SAMPLED_CLUSTERS and min(len(a), len(b)) > MAX_SAMPLED_CLUSTERS / 4:
        return 2 * float(special.ndtr(-statistics[0]))
    return float(np.mean(statistics >= statistics[0] * (1 - 1e-6) - 1e-9))


def _compute_rates_and_variances(moments: Table) -> tuple[Table, Table]:
    count, total, counts_squared, products, totals_squared = moments.T
    rate = count / total
    return rate, np.maximum(0, counts_squared - 2 * rate * products + rate**2 * totals_squared) / total**2


@lru_cache(maxsize=1)
def _generate_assignments(first_arm_size: int, cluster_count: int) -> Table:
    """Returns a row for each choice of the first arm's clusters. The first row is the observed choice."""
    observed = np.arange(cluster_count) < first_arm_size
    if cluster_count <= MAX_SAMPLED_CLUSTERS and comb(cluster_count, first_arm_size) <= DRAW_COUNT:
        choices = np.array(list(combinations(range(cluster_count), first_arm_size)))
        assignments = np.zeros((len(choices), cluster_count))
        np.put_along_axis(assignments, choices, 1, axis=1)
        return assignments
    draw_count = min(DRAW_COUNT // 2, DRAW_COUNT * MAX_SAMPLED_CLUSTERS // cluster_count)
    shuffled = np.random.default_rng(cluster_count).permuted(np.tile(observed, (draw_count, 1)), axis=1)
    return np.vstack([observed, shuffled]).astype(float)
