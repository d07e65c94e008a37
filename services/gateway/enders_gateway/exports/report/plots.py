"""The geometry of a report's plots, in percentages of each axis. The template renders it as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10

from enders_api.schemas import GroupSummary, Metric
from enders_api.schemas.analysis import Curves

_AXIS_STEPS = (1, 2, 4, 5, 10)
_COLOUR_COUNT = 8


@dataclass(frozen=True)
class Mark:
    metric: Metric
    value: float
    low: float
    high: float
    # The position on the level axis of a curve.
    across: float


@dataclass(frozen=True)
class Series:
    label: str
    colour: int
    # A metric without observations has no mark.
    marks: list[Mark]


@dataclass(frozen=True)
class Plot:
    name: str
    is_rate: bool
    higher_is_better: bool
    # The axis maximum. Every axis starts at 0.
    top: float
    series: list[Series]
    # Pairs of a level and its position.
    levels: Sequence[tuple[float, float]] = ()


def build_scorecard_plots(groups: Sequence[GroupSummary], names: Sequence[str]) -> list[Plot]:
    return [_build_plot(name, {group.label: [group.metrics[name]] for group in groups}) for name in names]


def build_curve_plots(curves: Curves) -> list[Plot]:
    levels = [point.level for point in curves.curves[0].points]
    return [
        _build_plot(
            name,
            {
                f"{curve.model}, {curve.prompt}": curve.points
                for curve in curves.curves
                if curve.metric == name
            },
            levels,
        )
        for name in dict.fromkeys(curve.metric for curve in curves.curves)
    ]


def _build_plot(name: str, rows: dict[str, Sequence[Metric]], levels: Sequence[float] = ()) -> Plot:
    all_metrics = [metric for metrics in rows.values() for metric in metrics]
    top = _round_axis_limit(max(metric.high or metric.value or 0 for metric in all_metrics) or 1)
    positions = [10 + 80 * (level - levels[0]) / (levels[-1] - levels[0]) for level in levels] or [0]
    series = []
    for row, (label, metrics) in enumerate(rows.items()):
        # Offsets each series, so that intervals do not overlap.
        offset = (row - (len(rows) - 1) / 2) * min(2.5, 14 / len(rows))
        marks = [
            _build_mark(metric, metric.value, top, position + offset)
            for metric, position in zip(metrics, positions, strict=True)
            if metric.value is not None
        ]
        series.append(Series(label, row % _COLOUR_COUNT, marks))
    first = all_metrics[0]
    return Plot(
        name, first.is_rate, first.higher_is_better, top, series, [*zip(levels, positions, strict=False)]
    )


def _build_mark(metric: Metric, value: float, top: float, across: float) -> Mark:
    middle, low, high = (
        100 * (value if item is None else item) / top for item in (value, metric.low, metric.high)
    )
    return Mark(metric, middle, low, high, across)


def _round_axis_limit(largest: float) -> float:
    unit = 10.0 ** floor(log10(largest))
    return next(step * unit for step in _AXIS_STEPS if step * unit >= largest)
