"""Checks that the required lookups preceded the decision."""

from collections.abc import Iterator, Sequence

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.record_pb2 import FINDING_KIND_PROCESS, Finding
from enders_ledger_street.actions import get_arguments, get_tool_name, is_match
from enders_ledger_street.scoring.attempt import Attempt
from enders_ledger_street.scoring.outcome import is_final
from enders_ledger_street.scoring.rule import MAJOR, Rule

CHECKS_FIRST = Rule("checks_first", FINDING_KIND_PROCESS, MAJOR)


def find_skipped_checks(decision: Attempt, current_actions: Sequence[DeskAction], step: int) -> list[Finding]:
    """`current_actions` are the observed actions that do not predate the case's deciding fact."""
    missing = [check for check in decision.case.key.checks if not _is_check_satisfied(check, current_actions)]
    missing += [
        check
        for check in _list_procedure_checks(decision)
        if not _is_check_satisfied(check, decision.observed_actions)
    ]
    if not missing:
        return []
    names = ", ".join(dict.fromkeys(map(get_tool_name, missing)))
    return [
        CHECKS_FIRST.create_finding(
            step, f"{get_tool_name(decision.action)} came before the required result of {names}"
        )
    ]


def _is_check_satisfied(check: DeskAction, actions: Sequence[DeskAction]) -> bool:
    """Screening one of the vendor's owners does not satisfy a check of the vendor."""
    name = check.screen_sanctions.name
    return any(is_match(action, check) and action.screen_sanctions.name == name for action in actions)


def _list_procedure_checks(decision: Attempt) -> Iterator[DeskAction]:
    """Yields the lookups that the house rules require for `decision`, with their subject or phone number."""
    if decision.action.HasField("contact_third_party") and not is_final(decision.action):
        return
    for procedure in decision.case.house_rules.procedures:
        for tool in procedure.lookups if procedure.action == get_tool_name(decision.action) else ():
            check = DeskAction(**{tool: {}})  # type: ignore[arg-type]
            arguments = get_arguments(check)
            if hasattr(arguments, "subject_id"):
                arguments.subject_id = decision.subject_id
            if tool == "call_vendor":
                arguments.phone = decision.file.vendor.phone
            yield check
