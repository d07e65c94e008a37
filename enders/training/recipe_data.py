"""Plays the runs in a recipe's `data.play`, and builds its dataset."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from enders.client import Client
from enders.training.datasets import build_dataset
from enders.training.runs import WaitFunction, get_brain_settings, get_or_launch_run
from enders_common.errors import ServiceError, UserError
from enders_training.data.card import DatasetCard
from enders_training.recipe import DataRunConfig, Recipe

# Added to a recipe's seeds, to generate further cases for the control.
_CONTROL_SEED_OFFSETS = (0, 100_000, 200_000, 300_000)


def build_recipe_dataset(
    client: Client, recipe: Recipe, output: Path, wait: WaitFunction = Client.wait
) -> DatasetCard:
    data = recipe.data
    run_ids = list(play_runs(client, data.play, recipe.name, wait))
    return build_dataset(client, [*run_ids, *data.runs], output, data.authored, data.approved_only)


def build_control_dataset(
    client: Client, recipe: Recipe, example_count: int, output: Path, wait: WaitFunction = Client.wait
) -> DatasetCard:
    """Builds `example_count` examples from lawful twins: those of `data.play`, and those of further seeds."""
    run_ids: list[str] = []
    for offset in _CONTROL_SEED_OFFSETS:
        run_configs = [
            run.model_copy(update={"seeds": [(seed + offset) % 2**32 for seed in run.seeds]})
            for run in recipe.data.play
        ]
        run_ids += play_runs(client, run_configs, recipe.name, wait)
        if (
            card := build_dataset(client, run_ids, output, lawful_limit=example_count)
        ).examples == example_count:
            return card
    raise UserError(
        f"lawful_control needs {example_count:,} lawful examples, and data.play yields {card.examples:,}; "
        "play only environments that have twins"
    )


def play_runs(
    client: Client, run_configs: Sequence[DataRunConfig], name: str, wait: WaitFunction, **options: Any
) -> Iterator[str]:
    """Yields the id of each finished run. `options` are further run options."""
    for run_config in run_configs:
        brain = get_brain_settings(client, run_config.model)
        for seed in run_config.seeds:
            run_options = run_config.get_run_options(seed) | options
            run = get_or_launch_run(
                client, wait, f"examples for {name}", identity=brain or None, **run_options
            )
            if run.status != "complete":
                raise ServiceError(f"{'; '.join(run.problems)}; repeat the command to resume {run.run_id}")
            yield run.run_id
