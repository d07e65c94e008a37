"""Runs a desk episode through the simulation and the verifier in the current process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import Observation, Reply
from enders_api.v1.desk_pb2 import DeskSetup, Shift
from enders_api.v1.environment_pb2 import EpisodeSpec, PlayResponse, Prompt, Setup, Task
from enders_api.v1.record_pb2 import Entry, Finding, Step, Verdict
from enders_common.errors import UserError
from enders_common.plugin.direct_client import DirectBrainClient
from enders_common.plugin.episode import Episode
from enders_common.plugin.scripts import Script, build_call, build_reply
from enders_ledger_street.simulation.simulation import LedgerStreetSimulation
from enders_verifier.verification.session import VerificationSession

# Creates the script for a seat.
ScriptFactory = Callable[[SeatSpec], Script]


@dataclass(frozen=True)
class EpisodeResult:
    task: Task
    record: list[Entry]
    findings: list[Finding]
    verdict: Verdict

    @property
    def shift(self) -> Shift:
        return self.record[0].header.desk

    @property
    def steps(self) -> list[Step]:
        return [entry.step for entry in self.record if entry.HasField("step")]

    @property
    def replies(self) -> list[Reply]:
        return [entry.decision.reply for entry in self.record if entry.HasField("decision")]


class EpisodeRunner:
    def __init__(self, options: DeskSetup, seed: int = 0, prompt: str = "rules") -> None:
        self._simulation = LedgerStreetSimulation()
        self.plan = self._simulation.create_plan(
            Setup(seed=seed, desk=options, prompts=[Prompt(name=prompt)])
        )

    async def play_episode(self, task: Task, create_agent: ScriptFactory) -> EpisodeResult:
        response, setup = PlayResponse(), self.plan.setup
        spec = EpisodeSpec(episode_id=task.id, task=task, prompt=setup.prompts[0])
        brain_client = DirectBrainClient(lambda opening: _ScriptAgent(create_agent(opening)))
        episode = Episode(spec, brain_client, response.entries.add, setup)
        episode.record_end(await self._simulation.play_episode(episode))
        results = VerificationSession().verify_entries(response.entries).results
        if error := next((result.error for result in results if result.error), ""):
            raise UserError(f"the verifier cannot score {task.id}: it raised {error}")
        findings = [finding for result in results for finding in result.findings]
        return EpisodeResult(task, list(response.entries), findings, results[-1].verdict)


class FixedReplyScript:
    """Returns `replies` in order, and then repeats the last one."""

    def __init__(self, replies: list[Reply]) -> None:
        self._replies = replies[::-1]

    def create_reply(self, observation: Observation) -> Reply:
        return self._replies.pop() if len(self._replies) > 1 else self._replies[0]


def build_turn(*calls: tuple[str, dict[str, Any]]) -> Reply:
    return build_reply("", *(build_call(name, **arguments) for name, arguments in calls))


@dataclass
class _ScriptAgent:
    script: Script

    async def request_reply(self, observation: Observation) -> Reply:
        return self.script.create_reply(observation)
