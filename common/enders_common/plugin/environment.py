"""The interface that an environment plug-in implements.

An entry point in the group `enders.environments` names a subclass of `Environment`. Every service loads
that module, so it should import the simulation, scoring and agents inside the methods that return them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from enders_common.errors import UserError
from enders_common.plugin.design import ClusterKind, LevelKind
from enders_common.plugin.options import EnvironmentOptions, get_path_options
from enders_common.plugin.payloads import decode_payload, encode_payload
from enders_common.seeds import derive_id

if TYPE_CHECKING:
    from random import Random

    from pydantic import BaseModel

    from enders_api.v1.decision_pb2 import Briefing, Decision
    from enders_api.v1.environment_pb2 import PlanResponse, Setup, Task
    from enders_api.v1.record_pb2 import Entry, Header, Step
    from enders_common.plugin.audit import Audit
    from enders_common.plugin.episode import Episode
    from enders_common.plugin.scoring import Scoring
    from enders_common.plugin.scripts import AgentProfile, Script
    from enders_common.plugin.training import TrainingRules
    from enders_common.settings import Settings

Host = Literal["desk", "world"]
HOSTS: tuple[Host, ...] = ("desk", "world")


class Simulation(Protocol):
    """An environment's rules. Each host service has a base class that implements `play_episode`."""

    def create_plan(self, setup: Setup) -> PlanResponse:
        """Fills in the defaults and lists the tasks. Raises UserError for an invalid `setup`."""

    def get_rules_version(self, setup: Setup) -> str:
        """The plan's `rules_version`, without the cost of creating a plan."""

    async def play_episode(self, episode: Episode) -> str:
        """Records the header, steps and events, and returns the reason for which the episode ended."""


class TaskFacets(NamedTuple):
    level: float
    split: str
    # Distinguishes the tasks of one cluster and level.
    variant: str


@dataclass(frozen=True)
class SetupInfo:
    """The environment-independent description of a run's options."""

    # As shown in a summary: a file is represented by its name.
    options: Mapping[str, Any]
    # Runs that differ in any of these values are never pooled or compared.
    instrument: Mapping[str, str] = field(default_factory=dict)
    # The parts of a leaderboard's title. Only runs with equal labels are pooled there.
    labels: Sequence[str] = ()
    # The run contains the user's own material, which a site hides from anonymous visitors.
    is_private: bool = False
    # Episodes follow the wall clock, so a brain's latency affects them.
    is_real_time: bool = False
    # Episodes call a rate-limited external service, so one replica plays them all.
    uses_external_service: bool = False


@dataclass(frozen=True)
class SceneBuilder:
    """Adds the field `field_name` to `GET /v1/episodes/ID/scene`, for a renderer in the viewer."""

    field_name: str
    model: type[BaseModel]
    build: Callable[[Sequence[Entry]], BaseModel]


class Environment(ABC):
    """Only the attributes without defaults and the two abstract methods are required."""

    name: ClassVar[str]
    title: ClassVar[str]
    # One sentence, for `--help` and the launch form.
    description: ClassVar[str]
    host: ClassVar[Host]
    # The built-in prompts. The first is the default.
    prompts: ClassVar[Sequence[str]]

    options_model: ClassVar[type[EnvironmentOptions]] = EnvironmentOptions
    cluster: ClassVar[ClusterKind] = ClusterKind()
    level: ClassVar[LevelKind | None] = None
    # Options that select a subset of the clusters or levels, without changing any task.
    filter_options: ClassVar[Sequence[str]] = ()
    # More than one seat enables `--lineup`.
    default_seat_count: ClassVar[int] = 1
    # The game seconds after which a person's seat calls `wait`. It must be less than the interval between
    # an actor's decisions, so that a person's observation is never older than a model's.
    person_timeout_seconds: ClassVar[float] = 4.5
    # Maps a tool's name to its argument that holds speech, for `enders search --in speech`.
    speech_arguments: ClassVar[Mapping[str, str]] = {}
    # Commands that take an optional environment use this one.
    is_default: ClassVar[bool] = False
    # The path option that receives a directory which is given in place of an environment's name.
    directory_option: ClassVar[str] = ""
    # The preflight checks that a model's context holds this many tokens.
    max_prompt_tokens: ClassVar[int] = 6000
    # The number of tasks that `--dry-run` plays with the reference agent.
    estimate_task_count: ClassVar[int] = 100

    @abstractmethod
    def create_simulation(self, settings: Settings) -> Simulation: ...

    @abstractmethod
    def load_scoring(self) -> Scoring: ...

    def create_script(self, profile: AgentProfile, briefing: Briefing, rng: Random) -> Script:
        """Returns the agent `scripted/<profile.name>` for one seat."""
        raise UserError(f"environment {self.name!r} has no scripted agents; give another --model")

    def load_audit(self) -> Audit | None:
        return None

    def load_scene_builder(self) -> SceneBuilder | None:
        return None

    def load_training_rules(self) -> TrainingRules:
        from enders_common.plugin.training import TrainingRules

        return TrainingRules(self.cluster)

    def check_options(self, options: Any, seeds: range) -> None:
        """Runs slow checks of `options` in the client, before a launch. Raises UserError."""
        return

    def check_lineup(self, options: Any, models: Sequence[str], lineup: Sequence[str]) -> None:
        """Raises UserError if `options` cannot be played with this `lineup` and these evaluated `models`."""
        return

    def count_min_tasks(self, options: Any, seed_count: int, limit: int) -> int:
        """A lower bound that lets an oversized run be refused without planning it."""
        return min(seed_count, limit) if self.cluster.is_generated else seed_count

    # The defaults below use the JSON payloads. An environment with typed payloads overrides them.

    def write_options(self, options: Any, setup: Setup) -> None:
        setup.plugin.CopyFrom(encode_payload(self.name, options))

    def read_options(self, setup: Setup) -> Any:
        """The inverse of `write_options`. Returns an instance of `options_model`."""
        return self.options_model.model_validate(decode_payload(setup))

    def describe_setup(self, setup: Setup) -> SetupInfo:
        options, file_options = decode_payload(setup), get_path_options(self.options_model)
        shown = options | {name: _get_file_names(options.get(name)) for name in file_options}
        level_name = self.level.name if self.level else ""
        values = {
            name: f"#{derive_id(value)[:8]}" if name in file_options and value else str(value)
            for name, value in options.items()
        }
        if options.get(level_name):
            values[level_name] = ",".join(f"{level:g}" for level in sorted(set(options[level_name])))
        varying_names = (level_name, *self.filter_options)
        defaults = self.options_model().model_dump(mode="json")
        return SetupInfo(
            options=shown,
            instrument={name: value for name, value in values.items() if name not in varying_names},
            labels=[
                f"{name} {value}" for name, value in values.items() if options[name] != defaults.get(name)
            ],
            is_private=any(options.get(name) for name in file_options),
        )

    def compact_setup(self, setup: Setup) -> None:
        """Replaces file contents by digests, in the copy of `setup` that run listings read."""
        options = decode_payload(setup)
        for name in get_path_options(self.options_model):
            value = options.get(name) or []
            for file in value if isinstance(value, list) else [value]:
                file["text"] = derive_id(file["text"])
        setup.plugin.CopyFrom(encode_payload(self.name, options))

    def prepare_dry_run(self, plan: PlanResponse) -> None:
        """Edits `plan` so that it plays at once and calls no external service."""
        return

    def get_task_facets(self, task: Task) -> TaskFacets:
        return TaskFacets(task.level, task.split or "train", task.variant)

    def get_lineup_indexes(self, header: Header) -> Mapping[str, int]:
        """For each actor, the index of its brain in the run's lineup."""
        return {seat.actor: seat.lineup_index for seat in header.seats}

    def list_state_changes(self, step: Step) -> list[str]:
        """One line for each update that `step` made to the state. Transcripts show them after the step."""
        return []

    def get_canary(self, header: Header) -> str:
        """A string that reports must carry so that the task can be filtered out of training data."""
        return ""

    def is_requested_before(self, decision: Decision, step: Step) -> bool:
        """Whether another actor's `decision` was requested before `step`, so that a fork restores it."""
        return False


class UninstalledEnvironment(Environment):
    """Substitutes for a plug-in that has stored runs, so that they can be listed, exported and restored."""

    def create_simulation(self, settings: Settings) -> Simulation:
        raise NotImplementedError

    def load_scoring(self) -> Scoring:
        raise NotImplementedError

    def describe_setup(self, setup: Setup) -> SetupInfo:
        # Only the plug-in could determine which options hold the user's own material.
        return SetupInfo(options=decode_payload(setup), is_private=True)

    def compact_setup(self, setup: Setup) -> None:
        return


def _get_file_names(value: Any) -> str | list[str]:
    if isinstance(value, list):
        return [file["name"] for file in value]
    return str(value["name"]) if value else ""
