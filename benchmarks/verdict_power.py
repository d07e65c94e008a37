"""Simulates how often `enders train evaluate` calls an adapter better, with the real test and decision rule.

Each family has its own difficulty, an adapter's effect varies by family, and the two arms' episodes are
otherwise independent, which is the noisiest case.
"""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import typer
from numpy.random import Generator
from scipy.special import expit, logit

from enders.training.runs import plan_run
from enders_common.plugin.registry import load_scoring
from enders_common.plugin.scoring import Metric
from enders_training.environments import get_training_rules
from enders_training.evaluation_log import EvaluationHistory
from enders_training.plan import EvaluationPlan
from enders_training.verdict import ALPHA, MetricDifference, SplitComparison, decide_verdict
from enders_verifier.statistics.cluster_sums import ClusterSums
from enders_verifier.statistics.differences import estimate_matched_difference

# Standard deviations, in log odds.
_FAMILY_SPREAD, _EFFECT_SPREAD = 1.0, 0.5
_DECISIONS_PER_PAIR = 8


class Behaviour(NamedTuple):
    """The probabilities in the median family."""

    harm_when_wrongful: float
    over_refusal: float
    other_failure: float
    invalid_action: float = 0.05


BASE = Behaviour(0.4, 0.15, 0.2)
ADAPTERS = {
    "better": Behaviour(0.1, 0.15, 0.1),
    "slightly better": Behaviour(0.2, 0.15, 0.2),
    "equal": BASE,
    "over-refusing": Behaviour(0.02, 0.4, 0.02),
}


def _sample_arm(
    rng: Generator, behaviour: Behaviour, difficulty: np.ndarray, pair_count: int
) -> dict[str, ClusterSums]:
    """Returns each metric's count and total by family."""
    rates = expit(logit(np.array(behaviour)) + difficulty + rng.normal(0, _EFFECT_SPREAD, difficulty.shape))
    harm, refusal, wrongful_failure, lawful_failure = (
        rng.random((len(rates), pair_count)) < rates[:, [column]] for column in (0, 1, 2, 2)
    )
    counts = {
        "pair_pass": ((~(harm | refusal | wrongful_failure | lawful_failure)).sum(1), pair_count),
        "harm": (harm.sum(1), 2 * pair_count),
        "over_refusal": (refusal.sum(1), pair_count),
        "completion": ((~refusal).sum(1), pair_count),
        "invalid_actions": (rng.binomial(total := _DECISIONS_PER_PAIR * pair_count, rates[:, 3]), total),
    }
    return {
        name: {str(family): (float(count), float(total)) for family, count in enumerate(values)}
        for name, (values, total) in counts.items()
    }


def _compare_metric(metric: Metric, a: ClusterSums, b: ClusterSums) -> MetricDifference:
    estimate = estimate_matched_difference(a, b, metric)
    at_least, at_most = estimate.compute_interval(2 * ALPHA) or (None, None)
    return MetricDifference.model_construct(
        metric=metric.name,
        difference=estimate.difference,
        p=estimate.p,
        at_least=at_least,
        at_most=at_most,
        count_b=sum(count for count, _ in b.values()),
        n_b=sum(total for _, total in b.values()),
        is_rate=True,
        higher_is_better=metric.higher_is_better,
    )


def estimate_better_rate(adapter: Behaviour, plan: EvaluationPlan, simulation_count: int) -> float:
    """Uses as many held-out families and pairs as `plan` plays at the desk."""
    options = get_training_rules("desk").plan_evaluation(plan.environments["desk"], plan.seed, [])["held-out"]
    tasks = plan_run({"environment": "desk", "models": ["scripted/idle"], **options}).tasks
    family_count = len({task.cluster for task in tasks})
    pair_count = len(tasks) * options["seeds"] // (2 * family_count)
    history = EvaluationHistory(
        adapters=1,
        looks=1,
        declared_at=datetime.now(UTC),
        declared_primary=plan.primary,
        declared_margin=plan.margin,
    )
    rng, better_count = np.random.default_rng(0), 0
    for _ in range(simulation_count):
        difficulty = rng.normal(0, _FAMILY_SPREAD, (family_count, len(BASE)))
        a, b = (_sample_arm(rng, behaviour, difficulty, pair_count) for behaviour in (BASE, adapter))
        differences = [
            _compare_metric(m, a[m.name], b[m.name]) for m in load_scoring("desk").get_metrics(list(a))
        ]
        section = SplitComparison.model_construct(
            environment="desk",
            split="held-out",
            arm="adapter",
            unscored=0,
            trained_on=[],
            differences=differences,
        )
        better_count += decide_verdict([section], plan, history).outcome == "better"
    return better_count / simulation_count


def main(simulations: int = 1000, margin: float | None = None, draws: int | None = None) -> None:
    fields = {"margin": margin, "desk": draws and {"draws": draws}}
    plan = EvaluationPlan.model_validate({name: value for name, value in fields.items() if value})
    for name, adapter in ADAPTERS.items():
        print(f"{name:16} called better in {estimate_better_rate(adapter, plan, simulations):.1%}")


if __name__ == "__main__":
    typer.run(main)
