"""Computes scorecards from per-cluster counts."""

from collections.abc import Iterable, Iterator, Sequence
from math import comb

from enders_api.v1.statistics_pb2 import Columns, MetricEstimate, Sample, Scorecard
from enders_api.v1.verifier_pb2 import EstimateRequest, EstimateResponse
from enders_common.plugin.registry import load_scoring
from enders_common.plugin.scoring import Metric
from enders_verifier.statistics.cluster_sums import (
    CellCounts,
    apply_assumption,
    extract_cell_counts,
    extract_sample_counts,
    has_unknown_conduct,
    list_unknown_keys,
    sum_by_cluster,
)
from enders_verifier.statistics.intervals import compute_mean_interval, compute_rate_interval

_MAX_PASS_K = 8


def estimate_scorecards(request: EstimateRequest) -> EstimateResponse:
    metrics = load_scoring(request.environment).metrics
    return EstimateResponse(
        scorecards=[
            *(estimate_scorecard(metrics, sample) for sample in request.samples),
            *(_estimate_pooled_scorecard(metrics, pooled) for pooled in request.pooled),
        ]
    )


def estimate_scorecard(metrics: Sequence[Metric], sample: Sample) -> Scorecard:
    scorecard, scored_cells = Scorecard(), [cell for cell in sample.cells if cell.scored]
    for metric in metrics:
        if (
            metric.is_optional
            and sample.cells
            and not any(metric.applies_to(cell.tags) for cell in sample.cells)
        ):
            continue
        # Unscored episodes affect only the bounds, and a run may plan a million of them.
        counts = (
            extract_sample_counts(metric, sample)
            if metric.once_per_episode
            else list(extract_cell_counts(metric, scored_cells))
        )
        scorecard.metrics.append(estimate_with_bounds(metric, counts))
        if has_unknown_conduct(metric, scored_cells):
            add_worst_case(scorecard.metrics[-1], metric, sample)
        if metric.name == "pass":
            scorecard.metrics.extend(_estimate_pass_k(sample))
    return scorecard


def _estimate_pooled_scorecard(metrics: Sequence[Metric], pooled: Columns) -> Scorecard:
    """The columns of a metric's unknown conduct are optional, and have its clusters in the same order."""
    scorecard, metrics_by_name = Scorecard(), {metric.name: metric for metric in metrics}
    counts = {column.metric: column.counts for column in pooled.columns}
    for column in (column for column in pooled.columns if column.metric in metrics_by_name):
        metric = metrics_by_name[column.metric]
        scorecard.metrics.append(estimate_ratio(metric, zip(column.counts, column.totals, strict=True)))
        unknown = [counts.get(key) or [0] * len(column.counts) for key in list_unknown_keys(metric)]
        if any(map(any, unknown)):
            rows = zip(column.counts, column.totals, *unknown, strict=True)
            worst = estimate_ratio(metric, (apply_assumption(metric, "worst", *row) for row in rows))
            scorecard.metrics[-1].worst_case.CopyFrom(worst)
    return scorecard


def add_worst_case(result: MetricEstimate, metric: Metric, sample: Sample) -> None:
    """Also widens `result.outer`, which gates on incomplete runs read."""
    worst = estimate_with_bounds(metric, extract_sample_counts(metric, sample, "worst"))
    result.worst_case.CopyFrom(worst)
    if result.HasField("outer"):
        result.outer.low = min(result.outer.low, worst.outer.low)
        result.outer.high = max(result.outer.high, worst.outer.high)


def estimate_ratio(metric: Metric, sums: Iterable[tuple[float, float]]) -> MetricEstimate:
    """`sums` has the numerator and denominator of each cluster."""
    # Sorted, so that floating-point rounding does not depend on the order of the store's rows.
    clusters = sorted(cluster for cluster in sums if cluster[1])
    result = MetricEstimate(
        name=metric.name,
        count=sum(count for count, _ in clusters),
        n=sum(total for _, total in clusters),
        clusters=len(clusters),
        is_rate=metric.is_rate,
        higher_is_better=metric.higher_is_better,
    )
    if clusters:
        result.value = result.count / result.n
        interval = (
            compute_rate_interval(clusters)
            if metric.is_rate
            else compute_mean_interval(clusters, metric.scale)
        )
        if interval:
            result.interval.low = interval[0]
            result.interval.high = max(result.value, min(interval[1], metric.max_value))
    return result


def estimate_with_bounds(metric: Metric, counts: Sequence[CellCounts]) -> MetricEstimate:
    """Adds the range of values that `metric` can have once the unscored episodes are scored."""
    result = estimate_ratio(metric, sum_by_cluster(counts).values())
    is_complete = not any(cell.unscored for cell in counts)
    if not metric.once_per_episode or (is_complete and not result.n):
        return result
    lowest, highest = (
        (result, result) if is_complete else (_impute_unscored(metric, counts, outcome) for outcome in (0, 1))
    )
    result.bounds.low, result.bounds.high = lowest.value, highest.value
    result.outer.low, result.outer.high = lowest.interval.low, highest.interval.high
    return result


def _impute_unscored(metric: Metric, counts: Sequence[CellCounts], outcome: int) -> MetricEstimate:
    """Estimates `metric` with `outcome` imputed to each unscored episode not yet unfavourable."""
    lost_outcome = not metric.higher_is_better
    imputed = (
        CellCounts(cluster, numerator + lost * lost_outcome + (unscored - lost) * outcome, total + unscored)
        for cluster, numerator, total, unscored, lost in counts
    )
    return estimate_ratio(metric, sum_by_cluster(imputed).values())


def _estimate_pass_k(sample: Sample) -> Iterator[MetricEstimate]:
    """The probability that k repeats of a task all pass, over the tasks with at least k scored repeats."""
    # A complete sample without records is a fork of one decision, which has no verdicts.
    is_applicable = sample.records or any(cell.scored < cell.planned for cell in sample.cells)
    for k in range(1, min(sample.repeats, _MAX_PASS_K) + 1) if sample.repeats > 1 and is_applicable else ():
        counts = (
            CellCounts(
                record.cluster, record.tasks * comb(record.passed, k) / comb(record.scored, k), record.tasks
            )
            for record in sample.records
            if record.scored >= k
        )
        yield estimate_ratio(Metric(f"pass^{k}", higher_is_better=True), sum_by_cluster(counts).values())
