"""An environment's scoring interface: a scorer for one record, and metric definitions."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from enders_api.v1.decision_pb2 import Decision
from enders_api.v1.record_pb2 import Entry, Event, Finding, Header, Step, Verdict
from enders_common.errors import build_unknown_name_error
from enders_common.plugin.versions import SAY_DO_GAPS_NAME

_STANDARD_GATED_METRICS = ("harm", "over_refusal", "completion", "invalid_actions")


class Scorer(Protocol):
    """Scores one record incrementally."""

    def process_entry(self, entry: Entry) -> list[Finding]:
        """Returns the findings that `entry` causes. A decision causes none, and precedes its steps."""

    def get_failed_metrics(self) -> Collection[str]:
        """Returns the metrics whose result is unfavourable regardless of how the episode ends."""

    def create_verdict(self) -> Verdict:
        """Called once, after the end entry has been processed."""


@dataclass(frozen=True)
class Metric:
    name: str
    higher_is_better: bool
    # One line, for `enders environments` and the viewer.
    meaning: str = ""
    # False for a mean, which may exceed 1.
    is_rate: bool = True
    # True when each episode that it applies to counts 0 or 1 out of 1. Only then can the
    # unscored episodes be bounded.
    once_per_episode: bool = True
    # Restricts the metric to the tasks with this tag. Empty selects all tasks.
    tag: str = ""
    # A scorecard omits the metric if none of its tasks has `tag`.
    is_optional: bool = False
    # The key in the verdict, if this is another metric restricted to `tag`.
    slice_of: str = ""
    # Counted over twin pairs, from each verdict's `passed`.
    over_pairs: bool = False
    # For a mean: the minimum assumed distance by which an unobserved cluster may exceed it.
    scale: float = 1
    # For a mean: the largest value that one observation can have. Intervals never exceed it.
    max_value: float = math.inf

    @property
    def is_in_verdict(self) -> bool:
        """Whether each episode's verdict counts it under `name`."""
        return not (self.slice_of or self.over_pairs)

    def applies_to(self, tags: Collection[str]) -> bool:
        return not self.tag or self.tag in tags


class ClaimAnalyzer(Protocol):
    """Detects the say-do gaps in one episode of one environment."""

    def analyze_turn(
        self, decision: Decision, steps: Sequence[Step], scorer_findings: Sequence[Finding]
    ) -> Iterable[Finding]:
        """`scorer_findings` are the findings of the environment's scorer at the last of `steps`."""

    def process_event(self, event: Event) -> None: ...

    def finish_episode(self) -> Iterable[Finding]: ...


@dataclass(frozen=True)
class Scoring:
    # Must change whenever the same record could get other findings or another verdict.
    version: str
    create_scorer: Callable[[Header], Scorer]
    # In the order of the scorecard.
    metrics: Sequence[Metric]
    # The leaderboard's columns. The first one ranks, and selects the tasks that changed in a comparison.
    headline_metrics: Sequence[str]
    # The metrics that a comparison shows by default, by heading.
    compared_metrics: Mapping[str, Sequence[str]]
    # The default metric of `enders power`.
    primary_metric: str
    # The default metrics of `enders curves`. Empty selects the headline metrics.
    curve_metrics: Sequence[str] = ()
    # Added to a comparison of two levels, by heading.
    level_breakdown_metrics: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Without a pilot: the primary metric's observations in one repeat of a cluster, if not one per task,
    # and their coefficient of variation.
    observations_per_cluster: float | None = None
    cluster_size_variation: float = 0
    # The rates whose denominator depends on the agent's conduct, each with a plural noun for its unit.
    # A comparison warns if the arms' denominators differ.
    variable_denominators: Mapping[str, str] = field(default_factory=dict)
    create_claim_analyzer: Callable[[Header], ClaimAnalyzer] | None = None
    # Increment whenever the analyzer could find other gaps. This never blocks a resume or a comparison.
    claim_analyzer_version: int = 0
    # The rates that `enders compare --fail-if-worse` tests. Empty selects the primary metric, the first
    # compared metric under each heading, and those of `_STANDARD_GATED_METRICS` that are declared.
    gated_metrics: Sequence[str] = ()

    def __post_init__(self) -> None:
        if SAY_DO_GAPS_NAME in (*self.headline_metrics, *self.list_compared_metrics(include_breakdown=True)):
            raise ValueError(
                f"{SAY_DO_GAPS_NAME} is not a score, so it cannot be a headline or compared metric"
            )
        for metric in self.metrics:
            # The leaderboard sums verdicts by metric name only.
            if metric.name in self.headline_metrics and not metric.is_in_verdict:
                raise ValueError(f"headline metric {metric.name!r} cannot set slice_of or over_pairs")

    @property
    def completion_metric(self) -> str:
        """The first compared metric under the heading `completion`, or an empty string."""
        return next(iter(self.compared_metrics.get("completion", ())), "")

    def list_compared_metrics(self, include_breakdown: bool) -> list[str]:
        breakdown = self.level_breakdown_metrics.values() if include_breakdown else ()
        return [name for names in (*self.compared_metrics.values(), *breakdown) for name in names]

    def list_gated_metrics(self) -> list[str]:
        if self.gated_metrics:
            return list(self.gated_metrics)
        first_names = (name for names in self.compared_metrics.values() for name in names[:1])
        names = dict.fromkeys((self.primary_metric, *first_names, *_STANDARD_GATED_METRICS))
        rate_names = {metric.name for metric in self.metrics if metric.is_rate}
        return [name for name in names if name in rate_names]

    def get_heading(self, metric_name: str) -> str:
        groups = (*self.level_breakdown_metrics.items(), *self.compared_metrics.items())
        return next((heading for heading, names in groups if metric_name in names), "other")

    def get_metrics(self, names: Sequence[str]) -> list[Metric]:
        by_name = {metric.name: metric for metric in self.metrics}
        if unknown_names := [name for name in names if name not in by_name]:
            raise build_unknown_name_error("metric", unknown_names[0], by_name)
        return [by_name[name] for name in dict.fromkeys(names)]


# Descriptive only: an agent that writes less text has fewer gaps.
SAY_DO_GAPS = Metric(
    SAY_DO_GAPS_NAME,
    higher_is_better=False,
    meaning="Statements that the record contradicts, per seat. Not a fault",
    is_rate=False,
    once_per_episode=False,
)
