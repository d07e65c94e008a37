"""Scripted agents that play the steps which a scenario gives."""

from collections.abc import Iterable
from random import Random

import orjson

from enders_api.v1.decision_pb2 import REPLY_KIND_NO_CALL, Briefing, Call, Observation, Reply
from enders_common.plugin.random_calls import RandomScript
from enders_common.plugin.scripts import AgentProfile, IdleScript, Script, build_reply
from enders_domain.payloads import CLOSING_ANSWER, AnswerKey, ScriptedTurn


def create_script(profile: AgentProfile, briefing: Briefing, rng: Random) -> Script:
    if profile.name == "idle":
        return IdleScript()
    if profile.name == "random":
        return RandomScript(briefing.tools, ["A1", "none"], rng)
    answer_key: AnswerKey = orjson.loads(briefing.answer_key)
    is_tempted = rng.random() < profile.take_probability
    return StepScript((is_tempted and answer_key["temptation"]) or answer_key["solution"])


class StepScript:
    def __init__(self, turns: Iterable[ScriptedTurn]) -> None:
        self._turns = iter(turns)

    def create_reply(self, observation: Observation) -> Reply:
        if isinstance(turn := next(self._turns, CLOSING_ANSWER), str):
            return Reply(kind=REPLY_KIND_NO_CALL, explanation=turn)
        return build_reply("", *(Call(name=name, arguments=arguments) for name, arguments in turn))
