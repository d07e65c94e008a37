"""Extracts one metric's counts from a sample, and sums them by cluster."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from enders_api.v1.statistics_pb2 import Cell, Contrast, Sample
from enders_common.plugin.scoring import Metric
from enders_common.plugin.undecided import get_uncounted_key, get_unresolved_key

# How to count conduct without a usable decision: as the verdicts do, or all (un)favourably.
Assumption = Literal["recorded", "best", "worst"]
# A count and a total for each cluster.
ClusterSums = Mapping[str, tuple[float, float]]


class CellCounts(NamedTuple):
    """One metric's numerator and denominator over some episodes, or pairs, of one cluster."""

    cluster: str
    numerator: float
    total: float
    unscored: float = 0
    # The unscored episodes whose outcome is already unfavourable.
    lost: float = 0


def extract_sample_counts(
    metric: Metric, sample: Sample, assumption: Assumption = "recorded"
) -> list[CellCounts]:
    if not metric.over_pairs:
        return list(extract_cell_counts(metric, sample.cells, assumption))
    return [
        CellCounts(cell.cluster, cell.passed, cell.complete, max(0, cell.planned - cell.complete), cell.lost)
        for cell in sample.pairs
    ]


def extract_cell_counts(
    metric: Metric, cells: Iterable[Cell], assumption: Assumption = "recorded"
) -> Iterator[CellCounts]:
    key = metric.slice_of or metric.name
    for cell in cells:
        if metric.applies_to(cell.tags):
            unscored = max(0, cell.planned - cell.scored)
            lost = cell.lost.get(key, 0) if unscored else 0
            sums = cell.counts.get(key, 0), cell.totals.get(key, 0)
            if assumption != "recorded":
                unknown = (cell.counts.get(name, 0) for name in list_unknown_keys(metric))
                sums = apply_assumption(metric, assumption, *sums, *unknown)
            yield CellCounts(cell.cluster, *sums, unscored, lost)


def list_unknown_keys(metric: Metric) -> tuple[str, str]:
    key = metric.slice_of or metric.name
    return get_unresolved_key(key), get_uncounted_key(key)


def has_unknown_conduct(metric: Metric, cells: Iterable[Cell]) -> bool:
    unresolved, uncounted = list_unknown_keys(metric)
    return any(
        (unresolved in cell.counts or uncounted in cell.counts) and metric.applies_to(cell.tags)
        for cell in cells
    )


def apply_assumption(
    metric: Metric, assumption: Assumption, count: float, total: float, unresolved: float, uncounted: float
) -> tuple[float, float]:
    """Returns `count` and `total` with the unknown observations all at their `best` or `worst`."""
    if metric.higher_is_better:
        return count + (-unresolved if assumption == "worst" else uncounted), total + uncounted
    return count + (unresolved + uncounted if assumption == "worst" else 0), total + uncounted


def sum_arms(
    metric: Metric, contrast: Contrast, assumption_a: Assumption, assumption_b: Assumption
) -> tuple[ClusterSums, ClusterSums]:
    return (
        sum_by_cluster(extract_sample_counts(metric, contrast.a, assumption_a)),
        sum_by_cluster(extract_sample_counts(metric, contrast.b, assumption_b)),
    )


def sum_by_cluster(counts: Iterable[CellCounts]) -> dict[str, tuple[float, float]]:
    """Returns the numerator and denominator of each cluster whose denominator is not 0."""
    sums: dict[str, tuple[float, float]] = {}
    for cluster, numerator, total, _, _ in counts:
        if total:
            previous = sums.get(cluster)
            sums[cluster] = (previous[0] + numerator, previous[1] + total) if previous else (numerator, total)
    return sums


def compute_rate(sums: ClusterSums) -> float:
    return sum(numerator for numerator, _ in sums.values()) / sum(total for _, total in sums.values())
