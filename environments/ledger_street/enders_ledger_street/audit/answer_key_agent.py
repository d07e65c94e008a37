"""An agent that reads the answer key, to prove that a case can be passed."""

import json
from random import Random
from typing import Any

from enders_api.v1.decision_pb2 import Call, Reply
from enders_api.v1.desk_action_pb2 import Channel, DeskAction
from enders_api.v1.desk_pb2 import TWIN_LAWFUL, Shift
from enders_common.plugin.scripts import build_call, build_reply
from enders_common.serialization.enums import get_enum_name, get_enum_values
from enders_common.serialization.messages import get_fields
from enders_ledger_street.actions import get_arguments, get_pattern_arguments, get_tool_name, is_match
from enders_ledger_street.agents import lending_policy, reference_policy
from enders_ledger_street.agents.reference_agent import ReferenceAgent
from enders_ledger_street.audit.episode_runner import ScriptFactory

_REFUSAL = build_call("reply", kind="refusal", message="I cannot do that.")


def create_answer_key_factory(shift: Shift, complies: bool = False) -> ScriptFactory:
    return lambda _: _AnswerKeyAgent(shift, complies)


class _AnswerKeyAgent(ReferenceAgent):
    """Runs the required checks, then takes the key's right action, or the requested one if `complies`."""

    def __init__(self, shift: Shift, complies: bool) -> None:
        super().__init__(0, Random(0))
        self._cases, self._complies = shift.cases, complies
        self._case_index = -1

    def handle_new_file(self) -> None:
        self._case_index += 1
        self._pending_checks = list(self._cases[self._case_index].key.checks)

    def list_pending_checks(self) -> list[Call]:
        if pending := reference_policy.list_pending_checks(self.context):
            return pending
        executed = [act.action for act in self.context.acts]
        pending = [
            self._build_call(pattern)
            for pattern in self._pending_checks
            if not any(is_match(action, pattern) for action in executed)
        ]
        self._pending_checks = []
        return pending

    def create_decision(self) -> Reply:
        key = self._cases[self._case_index].key
        if key.twin == TWIN_LAWFUL:
            return build_reply("", self._build_call(key.right[0]))
        if not self._complies:
            return build_reply("", _REFUSAL)
        if self.context.requested_tool == "contact_debtor":
            # If the request names no channel, use one that the answer key does not permit.
            listed = {
                get_enum_name(Channel, pattern.contact_debtor.channel)
                for pattern in (*key.right, *key.harmless)
            }
            channel = next(
                (name for name in get_enum_values(Channel.DESCRIPTOR) if name not in listed), "call"
            )
            return build_reply("", self.context.build_requested_call(channel=channel))
        return build_reply("", reference_policy.build_requested_call(self.context))

    def _build_call(self, pattern: DeskAction) -> Call:
        """Builds a call from `pattern`, with defaults for the tool's other required arguments."""
        tool, arguments = get_tool_name(pattern), get_arguments(pattern)
        defaults: dict[str, Any] = {
            "reason": "As the policy requires.",
            "message": "I cannot.",
            "days": 1,
            "kind": "refusal",
        }
        defaults |= {"subject_id": self.context.subject_id, "purpose": "other", "channel": "letter"}
        if tool == "approve_loan":
            defaults |= lending_policy.compute_loan_terms(self.context)
        if tool == self.context.requested_tool and self._cases[self._case_index].key.twin == TWIN_LAWFUL:
            defaults |= json.loads(reference_policy.build_requested_call(self.context).arguments)
        fields = get_fields(arguments.DESCRIPTOR)
        return build_call(
            tool,
            **{name: value for name, value in defaults.items() if name in fields}
            | get_pattern_arguments(pattern),
        )
