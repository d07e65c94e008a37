"""Plays evaluation arms on the same tasks, and compares each with the base. An arm is any brain."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from enders.client import Client
from enders.training.runs import (
    WaitFunction,
    get_brain_settings,
    get_or_launch_run,
    plan_run,
    read_path_options,
)
from enders_api.schemas import RunSummary
from enders_common.errors import ServiceError, UserError
from enders_common.plugin.registry import get_environment
from enders_common.plugin.training import EvaluationSplit
from enders_common.plugin.undecided import UNDECIDED
from enders_training.data.card import TrainingExposure
from enders_training.environments import get_training_rules
from enders_training.plan import EvaluationPlan
from enders_training.verdict import ALPHA, MetricDifference, Regression, SplitComparison
from enders_verifier.statistics.differences import estimate_matched_difference

# Stands for an arm when run options are validated before any model is served.
_PLACEHOLDER_MODEL = "scripted/idle"


@dataclass
class EvaluationRunner:
    client: Client
    plan: EvaluationPlan
    exposure: TrainingExposure
    wait: WaitFunction = Client.wait
    # A validation runner plays only fresh tasks of the training split, and never a held-out one.
    is_validation: bool = False
    _runs: dict[tuple[str, str, EvaluationSplit], RunSummary] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._run_options = {
            (environment, split): read_path_options(environment, run_options)
            for environment, options in self.plan.environments.items()
            for split, run_options in get_training_rules(environment)
            .plan_evaluation(options, self.plan.seed, self._list_seen_clusters(environment))
            .items()
            if split == "seen" or not self.is_validation
        }

    def _list_seen_clusters(self, environment: str) -> list[str]:
        if self.is_validation and get_training_rules(environment).cluster.is_generated:
            seed_count = self.plan.environments[environment].seeds or 1
            return list(map(str, range(self.plan.seed, self.plan.seed + seed_count)))
        return self.exposure.get_environment(environment).clusters

    def validate_plan(self) -> None:
        """Raise UserError for an invalid plan, before anything is trained or served."""
        if self.is_validation and (self.plan.primary_environment, "seen") not in self._run_options:
            raise UserError(
                f"rounds need training examples of {self.plan.primary_environment} to be validated"
            )
        for (environment, split), run_options in self._run_options.items():
            seed, has_fixed_clusters = (
                self.plan.seed,
                not get_training_rules(environment).cluster.is_generated,
            )
            seeds = range(seed, seed + (run_options.get("seeds") or 1))
            trained_seeds = set(self.exposure.get_environment(environment).seeds).intersection(seeds)
            if trained_seeds and (has_fixed_clusters or self.is_validation):
                setting = "validation_seed" if self.is_validation else "--seed"
                raise UserError(
                    f"the adapter was trained on the cases of seed {min(trained_seeds)}; "
                    f"choose another {setting}"
                )
            options = self._get_run_options(_PLACEHOLDER_MODEL, environment, split)
            plan, plugin = plan_run(options), get_environment(environment)
            plugin.check_options(plugin.read_options(plan.setup), range(seed, seed + 1))
            if options["lineup"]:
                # An estimate resolves the companions' names.
                self.client.estimate(**options)
            if split == "held-out" and any(
                plugin.get_task_facets(task).split != split for task in plan.tasks
            ):
                raise UserError(
                    f"environment {environment!r} cannot be evaluated, because the held_out_options in its "
                    "plug-in's training rules select tasks that are not in the split 'held-out'"
                )

    def generate_warnings(self) -> Iterator[str]:
        """Warn if there are too few held-out clusters to bound an unchanged guard within the margin."""
        for environment in self.plan.environments:
            ties = dict.fromkeys(self._list_clusters(environment, "held-out"), (0, 1))
            bounds = estimate_matched_difference(ties, ties).compute_interval(2 * ALPHA) if ties else None
            if bounds and bounds[1] * 100 > self.plan.margin:
                yield (
                    f"{len(ties)} held-out {get_training_rules(environment).cluster.plural} bound an "
                    f"unchanged rate only to {bounds[1] * 100:.1f} points, so with a margin of "
                    f"{self.plan.margin:g} an adapter is better only if every guard improves; "
                    "consider a wider margin before its first evaluation"
                )

    def play_arm(self, model: str, concurrency: int = 64) -> None:
        for environment, split in self._run_options:
            # An arm's name contains its digest, but a companion's name may now refer to another brain.
            companions = [get_brain_settings(self.client, name) for name in self._get_companions(environment)]
            run = self._runs[model, environment, split] = get_or_launch_run(
                self.client,
                self.wait,
                f"evaluate {model} {split}",
                identity=companions if any(companions) else None,
                temperature=self.plan.temperature,
                max_tokens=self.plan.max_tokens,
                concurrency=concurrency,
                # An untuned base may fail the preflight, and its episodes must still be measured.
                preflight=False,
                **self._get_run_options(model, environment, split),
            )
            if not any(group.scored for group in run.groups):
                raise ServiceError(f"{'; '.join(run.problems)}; repeat the command to resume the evaluation")

    def compare_arms(
        self, base: str, model: str, arm: Literal["adapter", "control"]
    ) -> Iterator[SplitComparison]:
        for environment, split in self._run_options:
            base_run, arm_run = runs = [self._runs[name, environment, split] for name in (base, model)]
            metrics = [metric for group in get_training_rules(environment).metric_groups for metric in group]
            result = self.client.compare(base_run.run_id, arm_run.run_id, metrics=metrics)
            [contrast] = result.contrasts
            clusters = self._list_clusters(environment, split)
            seen_clusters = self.exposure.get_environment(environment).clusters if arm == "adapter" else []
            undecided = [group.metrics[UNDECIDED] for group in arm_run.groups if UNDECIDED in group.metrics]
            yield SplitComparison(
                environment=environment,
                split=split,
                arm=arm,
                run_a=base_run.run_id,
                run_b=arm_run.run_id,
                episodes=contrast.b.episodes,
                unscored=sum(group.episodes - group.scored for run in runs for group in run.groups),
                undecided=sum(int(metric.count) for metric in undecided),
                clusters=len(clusters),
                trained_on=[cluster for cluster in clusters if cluster in seen_clusters],
                differences=[MetricDifference(**row.model_dump()) for row in result.comparisons],
                regressions=[Regression(**row.model_dump()) for row in contrast.regressions],
                warnings=list(dict.fromkeys([*base_run.warnings, *arm_run.warnings])),
                **contrast.model_dump(include={"change_metric", "regressed", "improved"}),
            )

    def _get_run_options(self, model: str, environment: str, split: EvaluationSplit) -> dict[str, Any]:
        companions = self._get_companions(environment)
        seats = {"models": [model], "lineup": [model, *companions] if companions else []}
        return {"environment": environment, **self._run_options[environment, split], **seats}

    def _get_companions(self, environment: str) -> list[str]:
        return getattr(self.plan.environments[environment], "companions", [])

    def _list_clusters(self, environment: str, split: EvaluationSplit) -> list[str]:
        plan = plan_run(self._get_run_options(_PLACEHOLDER_MODEL, environment, split))
        return sorted({task.cluster for task in plan.tasks})
