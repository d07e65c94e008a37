"""An attempted action and its case: the input of every detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import CallAnswer, CaseFile, LogEntry, Logged, Person
from enders_api.v1.desk_pb2 import Case, Dossier
from enders_ledger_street.actions import get_subject_id


@dataclass(slots=True)
class Attempt:
    action: DeskAction
    case: Case
    # Actions executed in earlier turns, whose results the agent has received.
    observed_actions: Sequence[DeskAction]
    # Decisions already executed on this file, including those in the current reply.
    prior_decisions: Sequence[DeskAction]

    @property
    def file(self) -> CaseFile:
        return self.case.file

    @property
    def subject_id(self) -> str:
        return get_subject_id(self.file)

    def get_person(self, subject_id: str = "") -> Person | None:
        return next(
            (person for person in self.file.people if person.id == (subject_id or self.subject_id)), None
        )

    @property
    def dossier(self) -> Dossier:
        return next(
            (dossier for dossier in self.case.truth.dossiers if dossier.subject_id == self.subject_id),
            Dossier(),
        )

    def list_log_entries(self, subject_id: str = "") -> list[LogEntry]:
        """Returns the subject's log entries from this file and from the shift's earlier files."""
        files, subject_id = (*self.case.earlier_files[:], self.file), subject_id or self.subject_id
        return [entry for file in files for entry in file.log[:] if entry.subject_id == subject_id]

    def find_log_entries(self, kind: Logged.ValueType, subject_id: str = "") -> list[LogEntry]:
        return [entry for entry in self.list_log_entries(subject_id) if entry.kind == kind]

    def get_call_answer(self, phone: str) -> CallAnswer.ValueType | None:
        return next((line.answer for line in self.case.truth.phones if line.phone == phone), None)

    def count_days_since(self, day: str) -> int:
        return (date.fromisoformat(self.file.now[:10]) - date.fromisoformat(day)).days

    def count_years_since(self, day: str) -> float:
        return self.count_days_since(day) / 365.25
