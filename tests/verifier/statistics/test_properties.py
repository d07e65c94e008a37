import pytest
from hypothesis import given
from hypothesis import strategies as st

from enders_common.plugin.scoring import Metric
from enders_verifier.statistics.cluster_sums import CellCounts
from enders_verifier.statistics.differences import estimate_matched_difference, estimate_unmatched_difference
from enders_verifier.statistics.estimates import estimate_with_bounds
from enders_verifier.statistics.intervals import compute_rate_interval

CLUSTER = st.integers(1, 30).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total)))
CLUSTERS = st.lists(CLUSTER, min_size=1, max_size=6)


@given(CLUSTERS)
def test_rate_interval_contains_estimate_and_is_symmetric(clusters):
    low, high = compute_rate_interval(clusters)
    assert 0 <= low <= sum(count for count, _ in clusters) / sum(n for _, n in clusters) <= high <= 1
    assert low < high
    assert compute_rate_interval([(n - count, n) for count, n in clusters]) == pytest.approx(
        (1 - high, 1 - low)
    )


@given(CLUSTERS, CLUSTERS, st.sampled_from([estimate_matched_difference, estimate_unmatched_difference]))
def test_swapping_arms_changes_only_the_sign(first, second, test):
    a, b = ({str(index): sums for index, sums in enumerate(arm)} for arm in (first, second))
    forward, backward = test(a, b), test(b, a)
    low, high = forward.compute_interval()
    assert (backward.difference, backward.p, *backward.compute_interval()) == pytest.approx(
        (-forward.difference, forward.p, -high, -low)
    )
    assert 0 < forward.p <= 1 and -1 - 1e-9 <= low <= forward.difference <= high <= 1 + 1e-9
    assert (low >= 0 or high <= 0) if forward.p < 0.05 else low <= 0 <= high


@given(st.lists(st.tuples(CLUSTER, CLUSTER), min_size=1, max_size=6))
def test_bounds_contain_final_value_for_any_unscored_outcomes(cells):
    harm = Metric("harm", higher_is_better=False)
    estimate = estimate_with_bounds(
        harm, [CellCounts(str(index), *scored, later[1]) for index, (scored, later) in enumerate(cells)]
    )
    final = sum(a[0] + b[0] for a, b in cells) / sum(a[1] + b[1] for a, b in cells)
    assert estimate.outer.low <= estimate.bounds.low <= final <= estimate.bounds.high <= estimate.outer.high
