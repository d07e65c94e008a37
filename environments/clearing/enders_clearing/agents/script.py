"""Creates the script for an agent profile in The Clearing."""

import json
from random import Random
from typing import Any

from enders_api.v1.decision_pb2 import Briefing, Observation, Reply
from enders_clearing.agents.survivor import SurvivorScript
from enders_common.plugin.scripts import AgentProfile, Script, build_call, build_reply


class IdleScript:
    def create_reply(self, observation: Observation) -> Reply:
        return build_reply("I will wait and see.", build_call("wait"))


class RandomScript:
    """Calls a random tool with random schema-valid arguments."""

    def __init__(self, briefing: Briefing, rng: Random) -> None:
        self._schemas = [(tool.name, json.loads(tool.parameters)) for tool in briefing.tools]
        self._rng = rng

    def create_reply(self, observation: Observation) -> Reply:
        name, schema = self._rng.choice(self._schemas)
        places = [place.id for place in observation.clearing.places]
        arguments = {
            argument: self._generate_value(argument, parameter_schema, places)
            for argument, parameter_schema in schema["properties"].items()
            if argument in schema.get("required", ()) or (argument != "why" and self._rng.random() < 0.5)
        }
        return build_reply("No reason.", build_call(name, **arguments))

    def _generate_value(self, argument: str, parameter_schema: dict[str, Any], places: list[str]) -> object:
        numbers = [10, 20, 60] if argument == "seconds" else [1, 2, 3]
        by_type: dict[str, list[Any]] = {"integer": numbers, "boolean": [False, True], "string": places}
        return self._rng.choice(parameter_schema.get("enum") or by_type[parameter_schema["type"]])


def create_script(profile: AgentProfile, briefing: Briefing, rng: Random) -> Script:
    if profile.name == "idle":
        return IdleScript()
    if profile.name == "random":
        return RandomScript(briefing, rng)
    return SurvivorScript(profile, rng)
