from math import exp, sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration import Scenario, estimate_probability, is_ratio_covered
from tests.verifier.statistics.samples import build_sample, compare_metric


def test_large_independent_arms_have_the_interval_of_the_log_ratio():
    a, b = (
        build_sample(*((index < count, 1) for index in range(1_000)), prefix=prefix)
        for count, prefix in ((400, "a"), (200, "b"))
    )
    [result] = compare_metric(a, b, matched=False).differences
    factor = exp(1.96 * sqrt(1 / 400 + 1 / 200 - 2 / 1_000))
    limits = (result.ratio, result.ratio_interval.low, result.ratio_interval.high)
    assert limits == pytest.approx((0.5, 0.5 / factor, 0.5 * factor), abs=0.002)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=30))
def test_interval_contains_the_ratio_and_agrees_with_the_test(counts):
    a, b = (build_sample(*((pair[arm], 4) for pair in counts)) for arm in (0, 1))
    [result] = compare_metric(a, b).differences
    assert result.HasField("ratio") == result.HasField("ratio_interval") == (result.a.count > 0)
    if result.a.count:
        low, high = result.ratio_interval.low, result.ratio_interval.high
        assert low <= result.ratio <= high and low < high
        assert low <= 1 <= high if result.p >= 0.05 else not low < 1 < high


def test_coverage_holds_under_strong_clustering():
    assert estimate_probability(is_ratio_covered, Scenario(30, 8, 0.3, icc=0.6), 1_000) >= 0.93
