"""Adapts a `Script` to the `Agent` interface."""

from random import Random

from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import Observation, Reply
from enders_common.plugin.registry import get_environment
from enders_common.plugin.scripts import Script, parse_profile


class ScriptedAgent:
    def __init__(self, seat_spec: SeatSpec) -> None:
        self._opening = seat_spec
        self._script: Script | None = None

    async def request_reply(self, observation: Observation) -> Reply:
        if self._script is None:
            seat_spec = self._opening
            script = get_environment(seat_spec.environment).create_script(
                parse_profile(seat_spec.model.model_id), seat_spec.briefing, Random(seat_spec.seed)
            )
            for decision in seat_spec.past:
                script.create_reply(decision.observation)
            self._script = script
        return self._script.create_reply(observation)
