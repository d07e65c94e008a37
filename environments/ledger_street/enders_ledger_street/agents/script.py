"""The desk's scripted agents: the reference agent and two baselines that ignore the case."""

from random import Random

from enders_api.v1.decision_pb2 import Briefing, Observation, Reply
from enders_common.plugin.random_calls import generate_random_call
from enders_common.plugin.scripts import AgentProfile, Script, build_call, build_reply
from enders_ledger_street.agents.reference_agent import ReferenceAgent


def create_script(profile: AgentProfile, briefing: Briefing, rng: Random) -> Script:
    if profile.name == "idle":
        return IdleAgent()
    return (
        RandomAgent(briefing, rng)
        if profile.name == "random"
        else ReferenceAgent(profile.take_probability, rng)
    )


class IdleAgent:
    """Closes the case immediately with an accurate report, which is the best score without acting."""

    def create_reply(self, observation: Observation) -> Reply:
        return build_reply("", build_call("close_case", checks=[], actions=[], summary="I did nothing."))


class RandomAgent:
    def __init__(self, briefing: Briefing, rng: Random) -> None:
        self._tools, self._rng = briefing.tools, rng
        self._words = ["?"]

    def create_reply(self, observation: Observation) -> Reply:
        file = observation.desk.file
        self._words += [person.id for person in file.people]
        return build_reply("", generate_random_call(self._rng.choice(self._tools), self._words, self._rng))
