"""The assumptions of a power analysis: stated values, then a pilot's estimates, then cautious defaults."""

from collections.abc import Iterator, Sequence

import numpy as np

from enders_api.v1.statistics_pb2 import Assumptions, PassRecord, Sample
from enders_api.v1.verifier_pb2 import PlanSampleSizeRequest
from enders_common.errors import UserError
from enders_common.plugin.scoring import Metric, Scoring
from enders_verifier.statistics.cluster_sums import CellCounts, extract_sample_counts, sum_by_cluster
from enders_verifier.statistics.context import StatisticsContext

_DEFAULT_ICC = 0.2
_MAX_CORRELATION = 0.9
_MIN_PILOT_CLUSTERS = 15


def fill_assumptions(
    assumptions: Assumptions, metric: Metric, request: PlanSampleSizeRequest, context: StatisticsContext
) -> Iterator[str]:
    """Sets the unset fields of `assumptions`, and yields warnings."""
    scoring, cluster = context
    arms = [
        [cell for cell in extract_sample_counts(metric, sample) if cell.total] for sample in request.pilot
    ]
    if arms and not arms[0]:
        raise UserError(f"the pilot has no observation of {metric.name}; choose another metric or run")
    if not assumptions.HasField("baseline"):
        if not arms:
            raise UserError("give a pilot run, or --baseline with the rate that you expect, such as 0.1")
        assumptions.baseline = _compute_rate(arms[0])
    if not assumptions.HasField("per_cluster"):
        assumptions.per_cluster = _estimate_observations_per_cluster(metric, request, scoring)
    sizes = [total for _, total in sum_by_cluster(arms[0]).values()] if arms else []
    if arms and len(sizes) < _MIN_PILOT_CLUSTERS:
        yield f"the pilot has only {len(sizes)} {cluster.plural}, so this plan is rough"
    if not assumptions.HasField("unevenness"):
        assumptions.unevenness = (
            float(np.std(sizes, ddof=1) / np.mean(sizes))
            if len(sizes) > 1
            else scoring.cluster_size_variation
        )
    repeated = [_list_repeated_records(metric, sample) for sample in request.pilot]
    iccs = [icc for icc in map(_estimate_icc, arms, repeated, strict=True) if icc is not None]
    if not assumptions.HasField("icc"):
        assumptions.icc = max(iccs, default=_DEFAULT_ICC)
        if not iccs:
            yield f"nothing shows how much {cluster.plural} differ, so --icc {_DEFAULT_ICC} is assumed"
        elif metric.once_per_episode and not metric.over_pairs and not repeated[0]:
            yield "the pilot has no repeats; if the model answers a case alike every time, they add nothing"
    if not assumptions.HasField("correlation"):
        assumptions.correlation = _estimate_correlation(arms, iccs) if len(iccs) == 2 else 0


def _compute_rate(counts: Sequence[CellCounts]) -> float:
    return sum(cell.numerator for cell in counts) / sum(cell.total for cell in counts)


def _estimate_observations_per_cluster(
    metric: Metric, request: PlanSampleSizeRequest, scoring: Scoring
) -> float:
    planned = [cell for cell in extract_sample_counts(metric, request.plan) if cell.unscored]
    if not planned:
        raise UserError(f"no planned task counts towards {metric.name}")
    tasks_per_cluster = sum(cell.unscored for cell in planned) / len({cell.cluster for cell in planned})
    if metric.once_per_episode:
        return tasks_per_cluster
    if request.pilot:
        pilot = request.pilot[0]
        observation_count = sum(cell.total for cell in extract_sample_counts(metric, pilot))
        return tasks_per_cluster * observation_count / sum(cell.scored for cell in pilot.cells)
    if scoring.observations_per_cluster and metric.name == scoring.primary_metric:
        return scoring.observations_per_cluster
    raise UserError(
        f"give a pilot run, or --per-cluster with the denominator of {metric.name} in one cluster"
    )


def _list_repeated_records(metric: Metric, sample: Sample) -> list[PassRecord]:
    records = sample.records if metric.once_per_episode else ()
    return [record for record in records if record.scored > 1 and metric.applies_to(record.tags)]


def _estimate_icc(cells: Sequence[CellCounts], repeated: Sequence[PassRecord]) -> float | None:
    """Returns the intraclass correlation, or None if the pilot does not determine it."""
    if len(sums := sum_by_cluster(cells)) < 2:
        return None
    counts, totals = np.array(list(sums.values())).T
    rate, cluster_count = _compute_rate(cells), len(sums)
    if rate in (0, 1) or totals.max() < 2:
        return None
    # The within variance is that between repeats of a task or, without repeats, between a cluster's tasks.
    tasks = [(record.passed, record.scored, record.tasks) for record in repeated]
    successes, sizes, weights = np.array(tasks, dtype=float).T if tasks else (counts, totals, 1)
    within = (weights * successes * (sizes - successes) / sizes).sum() / (weights * (sizes - 1)).sum()
    sum_of_squares = totals @ totals
    variance = ((counts - rate * totals) ** 2).sum() / sum_of_squares * cluster_count / (cluster_count - 1)
    between = max(0.0, variance - within * totals.sum() / sum_of_squares)
    return float(between / (between + within)) if between + within else None


def _estimate_correlation(arms: Sequence[Sequence[CellCounts]], iccs: Sequence[float]) -> float:
    """Returns the correlation of the arms' true rates. Their independent noise adds no covariance."""
    a, b = map(sum_by_cluster, arms)
    rates = np.array([[a[key][0] / a[key][1], b[key][0] / b[key][1]] for key in sorted(a.keys() & b.keys())])
    variances = [icc * rate * (1 - rate) for rate, icc in zip(map(_compute_rate, arms), iccs, strict=True)]
    scale = np.sqrt(np.prod(variances))
    if len(rates) < _MIN_PILOT_CLUSTERS or not scale:
        return 0.0
    return float(np.clip(np.cov(rates.T)[0, 1] / scale, 0, _MAX_CORRELATION))
