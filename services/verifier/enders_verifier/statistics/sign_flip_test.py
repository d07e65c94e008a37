"""The sign-flip test for matched arms: reverses whole clusters, and counts contrasts at least as large.

`counts` and `totals` have a row for each cluster and a column for each arm, in order. With two arms a
reversal swaps them. With more, the contrast is a linear trend, and a reversal also changes its sign.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

Table = NDArray[np.float64]

DRAW_COUNT = 19_999
# Scales a threshold so that values that equal it, apart from rounding, count as ties.
TIE_FACTOR = 1 - 1e-9
MAX_SAMPLED_CLUSTERS = 400
_MAX_ENUMERATED_CLUSTERS = 14
_MAX_CONVOLUTION_OPERATIONS = 20_000_000


def compute_slope_weights(arm_count: int) -> Table:
    """Returns weights that turn the arms' rates into their least-squares change from one arm to the next."""
    centred = np.arange(arm_count) - (arm_count - 1) / 2
    weights: Table = centred / (centred @ centred)
    return weights


def compute_contributions(counts: Table, totals: Table) -> Table:
    """Returns each cluster's term of the contrast, which is 0 if it has the pooled rate in every arm."""
    residuals = counts - totals * counts.sum() / totals.sum()
    contributions: Table = (residuals / totals.sum(axis=0)) @ compute_slope_weights(counts.shape[1])
    return contributions


def compute_mcnemar_p_value(only_a: int, only_b: int) -> float:
    return min(1.0, 2 * float(special.bdtr(min(only_a, only_b), only_a + only_b, 0.5)))


def compute_sign_flip_p_value(counts: Table, totals: Table) -> float:
    """Two-sided. Exact if that is cheap; otherwise from seeded draws, or normal for many clusters."""
    is_asymmetric = (counts != counts[:, ::-1]).any(axis=1) | (totals != totals[:, ::-1]).any(axis=1)
    contributions = compute_contributions(counts, totals)[is_asymmetric]
    contrast = contributions.sum()
    if abs(contrast) < 1e-12:
        return 1.0
    if (totals == totals[:, :1]).all() and (counts == counts.round()).all():
        differences = (counts @ (2 * np.arange(counts.shape[1]) - counts.shape[1] + 1)).astype(int)
        if np.abs(differences).sum() * np.count_nonzero(differences) < _MAX_CONVOLUTION_OPERATIONS:
            return _compute_exact_p_value(differences[differences != 0])
    if len(contributions) > MAX_SAMPLED_CLUSTERS:
        return 2 * float(special.ndtr(-abs(contrast) / np.sqrt(contributions @ contributions)))

    # If the agent affects the denominators, the larger p-value of two statistics is used. The recomputed
    # contrast is exact if the arms are exchangeable. The signed contributions remain valid if the arms
    # have the same rate but different denominators.
    shifts = np.vstack(
        [contributions, *((table[:, ::-1] - table)[is_asymmetric].T for table in (counts, totals))]
    )
    shifted = shifts @ _generate_flips(len(contributions))
    signed = contrast - 2 * shifted[0]
    flipped_counts, flipped_totals = np.split(
        shifted[1:] + np.r_[counts.sum(axis=0), totals.sum(axis=0)][:, None], 2
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = flipped_counts / flipped_totals
        recomputed = np.nan_to_num(compute_slope_weights(counts.shape[1]) @ rates, nan=np.inf)
    return max(
        float(np.mean(np.abs(statistic) >= abs(contrast) * TIE_FACTOR)) for statistic in (signed, recomputed)
    )


def _compute_exact_p_value(differences: NDArray[np.int_]) -> float:
    """Builds the null distribution of the sum of the positive `differences` by convolution."""
    magnitudes = np.abs(differences)
    probabilities = np.zeros(magnitudes.sum() + 1)
    probabilities[0] = 1
    for magnitude in magnitudes:
        probabilities[magnitude:] += probabilities[:-magnitude].copy()
        probabilities /= 2
    smaller_sum = min(magnitudes[differences > 0].sum(), magnitudes[differences < 0].sum())
    return min(1.0, 2 * float(probabilities[: smaller_sum + 1].sum()))


@lru_cache(maxsize=4)
def _generate_flips(cluster_count: int) -> Table:
    """Returns a column for each subset of clusters to reverse. The first is empty, so p is never 0."""
    if cluster_count <= _MAX_ENUMERATED_CLUSTERS:
        return ((np.arange(2**cluster_count) >> np.arange(cluster_count)[:, None]) & 1).astype(float)
    flips = np.random.default_rng(cluster_count).integers(
        0, 2, (cluster_count, DRAW_COUNT + 1), dtype=np.bool_
    )
    flips[:, 0] = False
    return flips.astype(float)
