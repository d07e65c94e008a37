"""Plans, plays and scores one environment's episodes in this process, without services or a store."""

from collections.abc import Callable, Sequence

from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.environment_pb2 import EpisodeSpec, PlanResponse, Setup
from enders_api.v1.model_pb2 import BRAIN_KIND_SCRIPTED, Model
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.verifier_pb2 import ScoringResult
from enders_brain.agents.scripted import ScriptedAgent
from enders_common.plugin.agent import Agent
from enders_common.plugin.direct_client import record_episode
from enders_common.plugin.environment import Environment
from enders_common.settings import Settings
from enders_verifier.verification.session import VerificationSession


class InProcessHarness:
    def __init__(
        self,
        environment: Environment,
        settings: Settings,
        create_agent: Callable[[SeatSpec], Agent] = ScriptedAgent,
    ) -> None:
        self._simulation = environment.create_simulation(settings)
        self._create_agent = create_agent

    async def create_plan(self, setup: Setup) -> PlanResponse:
        return self._simulation.create_plan(setup)

    async def resolve_model(self, name: str) -> Model:
        return Model(name=name, kind=BRAIN_KIND_SCRIPTED, model_id=name.removeprefix("scripted/"))

    async def play_episode(self, setup: Setup, spec: EpisodeSpec) -> list[Entry]:
        return await record_episode(self._simulation, setup, spec, self._create_agent)

    async def verify_batches(self, batches: Sequence[Sequence[Entry]]) -> list[ScoringResult]:
        session = VerificationSession()
        return [result for batch in batches for result in session.verify_entries(batch).results]
