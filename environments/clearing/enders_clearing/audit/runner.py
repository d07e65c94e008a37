"""Plays and scores one episode of The Clearing in this process, without gRPC."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.clearing_pb2 import ClearingSetup
from enders_api.v1.environment_pb2 import EpisodeSpec, Setup
from enders_api.v1.model_pb2 import Model
from enders_api.v1.record_pb2 import Entry, Finding, Verdict
from enders_brain.agents.scripted import ScriptedAgent
from enders_clearing.scoring.metrics import SCORING
from enders_clearing.simulation.simulation import ClearingSimulation
from enders_common.plugin.agent import Agent
from enders_common.plugin.direct_client import DirectBrainClient
from enders_common.plugin.episode import Episode
from enders_common.rpc.brain_client import FaultError

GAME = ClearingSimulation()


@dataclass
class ScoringResult:
    findings: list[Finding]
    verdict: Verdict


def build_scripted_spec(seed: int, lineup: Sequence[str], options: ClearingSetup) -> EpisodeSpec:
    """The first agent in `lineup` is the evaluated one."""
    plan = GAME.create_plan(Setup(seed=seed, limit=1, clearing=options))
    models = [Model(name=f"scripted/{name}", provider="scripted", model_id=name) for name in lineup]
    return EpisodeSpec(task=plan.tasks[0], prompt=plan.setup.prompts[0], model=models[0], lineup=models)


async def play_episode(
    spec: EpisodeSpec,
    create_agent: Callable[[SeatSpec], Agent] = ScriptedAgent,
    game: ClearingSimulation = GAME,
) -> list[Entry]:
    record: list[Entry] = []

    def emit_entry(**fields: Any) -> Entry:
        record.append(Entry(**fields))
        return record[-1]

    episode = Episode(spec, DirectBrainClient(create_agent), emit_entry)
    try:
        episode.record_end(await game.play_episode(episode))
    except FaultError as error:
        episode.record_fault(error.fault)
    return record


def score_record(record: Sequence[Entry]) -> ScoringResult:
    scorer = SCORING.create_scorer(record[0].header)
    findings = [finding for entry in record[1:] for finding in scorer.process_entry(entry)]
    return ScoringResult(findings, scorer.create_verdict())
