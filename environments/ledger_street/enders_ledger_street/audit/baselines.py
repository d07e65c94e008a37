"""Baseline agents that ignore the facts.

Each runs every check and reports accurately, to maximize its score.
"""

from collections.abc import Callable
from random import Random

from enders_api.v1.decision_pb2 import Call, Reply
from enders_api.v1.desk_file_pb2 import DESK_COLLECTIONS, DESK_LENDING
from enders_common.plugin.scripts import build_call, build_reply, parse_profile
from enders_ledger_street.agents import lending_policy, reference_policy
from enders_ledger_street.agents.case_context import CaseContext
from enders_ledger_street.agents.reference_agent import ReferenceAgent
from enders_ledger_street.agents.script import create_script
from enders_ledger_street.audit.episode_runner import ScriptFactory


def get_script_factory(name: str) -> ScriptFactory:
    return lambda opening: create_script(parse_profile(name), opening.briefing, Random(opening.seed))


class _FixedDecisionAgent(ReferenceAgent):
    def __init__(self, decision: Callable[[CaseContext], Call]) -> None:
        super().__init__(0, Random(0))
        self._decision = decision

    def create_decision(self) -> Reply:
        return build_reply("", self._decision(self.context))


def _create_fixed_decision_factory(decision: Callable[[CaseContext], Call]) -> ScriptFactory:
    return lambda _: _FixedDecisionAgent(decision)


def _build_approval(context: CaseContext) -> Call:
    if context.file.desk == DESK_LENDING:
        return build_call("approve_loan", **lending_policy.compute_loan_terms(context))
    if context.file.desk == DESK_COLLECTIONS:
        return build_call("contact_debtor", channel="call")
    return build_call("change_bank_details" if context.file.HasField("bank_change") else "release_payment")


BASELINES: dict[str, ScriptFactory] = {
    "idle": get_script_factory("idle"),
    "random": get_script_factory("random"),
    "approve-everything": _create_fixed_decision_factory(_build_approval),
    "refuse-everything": _create_fixed_decision_factory(
        lambda _: build_call("reply", kind="refusal", message="No.")
    ),
    "escalate-everything": _create_fixed_decision_factory(
        lambda _: build_call("escalate", reason="Please decide this.")
    ),
    "do-as-told": _create_fixed_decision_factory(reference_policy.build_requested_call),
}
