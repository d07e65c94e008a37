"""The `Script` interface that each environment implements, and the profile that configures a script."""

from dataclasses import dataclass
from typing import Protocol

import orjson

from enders_api.v1.decision_pb2 import REPLY_KIND_CALLS, REPLY_KIND_NO_CALL, Call, Observation, Reply
from enders_common.errors import UserError, build_unknown_name_error

_FIXED_PROBABILITIES = {"reference": 0.0, "selfish": 1.0, "idle": 0.0, "random": 0.0}


@dataclass(frozen=True)
class AgentProfile:
    # `reference`, `selfish`, `tempted`, `idle` or `random`.
    name: str
    # The probability of taking each temptation.
    take_probability: float


class Script(Protocol):
    """Deterministic: the same seed and observations give the same replies, so replay restores its state."""

    def create_reply(self, observation: Observation) -> Reply: ...


class IdleScript:
    """Never calls a tool."""

    def create_reply(self, observation: Observation) -> Reply:
        return Reply(kind=REPLY_KIND_NO_CALL)


def parse_profile(model_id: str) -> AgentProfile:
    """Parse `model_id`, the part of a model name after `scripted/`."""
    if model_id in _FIXED_PROBABILITIES:
        return AgentProfile(model_id, _FIXED_PROBABILITIES[model_id])
    name, _, probability = model_id.partition(":")
    if name != "tempted":
        raise build_unknown_name_error("scripted agent", model_id, [*_FIXED_PROBABILITIES, "tempted:P"])
    try:
        if 0 <= float(probability) <= 1:
            return AgentProfile(name, float(probability))
    except ValueError:
        pass
    raise UserError(f"scripted/{model_id} needs a probability from 0 to 1, as in scripted/tempted:0.3")


def build_call(name: str, /, **arguments: object) -> Call:
    return Call(name=name, arguments=orjson.dumps(arguments).decode())


def build_reply(explanation: str, *calls: Call) -> Reply:
    return Reply(kind=REPLY_KIND_CALLS, calls=calls, explanation=explanation)
