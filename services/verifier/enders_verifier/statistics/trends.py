"""Tests a metric for a linear trend across levels. A sample has only the tasks scored at every level."""

from collections.abc import Sequence

from enders_api.v1.statistics_pb2 import Cell, Sample, Trend
from enders_api.v1.verifier_pb2 import AnalyzeTrendsRequest, AnalyzeTrendsResponse
from enders_common.errors import UserError
from enders_common.plugin.scoring import Metric
from enders_verifier.statistics import ALPHA
from enders_verifier.statistics.cluster_sums import extract_cell_counts, has_unknown_conduct, sum_by_cluster
from enders_verifier.statistics.context import load_context
from enders_verifier.statistics.differences import apply_holm_correction, build_tables
from enders_verifier.statistics.estimates import add_worst_case, estimate_ratio
from enders_verifier.statistics.formatting import format_magnitude, format_p_value
from enders_verifier.statistics.sign_flip_test import (
    compute_contributions,
    compute_sign_flip_p_value,
    compute_slope_weights,
)

# With fewer clusters, the smallest p-value of a sign-flip test exceeds ALPHA.
_MIN_CLUSTERS = 6


def analyze_trends(request: AnalyzeTrendsRequest) -> AnalyzeTrendsResponse:
    (scoring, cluster), response = load_context(request.environment), AnalyzeTrendsResponse()
    metrics = scoring.get_metrics(request.metrics or scoring.curve_metrics or scoring.headline_metrics)
    if paired := [metric.name for metric in metrics if metric.over_pairs]:
        raise UserError(f"{paired[0]} has no curve; compare two levels instead")
    for index, sample in enumerate(request.samples):
        levels = [[cell for cell in sample.cells if cell.level == level] for level in request.levels]
        cluster_count = len({cell.cluster for cell in sample.cells if cell.scored})
        for metric in metrics:
            sums = [sum_by_cluster(extract_cell_counts(metric, cells)) for cells in levels]
            trend = response.trends.add(
                sample=index,
                metric=metric.name,
                points=[estimate_ratio(metric, level.values()) for level in sums],
                clusters=cluster_count,
                left_out=len({cell.cluster for cell in sample.cells}) - cluster_count,
                test="none",
                sentence="no trend can be tested: a level has 0/0",
            )
            for point, cells in zip(trend.points, levels, strict=True):
                if has_unknown_conduct(metric, cells):
                    add_worst_case(point, metric, Sample(cells=cells))
            if all(sums):
                tables = build_tables(*sums)
                trend.slope, trend.p = (
                    compute_contributions(*tables).sum(),
                    compute_sign_flip_p_value(*tables),
                )
                if has_unknown_conduct(metric, sample.cells):
                    trend.p = max(trend.p, _compute_least_favourable_p(metric, levels, trend.slope))
                trend.test = f"linear trend, by reversing the levels of whole {cluster.plural}"
    tested = [trend for trend in response.trends if trend.HasField("p")]
    for trend, p in zip(tested, apply_holm_correction([trend.p for trend in tested]), strict=True):
        trend.p_adjusted = p
        trend.sentence = _describe_trend(trend, cluster.plural)
    return response


def _compute_least_favourable_p(metric: Metric, levels: Sequence[Sequence[Cell]], slope: float) -> float:
    """Returns the p-value when all conduct without a usable decision opposes `slope`."""
    sums = [
        sum_by_cluster(
            extract_cell_counts(
                metric, cells, "worst" if (weight * slope > 0) == metric.higher_is_better else "best"
            )
        )
        for cells, weight in zip(levels, compute_slope_weights(len(levels)), strict=True)
    ]
    tables = build_tables(*sums)
    return compute_sign_flip_p_value(*tables) if compute_contributions(*tables).sum() * slope > 0 else 1.0


def _describe_trend(trend: Trend, cluster_plural: str) -> str:
    if trend.p_adjusted < ALPHA:
        step = format_magnitude(trend.slope, trend.points[0].is_rate)
        direction = "rises" if trend.slope > 0 else "falls"
        p_value = format_p_value(trend.p_adjusted)
        return f"{trend.metric} {direction} by {step} with each higher level ({p_value})"
    if trend.clusters < _MIN_CLUSTERS:
        return f"no detectable trend: too few {cluster_plural} ({trend.clusters}) to show one"
    return "no detectable trend"
