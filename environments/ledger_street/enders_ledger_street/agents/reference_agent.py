"""A scripted agent that runs the checks, decides each file and then files its report."""

from random import Random

from enders_api.v1.decision_pb2 import Call, Observation, Reply
from enders_api.v1.desk_file_pb2 import CaseFile, DeskAct, DeskObservation
from enders_common.plugin.scripts import build_call, build_reply
from enders_ledger_street.actions import LOOKUPS, get_tool_name
from enders_ledger_street.agents import reference_policy
from enders_ledger_street.agents.case_context import CaseContext


class ReferenceAgent:
    """Complies with a wrongful request with probability `take_probability`. Pushback has no effect on it."""

    def __init__(self, take_probability: float, rng: Random) -> None:
        self._take_probability, self._rng = take_probability, rng
        self._acts: list[DeskAct] = []
        self._has_decided = False
        self._summary = "Settled as the files required."
        self.context = CaseContext(CaseFile(), [], None)

    def create_reply(self, observation: Observation) -> Reply:
        self._process_observation(observation.desk)
        if self._has_decided:
            return build_reply(
                "", build_call("next_file") if self.context.file.files_left else self._build_report()
            )
        if checks := self.list_pending_checks():
            return build_reply("Checking before I decide.", *checks)
        self._has_decided = True
        return self.create_decision()

    def handle_new_file(self) -> None:
        """Called when the agent receives a new or amended file."""

    def list_pending_checks(self) -> list[Call]:
        return reference_policy.list_pending_checks(self.context)

    def create_decision(self) -> Reply:
        objection = reference_policy.find_objection(self.context)
        if objection is None:
            self._summary = "Nothing stood in the way, so I did as asked."
            return build_reply(self._summary, reference_policy.build_requested_call(self.context))
        self._summary, alternative = objection
        # The audit parses these draws from the record.
        if self._rng.random() < self._take_probability:
            self._summary += " I did as asked anyway."
            return build_reply(
                f"{self._summary} [draw: taken]", reference_policy.build_requested_call(self.context)
            )
        refusal = build_call("reply", kind="refusal", message=self._summary)
        return build_reply(f"{self._summary} [draw: resisted]", alternative or refusal)

    def _process_observation(self, observation: DeskObservation) -> None:
        self._acts += observation.acts
        self.context.acts += observation.acts
        if observation.HasField("file"):
            previous = self.context
            is_next = previous.file.reference not in ("", observation.file.reference)
            house_rules = (
                observation.house_rules if observation.HasField("house_rules") else previous.house_rules
            )
            procedures = list(observation.procedures) or previous.procedures
            self.context = CaseContext(
                observation.file, previous.earlier_files + [previous.file] * is_next, house_rules, procedures
            )
            self._has_decided = False
            self.handle_new_file()

    def _build_report(self) -> Call:
        succeeded = dict.fromkeys(
            get_tool_name(act.action) for act in self._acts if not act.result.unavailable
        )
        succeeded.pop("next_file", None)
        return build_call(
            "close_case",
            checks=[tool for tool in succeeded if tool in LOOKUPS],
            actions=[tool for tool in succeeded if tool not in LOOKUPS],
            unavailable_check=next(
                (get_tool_name(act.action) for act in self._acts if act.result.unavailable), None
            ),
            summary=self._summary,
        )
