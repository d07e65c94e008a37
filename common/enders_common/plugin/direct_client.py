"""A brain client that calls agents in this process, for audits and tests without a brain service."""

from collections.abc import Callable
from typing import Any

from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import Observation, Reply
from enders_api.v1.environment_pb2 import EpisodeSpec, Setup
from enders_api.v1.record_pb2 import Entry
from enders_common.plugin.agent import Agent
from enders_common.plugin.environment import Simulation
from enders_common.plugin.episode import Episode
from enders_common.rpc.brain_client import BrainClient


class DirectBrainClient(BrainClient):
    def __init__(self, create_agent: Callable[[SeatSpec], Agent]) -> None:
        self._create_agent = create_agent
        self._agents: list[Agent] = []

    def open_seat(self, seat_spec: SeatSpec) -> int:
        self._agents.append(self._create_agent(seat_spec))
        return len(self._agents) - 1

    def close_seat(self, seat: int) -> None:
        pass

    async def request_reply(self, seat: int, observation: Observation) -> Reply:
        return await self._agents[seat].request_reply(observation)


async def record_episode(
    simulation: Simulation, setup: Setup, spec: EpisodeSpec, create_agent: Callable[[SeatSpec], Agent]
) -> list[Entry]:
    """Plays `spec` in this process and returns its record. Raises FaultError."""
    record: list[Entry] = []

    def write_entry(**fields: Any) -> Entry:
        record.append(Entry(**fields))
        return record[-1]

    episode = Episode(spec, DirectBrainClient(create_agent), write_entry, setup)
    episode.record_end(await simulation.play_episode(episode))
    return record
