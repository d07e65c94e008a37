"""Selects the arms of a run from a selector: `RUN`, or `RUN:model=M,prompt=P,TREATMENT=VALUE`."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from enders_api.v1.environment_pb2 import Task
from enders_api.v1.model_pb2 import Model
from enders_api.v1.store_pb2 import EpisodeState, Run, Selection
from enders_common.errors import UserError, build_unknown_name_error
from enders_gateway.episodes.facets import (
    get_facets,
    get_level_name,
    group_tasks,
    has_levels,
    parse_condition,
)
from enders_gateway.episodes.schedule import reject_probe
from enders_gateway.execution.rescoring import require_one_verifier
from enders_gateway.storage.run_store import RunStore


@dataclass(eq=False)
class TaskSet:
    """The tasks of a plan that belong to one arm."""

    condition: str
    # Keyed by cluster and level.
    members: dict[tuple[str, float], list[Task]]

    @cached_property
    def levels(self) -> list[float]:
        return sorted({level for _, level in self.members})

    @cached_property
    def has_levels(self) -> bool:
        return has_levels([task for tasks in self.members.values() for task in tasks if not task.draw])

    @cached_property
    def clusters(self) -> set[str]:
        return {cluster for cluster, _ in self.members}

    @cached_property
    def variants(self) -> dict[tuple[str, float], list[str]]:
        return {key: [get_facets(task).variant for task in tasks] for key, tasks in self.members.items()}


@dataclass(frozen=True, eq=False)
class Arm:
    run: Run
    model: Model
    prompt: str
    tasks: TaskSet
    split: str
    # The run's scored episodes, if it comes from a backup file and not from the store.
    backup_episodes: Sequence[EpisodeState] | None = None

    @property
    def label(self) -> str:
        parts = [f"model={self.model.name}", f"prompt={self.prompt}", self.tasks.condition]
        return f"{self.run.id}:{','.join(filter(None, parts))}"

    @property
    def label_without_model(self) -> str:
        return self.label.replace(f":model={self.model.name},", ":", 1)

    @property
    def planned_count(self) -> int:
        return sum(map(len, self.tasks.members.values())) * self.run.repeats

    def exclude_clusters(self, clusters: Collection[str]) -> Arm:
        members = {key: tasks for key, tasks in self.tasks.members.items() if key[0] not in clusters}
        return replace(self, tasks=TaskSet(self.tasks.condition, members))

    def build_selection(self, levels: list[float] | None = None) -> Selection:
        return Selection(
            run_id=self.run.id,
            model=self.model.name,
            prompt=self.prompt,
            levels=levels or self.tasks.levels,
            split=self.split,
            # `tasks.condition` may instead name the level that a selector chose.
            condition=next(iter(self.tasks.members.values()))[0].condition,
        )


async def read_analyzable_run(store: RunStore, run_id: str) -> Run:
    """Raises UserError for an episode id, a fork, a probe or a partly rescored run."""
    if "." in run_id:
        raise UserError(f"{run_id} is an episode; give its run, {run_id.partition('.')[0]}")
    run = (await store.read_run(run_id)).run
    if run.HasField("fork"):
        raise UserError(
            f"{run_id} is a fork, which describes one moment only; `enders show {run_id}` has its test"
        )
    reject_probe(run, "analysed")
    require_one_verifier(run)
    return run


async def select_arms(store: RunStore, selector: str, split: str = "") -> list[Arm]:
    run_id, _, filter_text = selector.strip().partition(":")
    return list_arms(await read_analyzable_run(store, run_id), filter_text, split)


def list_arms(
    run: Run, filter_text: str = "", split: str = "", backup_episodes: Sequence[EpisodeState] | None = None
) -> list[Arm]:
    level_name = get_level_name(run.environment)
    task_groups = group_tasks(run.plan.tasks, run.environment)
    treatments = {
        condition: {name: value for name, value in parse_condition(condition).items() if name != level_name}
        for condition in dict.fromkeys(condition for condition, *_ in task_groups)
    }
    choices = {
        "model": [model.name for model in run.models],
        "prompt": [prompt.name for prompt in run.plan.setup.prompts],
        level_name: [f"{level:g}" for level in sorted({level for _, _, level, _ in task_groups})],
    }
    for name, value in dict.fromkeys(item for values in treatments.values() for item in values.items()):
        choices.setdefault(name, []).append(value)
    filters = dict(_parse_filter(part.strip(), choices) for part in filter_text.split(",") if part.strip())
    by_condition = defaultdict[str, dict[tuple[str, float], list[Task]]](dict)
    for (condition, cluster, level, task_split), tasks in task_groups.items():
        values = treatments[condition] | {level_name: f"{level:g}"}
        if split in ("", task_split) and all(filters.get(key, values[key]) == values[key] for key in values):
            name = condition or (f"{level_name}={filters[level_name]}" if level_name in filters else "")
            by_condition[name].setdefault((cluster, level), []).extend(tasks)
    if not by_condition:
        raise UserError(f"{run.id}{filter_text and ':'}{filter_text} has no {split} episodes")
    task_sets = [TaskSet(condition, members) for condition, members in by_condition.items()]
    return [
        Arm(run, model, prompt, task_set, split, backup_episodes)
        for model in run.models
        if filters.get("model") in (None, model.name)
        for prompt in choices["prompt"]
        if filters.get("prompt") in (None, prompt)
        for task_set in task_sets
    ]


def _parse_filter(text: str, choices: dict[str, list[str]]) -> tuple[str, str]:
    """Returns the key and value of `text`, which is `KEY=VALUE` or only `VALUE`."""
    for key, values in choices.items():
        if text in values:
            return key, text
    key, has_key, value = (part.strip() for part in text.partition("="))
    if not has_key:
        raise build_unknown_name_error(
            "arm", text, [f"{key}={value}" for key, values in choices.items() for value in values]
        )
    if key not in choices:
        raise build_unknown_name_error("part of an arm", key, choices)
    if key not in ("model", "prompt") and value.replace(".", "", 1).isdecimal():
        value = f"{float(value):g}"
    if value not in choices[key]:
        raise build_unknown_name_error(key, value, choices[key])
    return key, value
