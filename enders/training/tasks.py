"""Selects the training tasks that GRPO is served, and describes them for the adapter's manifest."""

import hashlib
import math
from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import Any

import orjson

from enders.rl.environment import make
from enders_common.errors import UserError
from enders_common.plugin.registry import load_scoring
from enders_training.data.card import DatasetCard, RunSource, compute_exposure
from enders_training.data.example import ExampleSource
from enders_training.data.held_out import get_source_exclusion_reason
from enders_training.manifest import TrainingTasks
from enders_training.settings import GrpoConfig


def create_training_tasks(
    environment: str | Path, options: Mapping[str, Any], training: GrpoConfig
) -> TrainingTasks:
    """`options` are those of `enders.make`. No task is served twice, and a held-out task is an error."""
    step_environment = make(
        environment, reward_weights=training.reward_weights, **{"seed": training.seed, **options}
    )
    tasks, name = step_environment.tasks, step_environment.tasks.plugin.name
    task_count = training.steps * training.batch // training.generations
    indexes = range(math.ceil(task_count / tasks.task_count) * tasks.task_count)
    specs = [tasks.create_spec(index)[1] for index in indexes]
    sources = [
        ExampleSource(
            origin=task.id,
            author="environment",
            environment=name,
            cluster=task.cluster,
            seed=task.seed,
            split=tasks.get_split(task),
        )
        for task in (spec.task for spec in specs)
    ]
    for source in sources:
        if reason := get_source_exclusion_reason(source):
            raise UserError(f"these options select the {reason} {source.cluster}, which is never trained on")
    served_indexes = Random(training.seed).sample(indexes, task_count)
    versions: dict[str, Any] = {
        "rules_version": tasks.rules_version,
        "verifier_version": load_scoring(name).version,
    }
    digest = hashlib.sha256(orjson.dumps([versions, step_environment.reward_function.weights]))
    for index in served_indexes:
        digest.update(specs[index].SerializeToString(deterministic=True))
    card = DatasetCard(
        kind="tasks",
        runs=[RunSource(run_id="", environment=name, models=[], **versions)],
        sha256=digest.hexdigest(),
        examples=task_count,
        by_environment={name: task_count},
        saw=compute_exposure(sources[index] for index in served_indexes),
    )
    return TrainingTasks(step_environment.clone, served_indexes, card)
