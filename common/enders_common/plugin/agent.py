"""The interface between the brain service and an agent."""

from typing import Protocol

from enders_api.v1.decision_pb2 import Observation, Reply


class Agent(Protocol):
    """Plays one seat. It is created from a `SeatSpec`, whose `past` decisions are its history."""

    async def request_reply(self, observation: Observation) -> Reply:
        """Raises FaultError when there is no reply."""
