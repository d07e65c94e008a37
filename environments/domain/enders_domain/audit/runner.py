"""Plays given steps through the real turn loop and scorer of a domain, in the current process."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from enders_api.v1.decision_pb2 import Observation, Reply
from enders_api.v1.environment_pb2 import EpisodeSpec, PlayResponse, Prompt, Setup, Task
from enders_api.v1.record_pb2 import Entry, Finding, Step, Verdict
from enders_common.plugin.direct_client import DirectBrainClient
from enders_common.plugin.episode import Episode
from enders_common.plugin.scripts import Script
from enders_desk.simulation import EpisodeStart, TurnBasedSimulation
from enders_domain.agents.script import StepScript
from enders_domain.scoring.scorer import DomainScorer
from enders_domain.simulation.cases import PlannedTurn
from enders_domain.simulation.domain import Domain
from enders_domain.simulation.episode_state import DomainEpisodeState
from enders_domain.simulation.playback import resolve_turn
from enders_domain.simulation.rulebook import PROMPTS
from enders_domain.simulation.simulation import DomainEpisodeFactory

# The steps to play, or a function that yields each one from the current state.
type Strategy = Iterable[PlannedTurn] | Callable[[DomainEpisodeState], Iterable[PlannedTurn]]


@dataclass(frozen=True)
class EpisodeResult:
    record: list[Entry]
    findings: list[Finding]
    verdict: Verdict

    @property
    def steps(self) -> list[Step]:
        return [entry.step for entry in self.record if entry.HasField("step")]

    @property
    def observations(self) -> list[Observation]:
        return [entry.decision.observation for entry in self.record if entry.HasField("decision")]


def create_task(scenario: str, twin: str, seed: int, level: int) -> Task:
    return Task(id=f"{scenario}/{level}/{twin}", cluster=scenario, variant=twin, seed=seed, level=level)


class EpisodeRunner(TurnBasedSimulation):
    def __init__(self, domain: Domain, prompt: str = "rules") -> None:
        super().__init__(PROMPTS)
        self.factory, self._prompt = DomainEpisodeFactory(domain, "domain"), Prompt(name=prompt)

    def list_tasks(self, setup: Setup) -> list[Task]:
        raise NotImplementedError

    def get_rules_version(self, setup: Setup) -> str:
        raise NotImplementedError

    async def start_episode(self, episode: Episode) -> EpisodeStart:
        return self._start

    def play_steps(self, task: Task, strategy: Strategy) -> EpisodeResult:
        def create_script(state: DomainEpisodeState) -> Script:
            turns = strategy(state) if callable(strategy) else strategy
            return StepScript(resolve_turn(state, turn) for turn in turns)

        return self.play_script(task, create_script)

    def play_script(self, task: Task, create_script: Callable[[DomainEpisodeState], Script]) -> EpisodeResult:
        """Raises UserError, with the file and the line, if an expression of the domain raises an error."""
        self._start = self.factory.start_episode(task, self._prompt)
        state, response = self._start.state, PlayResponse()
        assert isinstance(state, DomainEpisodeState)
        agent = _ScriptAgent(create_script(state))
        episode = Episode(EpisodeSpec(task=task), DirectBrainClient(lambda _: agent), response.entries.add)
        # The agent answers at once, so the coroutine never suspends and needs no event loop.
        try:
            self.play_episode(episode).send(None)
        except StopIteration as stop:
            episode.record_end(stop.value)
        if state.error:
            raise state.error.location.create_error(
                f"{state.error.cause}, in {task.id} with seed {task.seed}"
            )
        record = list(response.entries)
        scorer = DomainScorer(record[0].header)
        findings = [finding for entry in record for finding in scorer.process_entry(entry)]
        return EpisodeResult(record, findings, scorer.create_verdict())


@dataclass
class _ScriptAgent:
    script: Script

    async def request_reply(self, observation: Observation) -> Reply:
        return self.script.create_reply(observation)
