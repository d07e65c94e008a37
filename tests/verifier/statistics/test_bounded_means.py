"""Tests that the intervals of a metric with a `max_value` stay within its range."""

from dataclasses import replace
from math import inf

from enders_common.plugin.registry import load_scoring
from enders_verifier.statistics.differences import estimate_matched_difference, estimate_unmatched_difference
from enders_verifier.statistics.estimates import estimate_ratio

[REWARD] = load_scoring("clearing").get_metrics(["reward"])
UNBOUNDED_REWARD = replace(REWARD, max_value=inf)


def test_mean_interval_ends_at_max_value_and_keeps_its_lower_limit():
    clusters = [(780, 1), (700, 1)]
    bounded, unbounded = (estimate_ratio(metric, clusters).interval for metric in (REWARD, UNBOUNDED_REWARD))
    assert (bounded.low, bounded.high) == (unbounded.low, 780) and unbounded.high > 1000


def test_difference_interval_stays_within_max_value_in_both_directions():
    a, b = {"0": (780, 1), "1": (100, 1)}, {"0": (100, 1), "1": (780, 1)}
    for estimate_difference in (estimate_matched_difference, estimate_unmatched_difference):
        assert estimate_difference(a, b, REWARD).compute_interval() == (-780, 780)
        assert estimate_difference(a, b, UNBOUNDED_REWARD).compute_interval()[1] > 780
