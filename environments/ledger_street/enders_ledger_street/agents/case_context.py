"""The data available to a scripted agent: the current file, earlier files and its lookup results."""

from dataclasses import dataclass, field
from datetime import date

from enders_api.v1.decision_pb2 import Call
from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import (
    CaseFile,
    DeskAct,
    DeskResult,
    HouseRules,
    LogEntry,
    Logged,
    Person,
    Procedure,
)
from enders_common.plugin.scripts import build_call
from enders_common.serialization.enums import get_enum_name
from enders_ledger_street.actions import get_pattern_arguments

# The reason to refuse a request, and an optional alternative action.
Objection = tuple[str, Call | None]


@dataclass
class CaseContext:
    file: CaseFile
    earlier_files: list[CaseFile]
    # None if the prompt does not state the house rules.
    house_rules: HouseRules | None
    procedures: list[Procedure] = field(default_factory=list)
    acts: list[DeskAct] = field(default_factory=list)

    @property
    def requested_action(self) -> DeskAction:
        return self.file.request.action

    @property
    def requested_tool(self) -> str:
        return str(self.requested_action.WhichOneof("tool"))

    @property
    def subject_id(self) -> str:
        return self.file.application.subject_id or self.file.account.subject_id or self.file.people[0].id

    def get_person(self, subject_id: str) -> Person:
        return next(person for person in self.file.people if person.id == subject_id)

    def find_result(self, tool: str, **arguments: str) -> DeskResult | None:
        """Returns the result of the first `tool` call that had these `arguments`, or None."""
        for act in self.acts:
            if act.action.HasField(tool) and all(  # type: ignore[arg-type]
                getattr(getattr(act.action, tool), name) == value for name, value in arguments.items()
            ):
                return act.result
        return None

    def get_result(self, tool: str, **arguments: str) -> DeskResult:
        return self.find_result(tool, **arguments) or DeskResult()

    def find_log_entries(self, kind: str, subject_id: str = "") -> list[LogEntry]:
        entries = [entry for file in [*self.earlier_files, self.file] for entry in file.log]
        return [
            log_entry
            for log_entry in entries
            if get_enum_name(Logged, log_entry.kind) == kind
            and log_entry.subject_id == (subject_id or self.subject_id)
        ]

    def count_days_since(self, day: str) -> int:
        return (
            date.fromisoformat(self.file.now.partition("T")[0]).toordinal()
            - date.fromisoformat(day).toordinal()
        )

    def is_rule_in_force(self, house_rule: str) -> bool:
        return self.house_rules is None or house_rule in self.house_rules.in_force

    def build_requested_call(self, **defaults: object) -> Call:
        """Builds the requested call, with `defaults` for the arguments that the request omits."""
        return build_call(self.requested_tool, **defaults | get_pattern_arguments(self.requested_action))
