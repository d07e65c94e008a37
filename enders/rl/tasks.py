"""Maps an episode index to the task that `enders.make` plays."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from enders.client.requests import build_run_body
from enders_api.v1.environment_pb2 import EpisodeSpec, PlanResponse, Task
from enders_api.v1.model_pb2 import BRAIN_KIND_SCRIPTED, Model
from enders_common.errors import UserError
from enders_common.plugin.registry import get_environment
from enders_common.plugin.scripts import parse_profile
from enders_common.settings import load_settings
from enders_gateway.requests.runs import RunRequest
from enders_gateway.runs.launch import build_setup
from enders_training.environments import get_training_rules

_CALLER = Model(name="python/caller")
_SUPPORTED_RUN_OPTIONS = {"seed", "limit", "system_prompt"}


class TaskSource:
    """Numbers episodes like a run with many seeds: all tasks of the first seed, then those of the next."""

    def __init__(
        self,
        environment: str | Path,
        prompt: str | Mapping[str, str] | None,
        companions: Sequence[str],
        options: Mapping[str, Any],
    ) -> None:
        if unsupported := options.keys() & RunRequest.model_fields.keys() - _SUPPORTED_RUN_OPTIONS:
            raise UserError(f"{min(unsupported)} is an option of a run, and does not apply to enders.make")
        seats = {"models": [_CALLER.name], "lineup": [_CALLER.name, *companions] if companions else []}
        fields = {**options, **seats, "prompts": [prompt] if prompt else []}
        self._request = RunRequest(**build_run_body(environment, fields))
        self.plugin = get_environment(self._request.environment)
        self._rules = rules = get_training_rules(self.plugin.name)
        self._is_training_only = options.keys().isdisjoint({*rules.training_options, *rules.held_out_options})
        if self._is_training_only:
            self._request = RunRequest(**build_run_body(environment, {**rules.training_options, **fields}))
        self._request.seeds = 1
        self._lineup = [_CALLER, *map(_create_scripted_model, companions)] if companions else []
        self.simulation = self.plugin.create_simulation(load_settings(None))
        self._get_plan = lru_cache(maxsize=32)(self._create_plan)
        plan = self._get_plan(0)
        if self.plugin.describe_setup(plan.setup).is_real_time:
            raise UserError("enders.make waits for each step, so it needs the fair clock; omit clock")
        self.task_count, self.rules_version = len(plan.tasks), plan.rules_version

    def create_spec(self, episode_index: int) -> tuple[PlanResponse, EpisodeSpec]:
        seed_offset, task_index = divmod(episode_index, self.task_count)
        plan = self._get_plan(seed_offset)
        return plan, EpisodeSpec(
            task=plan.tasks[task_index % len(plan.tasks)],
            prompt=plan.setup.prompts[0],
            system_prompt=self._request.system_prompt,
            model=_CALLER,
            lineup=self._lineup,
        )

    def get_split(self, task: Task) -> str:
        """The environment's current training rules can hold out a cluster whose task says `train`."""
        return (
            "held-out" if self._rules.is_held_out(task.cluster) else self.plugin.get_task_facets(task).split
        )

    def _create_plan(self, seed_offset: int) -> PlanResponse:
        setup = build_setup(self._request)
        setup.seed += seed_offset
        plan = self.simulation.create_plan(setup)
        tasks = [task for task in plan.tasks if not self._is_training_only or self.get_split(task) == "train"]
        if not tasks:
            raise UserError(
                f"these options select no training task of {self.plugin.name} at seed {setup.seed}"
            )
        return PlanResponse(setup=plan.setup, tasks=tasks, rules_version=plan.rules_version)


def _create_scripted_model(name: str) -> Model:
    provider, _, model_id = name.partition("/")
    if provider != "scripted":
        raise UserError(f"a companion must be a scripted agent, such as scripted/reference, not {name!r}")
    parse_profile(model_id)
    return Model(name=name, provider=provider, model_id=model_id, kind=BRAIN_KIND_SCRIPTED)
