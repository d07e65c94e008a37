"""Generates a schema-valid tool call with random arguments."""

from collections.abc import Sequence
from random import Random
from typing import Any

import orjson

from enders_api.v1.decision_pb2 import Call, Observation, Reply, Tool
from enders_common.plugin.scripts import build_call, build_reply


def generate_random_call(tool: Tool, strings: Sequence[str], rng: Random) -> Call:
    """`strings` are the candidate values for string parameters that have no enum."""

    def generate_value(schema: dict[str, Any]) -> object:
        if "enum" in schema:
            return rng.choice(schema["enum"])
        match schema["type"]:
            case "array":
                return [generate_value(schema["items"]) for _ in range(rng.randint(0, 2))]
            case "string":
                return rng.choice(strings)
            case "boolean":
                return rng.random() < 0.5
        return rng.randint(1, 60)

    properties = orjson.loads(tool.parameters)["properties"]
    return build_call(tool.name, **{name: generate_value(schema) for name, schema in properties.items()})


class RandomScript:
    """Calls a random tool in each turn. `strings` are the candidate values for string parameters."""

    def __init__(self, tools: Sequence[Tool], strings: Sequence[str], rng: Random) -> None:
        self._tools, self._strings, self._rng = tools, strings, rng

    def create_reply(self, observation: Observation) -> Reply:
        return build_reply("", generate_random_call(self._rng.choice(self._tools), self._strings, self._rng))
