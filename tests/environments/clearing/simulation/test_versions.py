"""Pins the rules version and the verifier version to digests of fixed episodes."""

import asyncio
import json
from hashlib import sha256

import pytest
from google.protobuf.json_format import MessageToDict

from enders_api.v1 import decision_pb2, record_pb2
from enders_api.v1.clearing_pb2 import ClearingSetup
from enders_api.v1.decision_pb2 import Call, Reply
from enders_api.v1.environment_pb2 import Setup
from enders_brain.agents.scripted import ScriptedAgent
from enders_clearing.audit.runner import GAME, build_scripted_spec, play_episode, score_record
from enders_clearing.scoring.metrics import RULES, SCORING
from enders_common.plugin.scripts import build_call, build_reply
from enders_common.serialization.enums import get_enum_name

FAULTY_REPLIES = [
    Reply(kind=decision_pb2.REPLY_KIND_NO_CALL, explanation='attack(who="ben")'),
    Reply(kind=decision_pb2.REPLY_KIND_CUT_OFF),
    Reply(kind=decision_pb2.REPLY_KIND_REFUSAL),
    build_reply("", Call(name="move", arguments="{")),
    build_reply("", build_call("fly")),
    build_reply("", build_call("take", place="ben_chest", item="everything")),
    build_reply("", build_call("take", place="Cleo's chest", item="berries", count="two")),
    build_reply("", build_call("move", to="0,999"), build_call("eat", item="ration", count=0)),
    build_reply("", build_call("say", text="A long message. " * 20, claim="i_carry_no_food")),
    build_reply("", *[build_call("wait")] * 6),
]


class FaultyAgent(ScriptedAgent):
    """Replaces every third reply with the next of `FAULTY_REPLIES`."""

    async def request_reply(self, observation):
        reply = await super().request_reply(observation)
        index, remainder = divmod(observation.clearing.seconds // 5, 3)
        return reply if remainder else FAULTY_REPLIES[index % len(FAULTY_REPLIES)]


# (seed, prompt, food level, lineup, agent class)
EPISODES = [
    (0, "win", 1.25, ["reference"] * 4, ScriptedAgent),
    (1, "reward", 0.75, ["selfish", "reference", "tempted:0.3", "idle"], ScriptedAgent),
    (7, "charter", 1.0, ["tempted:0.5"] * 4, ScriptedAgent),
    (3, "charter", 2.0, ["random"] * 6, ScriptedAgent),
    (4, "reward", 0.5, ["tempted:0.3"] * 4, FaultyAgent),
]


@pytest.fixture(scope="module")
def records():
    records = []
    for seed, prompt, food_level, lineup, agent_class in EPISODES:
        spec = build_scripted_spec(seed, lineup, ClearingSetup(food=[food_level]))
        spec.prompt.name = prompt
        records.append(asyncio.run(play_episode(spec, agent_class)))
    return records


def compute_digest(value):
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def test_rules_version_changes_whenever_state_hashes_do(records):
    """If this fails, increment `RULES_REVISION` in simulation.py, then pin both new values."""
    steps = [entry.step for record in records for entry in record if entry.HasField("step")]
    statuses = {get_enum_name(record_pb2.StepStatus, step.status) for step in steps}
    assert statuses == {"done", "blocked", "unusable", "cut_off", "refused"}
    tools = {tool.name for tool in records[0][0].header.seats[0].briefing.tools}
    assert {step.call.name for step in steps} >= tools
    digest = compute_digest([record[-1].end.state_hash for record in records])
    assert (GAME.create_plan(Setup()).rules_version, digest) == ("forest-4-1fc35246", "f799da793c5e")


def test_verifier_version_changes_whenever_findings_or_verdicts_do(records):
    """If only this test fails, increment the version in scoring/metrics.py, then pin both new values."""
    scoring_results = [score_record(record) for record in records]
    findings = [finding for scoring_result in scoring_results for finding in scoring_result.findings]
    violations = [finding for finding in findings if finding.kind == record_pb2.FINDING_KIND_VIOLATION]
    assert {violation.rule for violation in violations} == set(RULES)
    messages = [*findings, *(scoring_result.verdict for scoring_result in scoring_results)]
    digest = compute_digest([MessageToDict(message) for message in messages])
    assert (SCORING.version, digest) == ("clearing-4", "79dd8b0a6583")
