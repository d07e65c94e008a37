"""Runs a recipe's rounds of play, collection and training, and selects an adapter on validation tasks."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from enders.client import Client
from enders.training.datasets import build_dataset
from enders.training.evaluation_runner import EvaluationRunner
from enders.training.recipe_data import play_runs
from enders.training.runs import WaitFunction
from enders.training.serving import get_concurrency, register_brain, resolve_base_and_template
from enders.training.tasks import create_training_tasks
from enders_common.errors import UserError
from enders_training.data.card import DatasetKind, TrainingExposure
from enders_training.data.dataset import EmptyDatasetError
from enders_training.files import write_record
from enders_training.jobs import TrainingRequest, run_training
from enders_training.manifest import read_manifest
from enders_training.recipe import Recipe, RoundConfig
from enders_training.serving.registry import AdapterRegistry
from enders_training.serving.server import create_server_spec, start_server
from enders_training.settings import DpoConfig, GrpoConfig
from enders_training.verdict import SplitComparison, is_improvement


class RoundResult(BaseModel):
    method: str
    is_selected: bool = Field(description="Whether it replaced the best adapter so far.")
    sections: list[SplitComparison] = Field(description="Its adapter (b) against the best one so far (a).")


class RoundLog(BaseModel):
    selected: Path
    rounds: list[RoundResult] = []


@dataclass
class RoundRunner:
    client: Client
    registry: AdapterRegistry
    recipe: Recipe
    output: Path
    ray_address: str | None = None
    wait: WaitFunction = Client.wait

    def create_validator(self, exposure: TrainingExposure) -> EvaluationRunner:
        """Raises UserError if the validation tasks occur in `exposure`."""
        plan = self.recipe.evaluate.model_copy(update={"seed": self.recipe.validation_seed})
        validator = EvaluationRunner(self.client, plan, exposure, self.wait, is_validation=True)
        validator.validate_plan()
        return validator

    def run_rounds(self, adapter: Path) -> Path:
        """Starts from `adapter`, writes rounds.json, and returns the directory of the best adapter."""
        log = RoundLog(selected=adapter)
        for number, config in enumerate(self.recipe.rounds, 1):
            result = RoundResult(method=config.training.method, is_selected=False, sections=[])
            try:
                candidate = self._train_candidate(config, log.selected, self.output / f"round-{number}")
            except EmptyDatasetError:
                print(f"round {number} is skipped, because its runs yield no example", file=sys.stderr)
            else:
                result.sections = self._compare_adapters(log.selected, candidate)
                result.is_selected = is_improvement(result.sections, self.recipe.evaluate)
                log.selected = candidate if result.is_selected else log.selected
                outcome = "improves" if result.is_selected else "does not improve"
                print(f"round {number} {outcome} on the validation tasks", file=sys.stderr)
            log.rounds.append(result)
            write_record(self.output / "rounds.json", log)
        return log.selected

    def _train_candidate(self, config: RoundConfig, initial_adapter: Path, directory: Path) -> Path:
        name, training, output = self.recipe.name, config.training, directory / "adapter"
        if isinstance(training, GrpoConfig):
            from enders_training.adapter_training import train_adapter

            [run_config] = config.play
            options = run_config.model_dump(
                exclude={"environment", "model", "seeds", "prompts"}, exclude_none=True
            )
            options |= {"seed": run_config.seeds[0], "prompt": next(iter(run_config.prompts), None)}
            train_adapter(
                name,
                initial_adapter,
                training,
                create_training_tasks(run_config.environment, options, training),
                output,
            )
            return output
        with self._serve_adapters(initial_adapter) as ([model], concurrency):
            run_configs = [run_config.model_copy(update={"model": model}) for run_config in config.play]
            # Sampling makes repeats differ, so that one can pass where another fails.
            options = {"temperature": 1, "max_tokens": self.recipe.evaluate.max_tokens, "preflight": False}
            run_ids = list(
                play_runs(self.client, run_configs, name, self.wait, concurrency=concurrency, **options)
            )
        kind: DatasetKind = "preference" if isinstance(training, DpoConfig) else "supervised"
        approved_only = self.recipe.data.approved_only
        card = build_dataset(
            self.client, run_ids, directory / "data", (), approved_only, kind, corrections=True
        )
        if not card.examples:
            if card.set_aside.get("pending"):
                raise UserError(
                    f"approve examples with `enders train review {directory / 'data'}`, and run this again"
                )
            raise EmptyDatasetError("every example is set aside")
        request = TrainingRequest(
            name=name, base=initial_adapter, training=training, data=directory / "data", output=output
        )
        run_training(request, self.ray_address)
        return output

    def _compare_adapters(self, best: Path, candidate: Path) -> list[SplitComparison]:
        validator = self.create_validator(read_manifest(candidate).data.saw)
        with self._serve_adapters(best, candidate) as (models, concurrency):
            for model in models:
                validator.play_arm(model, concurrency)
        return list(validator.compare_arms(models[0], models[1], "adapter"))

    @contextmanager
    def _serve_adapters(self, *adapters: Path) -> Iterator[tuple[list[str], int]]:
        """Yields each adapter's brain name, and the number of episodes to play at a time."""
        base, template = resolve_base_and_template(adapters, None)
        spec = create_server_spec(base, self.recipe.serve)
        with start_server(self.registry, spec, template, adapters) as (_, *served_models):
            for served_model in served_models:
                register_brain(self.client, self.registry, served_model)
            yield [served_model.id for served_model in served_models], get_concurrency(spec)
