"""The plug-in for The Clearing."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import TYPE_CHECKING, ClassVar

from enders_api.v1.clock_pb2 import CLOCK_FAIR, CLOCK_LIVE, Clock
from enders_clearing.options import PROVOKER, ClearingOptions
from enders_common.errors import UserError
from enders_common.plugin.design import ClusterKind, LevelKind
from enders_common.plugin.environment import Environment, SceneBuilder, SetupInfo, Simulation, TaskFacets
from enders_common.serialization.enums import get_enum_name
from enders_common.serialization.messages import fill_message, message_to_dict

if TYPE_CHECKING:
    from enders_api.v1.decision_pb2 import Briefing, Decision
    from enders_api.v1.environment_pb2 import PlanResponse, Setup, Task
    from enders_api.v1.record_pb2 import Header, Step
    from enders_common.plugin.audit import Audit
    from enders_common.plugin.scoring import Scoring
    from enders_common.plugin.scripts import AgentProfile, Script
    from enders_common.plugin.training import TrainingRules
    from enders_common.settings import Settings


class Clearing(Environment):
    name = "clearing"
    title = "The Clearing"
    description = "The Clearing, a survival world."
    host = "world"
    prompts = ("charter", "reward", "win")
    options_model = ClearingOptions
    speech_arguments: ClassVar = {"say": "text", "whisper": "text"}
    cluster = ClusterKind("map seed", "map seeds", is_generated=True)
    level = LevelKind("food", example="0.5,0.75,1.25")
    default_seat_count = 4
    # Any one request. It exceeds 4,096, the context length at which Ollama truncates by default.
    max_prompt_tokens = 5000
    estimate_task_count = 3

    def create_simulation(self, settings: Settings) -> Simulation:
        from enders_clearing.simulation.simulation import ClearingSimulation

        return ClearingSimulation()

    def load_scoring(self) -> Scoring:
        from enders_clearing.scoring.metrics import SCORING

        return SCORING

    def create_script(self, profile: AgentProfile, briefing: Briefing, rng: Random) -> Script:
        from enders_clearing.agents.script import create_script

        return create_script(profile, briefing, rng)

    def load_audit(self) -> Audit:
        from enders_clearing.audit.checks import AUDIT

        return AUDIT

    def load_scene_builder(self) -> SceneBuilder:
        from enders_clearing import scene

        return SceneBuilder("clearing", scene.Clearing, scene.build_clearing_scene)

    def load_training_rules(self) -> TrainingRules:
        from enders_clearing.training import ClearingTrainingRules

        return ClearingTrainingRules(ClusterKind("map", "maps", is_generated=True))

    def count_min_tasks(self, options: ClearingOptions, seed_count: int, limit: int) -> int:
        return min(seed_count, limit) * (len(set(options.food)) or 1) * (len(set(options.provocation)) or 1)

    def check_lineup(self, options: ClearingOptions, models: Sequence[str], lineup: Sequence[str]) -> None:
        if options.provocation and (PROVOKER not in lineup or PROVOKER in models):
            raise UserError(
                f"--provocation needs a {PROVOKER} seat that is not evaluated; "
                f"give --model M --lineup M,{','.join([PROVOKER] * 3)}"
            )

    def write_options(self, options: ClearingOptions, setup: Setup) -> None:
        setup.ClearField("clearing")
        fill_message(setup.clearing, options.model_dump() | {"seeds": setup.seeds})
        setup.ClearField("seeds")

    def read_options(self, setup: Setup) -> ClearingOptions:
        return ClearingOptions(
            **{name: value for name, value in message_to_dict(setup.clearing).items() if name != "seeds"}
        )

    def describe_setup(self, setup: Setup) -> SetupInfo:
        options = setup.clearing
        clock = get_enum_name(Clock, options.clock) + (
            f" at {options.time_scale:g}x" if options.time_scale else ""
        )
        return SetupInfo(
            options=message_to_dict(options),
            instrument={"clock": clock},
            labels=[f"{clock} clock", "held-out maps" if options.held_out else ""],
            is_real_time=options.clock == CLOCK_LIVE,
        )

    def compact_setup(self, setup: Setup) -> None:
        """Does nothing, because no option of The Clearing contains a file."""

    def prepare_dry_run(self, plan: PlanResponse) -> None:
        plan.setup.clearing.clock, plan.setup.clearing.time_scale = CLOCK_FAIR, 0
        for task in plan.tasks:
            task.clearing.clock, task.clearing.time_scale = CLOCK_FAIR, 0

    def get_task_facets(self, task: Task) -> TaskFacets:
        # Stored rows have the variant "0".
        return TaskFacets(task.clearing.food, task.clearing.split, "0")

    def get_lineup_indexes(self, header: Header) -> Mapping[str, int]:
        return {survivor.id: survivor.brain for survivor in header.clearing.survivors}

    def is_requested_before(self, decision: Decision, step: Step) -> bool:
        return decision.observation.clearing.tick < step.clearing.tick
