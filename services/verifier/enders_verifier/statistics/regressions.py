"""The tests of a release gate: whether any rate is worse in a candidate (arm B) than in its baseline (arm A).

Without a margin, a check fails if a one-sided test detects a regression. Holm's adjustment keeps the
probability of any false alarm within `ALPHA`. With a margin, a check passes only if a one-sided bound rules
out a regression of that size. Every check must pass, so those bounds need no adjustment.
"""

from itertools import count
from math import ceil
from typing import NamedTuple

from scipy import special

from enders_api.v1.statistics_pb2 import Contrast, RegressionCheck
from enders_api.v1.verifier_pb2 import CheckRegressionsRequest, CheckRegressionsResponse
from enders_common.errors import UserError
from enders_common.plugin.design import ClusterKind
from enders_common.plugin.scoring import Metric
from enders_verifier.statistics import ALPHA
from enders_verifier.statistics.cluster_sums import compute_rate, has_unknown_conduct, sum_arms
from enders_verifier.statistics.context import load_context
from enders_verifier.statistics.differences import (
    apply_holm_correction,
    compute_min_p_value,
    estimate_matched_difference,
    estimate_unmatched_difference,
)
from enders_verifier.statistics.formatting import format_magnitude, format_p_value

# A check cannot pass if unknown conduct could move either arm's rate by more than this.
MAX_UNKNOWN_SHIFT = 0.1


class _TestResult(NamedTuple):
    check: RegressionCheck
    p: float
    # Converts a two-sided p-value of one test into `p`.
    p_factor: float
    is_matched: bool
    # The number of clusters in each arm.
    cluster_counts: tuple[int, int]
    # How far unknown conduct could move each arm's rate.
    unknown_shifts: tuple[float, float]
    # True if `p` comes from counting both arms' unknown conduct as unfavourable.
    is_worst_case: bool


def check_regressions(request: CheckRegressionsRequest) -> CheckRegressionsResponse:
    context, response = load_context(request.environment), CheckRegressionsResponse()
    metrics = context.scoring.get_metrics(request.metrics or context.scoring.list_gated_metrics())
    if means := [metric.name for metric in metrics if not metric.is_rate]:
        raise UserError(f"{means[0]} is a mean, and a release gate tests rates; give another --metric")
    tests = []
    for index, contrast in enumerate(request.contrasts):
        for metric in metrics:
            check = response.checks.add(
                contrast=index, metric=metric.name, higher_is_better=metric.higher_is_better
            )
            if test := _test_regression(check, metric, contrast, is_required=bool(request.metrics)):
                tests.append(test)
    for test, p in zip(tests, apply_holm_correction([test.p for test in tests]), strict=True):
        test.check.p_adjusted = p
        outcome, sentence = (
            _evaluate_margin(test.check, request.margin, context.cluster)
            if request.HasField("margin")
            else _evaluate_test(test, len(tests), context.cluster)
        )
        if outcome == "passed" and (shift := max(test.unknown_shifts)) > MAX_UNKNOWN_SHIFT + 1e-9:
            arm_name = "candidate" if shift == test.unknown_shifts[1] else "baseline"
            outcome = "inconclusive"
            sentence = (
                f"episodes without a usable decision could move it by {_format_points(shift)} in the "
                f"{arm_name}, and the limit is {_format_points(MAX_UNKNOWN_SHIFT)}"
            )
        test.check.outcome, test.check.sentence = outcome, sentence
    return response


def _test_regression(
    check: RegressionCheck, metric: Metric, contrast: Contrast, is_required: bool
) -> _TestResult | None:
    """Fills in the estimates of `check`. If an arm has 0/0, sets its outcome instead, and returns None."""
    recorded = sum_arms(metric, contrast, "recorded", "recorded")
    has_unknown = any(has_unknown_conduct(metric, sample.cells) for sample in (contrast.a, contrast.b))
    for side, sums in zip("ab", recorded, strict=True):
        if sums:
            setattr(check, side, compute_rate(sums))
    if not all(recorded):
        is_skipped = not (any(recorded) or has_unknown or is_required)
        check.outcome = "skipped" if is_skipped else "inconclusive"
        arm_name = "the candidate" if recorded[0] else "the baseline" if recorded[1] else "either arm"
        check.sentence = f"nothing counts towards it in {arm_name}"
        return None
    estimate_difference = estimate_matched_difference if contrast.matched else estimate_unmatched_difference
    sign = -1 if metric.higher_is_better else 1
    tested = [estimate_difference(*recorded, metric)]
    bounded, unknown_shifts = [*tested], (0.0, 0.0)
    if has_unknown:
        # Both arms get the same assumption, so that an agent does not regress against itself. The recorded
        # counts are also tested, because a baseline's worst case could hide a regression.
        worst, best = (sum_arms(metric, contrast, assumption, assumption) for assumption in ("worst", "best"))
        tested.append(estimate_difference(*worst, metric))
        bounded.append(estimate_difference(best[0], worst[1], metric))
        shift_a, shift_b = (abs(compute_rate(worst[arm]) - compute_rate(best[arm])) for arm in (0, 1))
        unknown_shifts = shift_a, shift_b
    # Only the sign-flip test has a symmetric null distribution, so only its p-value can be halved.
    p_factor = len(tested) * (0.5 if contrast.matched else 1)
    p_values = [min(1, result.p * p_factor) if sign * result.difference > 0 else 1 for result in tested]
    check.clusters, check.regression = tested[0].cluster_count, sign * tested[0].difference + 0.0
    check.max_regression = max(
        sign * limit for result in bounded for limit in result.compute_interval(2 * ALPHA) or (-1, 1)
    )
    cluster_counts = (check.clusters,) * 2 if contrast.matched else (len(recorded[0]), len(recorded[1]))
    return _TestResult(
        check,
        min(p_values),
        p_factor,
        contrast.matched,
        cluster_counts,
        unknown_shifts,
        is_worst_case=p_values[-1] < p_values[0],
    )


def _evaluate_test(test: _TestResult, test_count: int, cluster: ClusterKind) -> tuple[str, str]:
    """Returns the outcome and sentence of a check without a margin."""
    check = test.check
    if check.p_adjusted < ALPHA:
        finding = (
            "worse once the episodes without a usable decision count as unfavourable"
            if test.is_worst_case
            else f"worse by {_format_points(check.regression)}"
        )
        return "failed", f"{finding} ({format_p_value(check.p_adjusted)})"

    def can_detect_regression(count_a: int, count_b: int) -> bool:
        return compute_min_p_value(count_a, count_b, test.is_matched) * test.p_factor * test_count < ALPHA

    if not can_detect_regression(*test.cluster_counts):
        required_count = next(size for size in count(1) if can_detect_regression(size, size))
        return "inconclusive", (
            f"too few {cluster.plural} ({check.clusters}) to detect any regression, however large; "
            f"it takes {required_count}"
        )
    if check.max_regression <= 0:
        return "passed", "any regression is ruled out"
    return "passed", (
        f"no regression detected; one of up to {_format_points(check.max_regression)} could have been missed"
    )


def _evaluate_margin(check: RegressionCheck, margin: float, cluster: ClusterKind) -> tuple[str, str]:
    """Returns the outcome and sentence of a check with `margin`, which is a fraction."""
    is_detected = check.p_adjusted < ALPHA and check.regression > 0
    finding = (
        f"worse by {_format_points(check.regression)} ({format_p_value(check.p_adjusted)}); " * is_detected
    )
    if check.max_regression <= 0:
        return "passed", "any regression is ruled out"
    bound = _format_points(check.max_regression)
    if check.max_regression < margin:
        return (
            "passed",
            f"{finding}a regression of more than {bound} is ruled out, which is within the margin",
        )
    sentence = f"{finding}a regression of up to {bound} is not ruled out, which is beyond the margin"
    # Arms that agree in each of n equal clusters have the bound z² / (n + z²).
    required_count = ceil(float(special.ndtri(1 - ALPHA)) ** 2 * (1 - margin) / margin)
    if check.clusters < required_count and not is_detected:
        sentence += (
            f"; identical results need {required_count:,} {cluster.plural}, and there are {check.clusters:,}"
        )
    return "failed" if is_detected else "inconclusive", sentence


def _format_points(difference: float) -> str:
    return format_magnitude(difference, is_rate=True)
