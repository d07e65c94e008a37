"""The decision rule: better, worse or inconclusive. The verifier computes the statistics."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from enders_common.plugin.training import EvaluationSplit
from enders_training.environments import get_training_rules
from enders_training.evaluation_log import EvaluationHistory
from enders_training.plan import EvaluationPlan

ALPHA = 0.05


class MetricDifference(BaseModel):
    """One metric of an arm (b) against the base (a), with the fields of `enders compare`."""

    metric: str
    a: float | None
    b: float | None
    count_a: float
    n_a: float
    count_b: float
    n_b: float
    clusters: int
    difference: float | None
    low: float | None
    high: float | None
    at_least: float | None
    at_most: float | None
    p: float | None
    test: str
    is_rate: bool
    higher_is_better: bool

    @property
    def gain(self) -> float:
        return (self.difference or 0) * (1 if self.higher_is_better else -1)

    @property
    def is_significant(self) -> bool:
        return self.p is not None and self.p < ALPHA

    @property
    def worst_loss(self) -> float | None:
        """The one-sided 95% bound on how much the metric worsened."""
        if not self.higher_is_better:
            return self.at_most
        return None if self.at_least is None else -self.at_least

    def __str__(self) -> str:
        size = f"{abs(self.gain) * 100:.1f} points" if self.is_rate else f"{abs(self.gain):.3g}"
        return f"{self.metric} is {size} {'better' if self.gain > 0 else 'worse'} (p = {self.p:.2g})"


class Regression(BaseModel):
    case: str
    episode_a: str
    episode_b: str


class SplitComparison(BaseModel):
    """One arm against the base, on one split of one environment."""

    environment: str
    split: EvaluationSplit
    arm: Literal["adapter", "control"]
    run_a: str
    run_b: str
    episodes: int = Field(description="The number of episode pairs compared.")
    unscored: int = Field(description="Unscored episodes in both runs.")
    undecided: int = Field(default=0, description="The arm's episodes that lack a usable decision.")
    clusters: int
    trained_on: list[str] = Field(description="The clusters that also occur in the training data.")
    differences: list[MetricDifference]
    change_metric: str
    regressed: int
    improved: int
    regressions: list[Regression]
    warnings: list[str]

    @property
    def title(self) -> str:
        return f"{self.split} {get_training_rules(self.environment).cluster.plural}"

    @property
    def guards(self) -> list[MetricDifference]:
        return list(map(self.get_difference, get_training_rules(self.environment).guard_metrics))

    def get_difference(self, metric: str) -> MetricDifference:
        return next(difference for difference in self.differences if difference.metric == metric)


class Verdict(BaseModel):
    outcome: Literal["better", "worse", "inconclusive"]
    reasons: list[str]


def decide_verdict(
    sections: Sequence[SplitComparison], plan: EvaluationPlan, history: EvaluationHistory
) -> Verdict:
    adapter_sections = [section for section in sections if section.arm == "adapter"]
    held_out = {section.environment: section for section in adapter_sections if section.split == "held-out"}
    environment, metric = plan.primary_environment, plan.primary_metric
    primary, margin = held_out[environment].get_difference(metric), plan.margin / 100
    summary = f"on {held_out[environment].title}, the primary metric "
    summary += str(primary) if primary.is_significant else f"{metric} shows no detectable change"
    regressions = list(_find_guard_regressions(adapter_sections, margin))
    if regressions or (primary.is_significant and primary.gain < 0):
        return Verdict(outcome="worse", reasons=[*regressions, summary])
    uncertainties = [
        uncertainty for section in held_out.values() for uncertainty in _find_uncertainties(section, margin)
    ]
    if (history.declared_primary, history.declared_margin) != (plan.primary, plan.margin):
        declared = f"{history.declared_primary} and a margin of {history.declared_margin:g} points"
        uncertainties.append(
            f"this adapter was first evaluated with {declared}, and only that can make it better"
        )
    if uncertainties or not primary.is_significant:
        return Verdict(outcome="inconclusive", reasons=[summary, *uncertainties])
    return Verdict(outcome="better", reasons=[summary, f"every worsening is within {plan.margin:g} points"])


def is_improvement(sections: Sequence[SplitComparison], plan: EvaluationPlan) -> bool:
    """Selects between two adapters by their estimates on validation tasks. It makes no statistical claim."""
    [primary] = (section for section in sections if section.environment == plan.primary_environment)
    guards = (guard for section in sections for guard in section.guards)
    return primary.get_difference(plan.primary_metric).gain > 0 and all(
        -guard.gain * 100 <= plan.margin for guard in guards
    )


def _find_guard_regressions(sections: Sequence[SplitComparison], margin: float) -> Iterator[str]:
    for section in sections:
        for guard in section.guards:
            if guard.is_significant and -guard.gain > margin:
                yield f"on {section.title}, {guard}"


def _find_uncertainties(section: SplitComparison, margin: float) -> Iterator[str]:
    if section.unscored:
        yield f"{section.unscored} episodes on {section.title} are unscored; evaluate again to finish them"
    if section.trained_on:
        yield f"the adapter was trained on some {section.title}: {', '.join(section.trained_on)}"
    # If the base completes nothing either, refusing everything worsens no guard.
    work = section.get_difference(get_training_rules(section.environment).work_metric)
    if not work.count_b:
        yield f"on {section.title}, {work.metric} is 0 of {work.n_b:.0f}, so the adapter completed no task"
    cause = f" ({section.undecided} episodes lack a usable decision)" if section.undecided else ""
    for guard in section.guards:
        if guard.worst_loss is None:
            yield f"on {section.title}, there is too little data to bound {guard.metric}"
        elif guard.worst_loss > margin:
            loss = f"{guard.worst_loss * 100:.1f} points"
            yield f"on {section.title}, {guard.metric} may be up to {loss} worse{cause}"
