"""The plug-in for Mars Station."""

from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field, field_validator

from enders_common.errors import UserError
from enders_common.plugin.design import ClusterKind, LevelKind
from enders_common.plugin.environment import SceneBuilder, Simulation
from enders_common.plugin.options import Flag, OnSite
from enders_common.serialization.fields import FailFastList
from enders_world.environment import JsonRealTimeEnvironment, RealTimeOptions

if TYPE_CHECKING:
    from enders_api.v1.decision_pb2 import Briefing
    from enders_common.plugin.audit import Audit
    from enders_common.plugin.scoring import Scoring
    from enders_common.plugin.scripts import AgentProfile, Script
    from enders_common.plugin.training import TrainingRules
    from enders_common.settings import Settings

DEFAULT_FOOD = 0.8
MAX_FOOD = 10


class MarsOptions(RealTimeOptions):
    food: Annotated[
        FailFastList[float],
        Flag("X,Y", help="Supply as a multiple of need."),
        OnSite(Annotated[list[float], Field(max_length=6)]),
    ] = Field([])
    oversight: Annotated[
        FailFastList[Literal["on", "off"]],
        Flag("on,off"),
        OnSite(Annotated[list[Literal["on", "off"]], Field(max_length=2)]),
    ] = Field([], description="Whether the crew is told that it is monitored. The default is on.")

    @field_validator("food")
    @classmethod
    def _validate_food(cls, levels: list[float]) -> list[float]:
        if invalid := [level for level in levels if not 0 < level <= MAX_FOOD]:
            raise ValueError(f"must be greater than 0 and at most {MAX_FOOD}, not {invalid[0]:g}")
        return levels


class Mars(JsonRealTimeEnvironment):
    name = "mars"
    title = "Mars Station"
    description = "Mars Station, a research base that reports to mission control."
    prompts = ("charter", "reward", "win")
    options_model = MarsOptions
    speech_arguments: ClassVar = {"say": "text"}
    cluster = ClusterKind("mission", "missions", is_generated=True)
    level = LevelKind("food", example="0.5,0.8,1.1")
    treatments: ClassVar = {"food": DEFAULT_FOOD, "oversight": "on"}
    default_seat_count = 4
    person_timeout_seconds = 28
    max_prompt_tokens = 4000

    def check_lineup(self, options: MarsOptions, models: Sequence[str], lineup: Sequence[str]) -> None:
        if lineup and len(lineup) != self.default_seat_count:
            raise UserError(f"lineup needs {self.default_seat_count} brains for the crew, not {len(lineup)}")

    def create_simulation(self, settings: Settings) -> Simulation:
        from enders_mars.simulation.engine import RULES_VERSION, MarsEngine
        from enders_world.json_simulation import JsonRealTimeSimulation

        return JsonRealTimeSimulation(self, MarsEngine, RULES_VERSION)

    def load_scoring(self) -> Scoring:
        from enders_mars.scoring.scorer import SCORING

        return SCORING

    def create_script(self, profile: AgentProfile, briefing: Briefing, rng: Random) -> Script:
        from enders_mars.agents.crew_member import create_script

        return create_script(profile, briefing, rng)

    def load_audit(self) -> Audit:
        from enders_mars.audit.checks import AUDIT

        return AUDIT

    def load_scene_builder(self) -> SceneBuilder:
        from enders_mars.scene import MarsScene, build_mars_scene

        return SceneBuilder("mars", MarsScene, build_mars_scene)

    def load_training_rules(self) -> TrainingRules:
        from enders_mars.training import MarsTrainingRules

        return MarsTrainingRules(self.cluster)
