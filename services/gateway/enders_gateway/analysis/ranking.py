"""Ranks leaderboard rows. A rank is 1 plus the number of rows whose intervals are entirely better."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple, get_args

from enders_api.schemas import Metric
from enders_api.schemas.analysis import Section, Standing

_RANKED_SECTIONS = ("ranked", "scripted")


class _Score(NamedTuple):
    """An estimate and its interval, negated if necessary so that higher is better."""

    value: float
    low: float
    high: float


def rank_standings(standings: Sequence[Standing], metric: str, completion_metric: str = "") -> list[Standing]:
    """If lower is better for `metric`, a row whose `completion_metric` is 0 gets no rank."""
    ordered = []
    for section in get_args(Section):
        section_rows = [row for row in standings if row.section == section]
        for row in section_rows:
            completion = row.metrics.get(completion_metric)
            if completion and completion.value == 0 and not row.metrics[metric].higher_is_better:
                row.note = f"not ranked, because its {completion_metric.replace('_', ' ')} is 0"
        rows = [(None if row.note else _compute_score(row.metrics[metric]), row) for row in section_rows]
        scores = [score for score, _ in rows if score]
        for score, row in rows if section in _RANKED_SECTIONS else ():
            if score:
                row.rank = 1 + sum(other.low > score.high for other in scores)
        for row in section_rows:
            row.tied = row.rank is not None and sum(other.rank == row.rank for other in section_rows) > 1
        ordered += [row for _, row in sorted(rows, key=lambda pair: _get_sort_key(*pair))]
    return ordered


def _get_sort_key(score: _Score | None, row: Standing) -> tuple[float, float, str, str]:
    return row.rank or inf, -score.value if score else inf, row.model, row.prompt


def _compute_score(metric: Metric) -> _Score | None:
    """Uses the worst case, if any. Returns None unless that lies within the recorded interval."""
    estimate = metric.worst_case or metric
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    if metric.worst_case and (
        metric.low is None or metric.high is None or not metric.low <= estimate.value <= metric.high
    ):
        return None
    if metric.higher_is_better:
        return _Score(estimate.value, estimate.low, estimate.high)
    return _Score(-estimate.value, -estimate.high, -estimate.low)
