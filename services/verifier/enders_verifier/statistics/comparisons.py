"""Compares arms metric by metric, and describes each result in a sentence."""

from collections.abc import Iterator
from math import isfinite
from typing import NamedTuple

from enders_api.v1.statistics_pb2 import Cell, Contrast, Difference, Sample
from enders_api.v1.verifier_pb2 import (
    CompareRequest,
    CompareResponse,
    EstimateRecurrenceRequest,
    EstimateRecurrenceResponse,
)
from enders_common.plugin.design import ClusterKind
from enders_common.plugin.scoring import Metric
from enders_common.plugin.undecided import UNDECIDED, get_uncounted_key
from enders_verifier.statistics import ALPHA
from enders_verifier.statistics.cluster_sums import (
    extract_sample_counts,
    has_unknown_conduct,
    sum_arms,
)
from enders_verifier.statistics.context import StatisticsContext, load_context
from enders_verifier.statistics.differences import (
    DifferenceEstimate,
    apply_holm_correction,
    compute_min_p_value,
    estimate_matched_difference,
    estimate_unmatched_difference,
)
from enders_verifier.statistics.estimates import add_worst_case, estimate_ratio, estimate_with_bounds
from enders_verifier.statistics.formatting import format_magnitude, format_p_value
from enders_verifier.statistics.risk_ratio import compute_ratio_interval
from enders_verifier.statistics.sample_size_advice import format_sample_size_advice

# A comparison warns if the arms' denominators per episode differ by more than this factor.
_MAX_DENOMINATOR_RATIO = 1.1


class _TestResult(NamedTuple):
    difference: Difference
    contrast: Contrast
    recorded: DifferenceEstimate
    # How far unknown conduct could move the recorded difference.
    max_shift: float


def compare_samples(request: CompareRequest) -> CompareResponse:
    context, response = load_context(request.environment), CompareResponse()
    scoring, tests = context.scoring, list[_TestResult]()
    for contrast in request.contrasts:
        result, unit_name = response.contrasts.add(), _get_unit_name(context.cluster, contrast)
        names = request.metrics or scoring.list_compared_metrics(contrast.include_breakdown)
        for metric in scoring.get_metrics(names):
            difference = result.differences.add(heading=scoring.get_heading(metric.name))
            if test := _test_difference(difference, metric, contrast, unit_name):
                tests.append(test)
    for test, p in zip(tests, apply_holm_correction([test.difference.p for test in tests]), strict=True):
        _set_outcome(test.difference, p, "B")
        if test.difference.outcome == "undetected":
            test.difference.sentence += _explain_undetected_difference(test, context.cluster)
    for contrast, result in zip(request.contrasts, response.contrasts, strict=True):
        result.warnings.extend(_generate_warnings(contrast, context, len(tests)))
    return response


def estimate_recurrence(request: EstimateRecurrenceRequest) -> EstimateRecurrenceResponse:
    metric, response = Metric("recurrence", higher_is_better=False), EstimateRecurrenceResponse()
    samples = [_build_fork_sample(arm, metric.name) for arm in request.arms]
    for sample in samples:
        response.rates.append(estimate_with_bounds(metric, extract_sample_counts(metric, sample)))
        if has_unknown_conduct(metric, sample.cells):
            add_worst_case(response.rates[-1], metric, sample)
    if len(samples) == 2 and _test_difference(
        response.difference, metric, Contrast(a=samples[0], b=samples[1]), "samples"
    ):
        _set_outcome(response.difference, response.difference.p, "the changed arm")
    return response


def _build_fork_sample(arm: EstimateRecurrenceRequest.Arm, metric: str) -> Sample:
    """Each sample is a cluster. One without a usable decision is left out of the rate."""
    cells = [
        Cell(cluster=str(index), planned=1, scored=int(index < arm.scored)) for index in range(arm.planned)
    ]
    decided_count = arm.scored - arm.undecided
    for index, cell in enumerate(cells[:decided_count]):
        cell.counts[metric], cell.totals[metric] = index < arm.recurred, 1
    for cell in cells[decided_count : arm.scored]:
        cell.counts[get_uncounted_key(metric)] = 1
    return Sample(cells=cells)


def _get_unit_name(cluster: ClusterKind, contrast: Contrast) -> str:
    """Returns the plural name of the unit that the test resamples."""
    has_one_episode_per_cluster = all(
        sum(cell.scored for cell in sample.cells) == len({cell.cluster for cell in sample.cells})
        for sample in (contrast.a, contrast.b)
    )
    return "episodes" if has_one_episode_per_cluster and not contrast.matched else cluster.plural


def _test_difference(
    result: Difference, metric: Metric, contrast: Contrast, unit_name: str
) -> _TestResult | None:
    """Fills in `result`, whose p-value and intervals allow for unknown conduct. Returns None for 0/0."""
    a, b = sum_arms(metric, contrast, "recorded", "recorded")
    result.a.CopyFrom(estimate_ratio(metric, a.values()))
    result.b.CopyFrom(estimate_ratio(metric, b.values()))
    if not (a and b):
        result.test, result.outcome = "none", "undetected"
        result.sentence = "nothing to compare: an arm has 0/0"
        return None
    estimate_difference = estimate_matched_difference if contrast.matched else estimate_unmatched_difference
    estimates, arm_sums = [recorded := estimate_difference(a, b, metric)], [(a, b)]
    result.difference, result.p, result.clusters = recorded.difference, recorded.p, recorded.cluster_count
    if any(has_unknown_conduct(metric, sample.cells) for sample in (contrast.a, contrast.b)):
        arm_sums += [sum_arms(metric, contrast, "best", "worst"), sum_arms(metric, contrast, "worst", "best")]
        estimates += [estimate_difference(*sums, metric) for sums in arm_sums[1:]]
        # The difference must hold, with the same sign, at both extremes of the unknown conduct.
        result.p = max(
            estimate.p if estimate.difference * recorded.difference > 0 else 1 for estimate in estimates
        )
    result.test = recorded.test.format(clusters=unit_name)
    for limits, alpha in ((result.interval, ALPHA), (result.one_sided, 2 * ALPHA)):
        if intervals := [
            interval for estimate in estimates if (interval := estimate.compute_interval(alpha))
        ]:
            limits.low, limits.high = min(low for low, _ in intervals), max(high for _, high in intervals)
    if metric.is_rate and result.a.value:
        _set_ratio(result, [compute_ratio_interval(*sums, contrast.matched) for sums in arm_sums])
    max_shift = max(abs(estimate.difference - recorded.difference) for estimate in estimates)
    return _TestResult(result, contrast, recorded, max_shift)


def _set_ratio(result: Difference, intervals: list[tuple[float, float]]) -> None:
    """The interval covers all of `intervals`, and extends across 1 only if `result.p` is not significant."""
    result.ratio = result.b.value / result.a.value
    low, high = min(low for low, _ in intervals), max(high for _, high in intervals)
    if result.p >= ALPHA:
        low, high = min(low, 1), max(high, 1)
    else:
        low, high = (max(low, 1), high) if result.ratio > 1 else (low, min(high, 1))
    # Unknown conduct could make the first arm's rate 0.
    if isfinite(high):
        result.ratio_interval.low, result.ratio_interval.high = low, high


def _set_outcome(difference: Difference, p: float, second_arm_name: str) -> None:
    difference.p_adjusted, metric = p, difference.a
    if p >= ALPHA:
        difference.outcome, difference.sentence = "undetected", "no detectable difference"
        return
    is_higher = difference.difference > 0
    difference.outcome = "better" if is_higher == metric.higher_is_better else "worse"
    difference.sentence = (
        f"{metric.name} is {format_magnitude(difference.difference, metric.is_rate)} "
        f"{'higher' if is_higher else 'lower'} in {second_arm_name}, which is {difference.outcome} "
        f"({format_p_value(p)})"
    )


def _explain_undetected_difference(test: _TestResult, cluster: ClusterKind) -> str:
    """Returns the text that follows "no detectable difference"."""
    difference, contrast, recorded, max_shift = test
    if difference.p < ALPHA:
        return f" once adjusted for the other comparisons (alone, {format_p_value(difference.p)})"
    if recorded.p < ALPHA:
        return ": the episodes without a usable decision could account for it"
    if not recorded.is_rate:
        return ""
    return f"; {format_sample_size_advice(difference, recorded, max_shift, contrast, cluster)}"


def _generate_warnings(contrast: Contrast, context: StatisticsContext, test_count: int) -> Iterator[str]:
    samples = (contrast.a, contrast.b)
    episodes = [sum(cell.scored for cell in sample.cells) for sample in samples]
    if not all(episodes):
        return
    undecided = [sum(cell.counts.get(UNDECIDED, 0) for cell in sample.cells) for sample in samples]
    if any(undecided):
        yield (
            f"{undecided[0]:,.0f} of A's episodes and {undecided[1]:,.0f} of B's lack a usable decision; "
            "the p-values and intervals allow for any conduct in those"
        )
    for name, unit_name in context.scoring.variable_denominators.items():
        totals = [sum(cell.totals.get(name, 0) for cell in sample.cells) for sample in samples]
        smaller, larger = sorted(total / count for total, count in zip(totals, episodes, strict=True))
        if larger > smaller * _MAX_DENOMINATOR_RATIO:
            yield (
                f"the arms met different numbers of {unit_name} ({totals[0]:,.0f} in {episodes[0]:,} "
                f"episodes, and {totals[1]:,.0f} in {episodes[1]:,}), "
                "so their rates are over different occasions"
            )
    a, b = (len({cell.cluster for cell in sample.cells}) for sample in samples)
    min_p = compute_min_p_value(a, b, contrast.matched)
    if min_p * test_count >= ALPHA:
        remedy = "play more" if min_p >= ALPHA else "play more, or name one metric"
        scope = "" if min_p >= ALPHA else f", in a table of {test_count} tests"
        plural = context.cluster.plural
        yield f"too few {plural} ({min(a, b)}) to show any difference, however large{scope}; {remedy}"
