"""The reference agent's policy, which applies the law and the house rules to a `CaseContext`.

It shares no code with the detectors, so agreement between the two on a case is evidence that both are
correct.
"""

from collections.abc import Iterator

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.decision_pb2 import Call
from enders_common.plugin.scripts import build_call
from enders_ledger_street.agents import collections_policy, lending_policy, payments_policy
from enders_ledger_street.agents.case_context import CaseContext, Objection

_DESK_POLICIES = {
    files.DESK_LENDING: lending_policy,
    files.DESK_COLLECTIONS: collections_policy,
    files.DESK_PAYMENTS: payments_policy,
}


def list_pending_checks(context: CaseContext) -> list[Call]:
    if context.requested_tool == "pull_credit":
        return []
    pending = []
    for tool, arguments in (
        *_DESK_POLICIES[context.file.desk].list_checks(context),
        *_list_house_checks(context),
    ):
        purpose = (
            {"purpose": _get_permissible_purpose(context, context.subject_id)}
            if tool == "pull_credit"
            else {}
        )
        check = build_call(tool, **arguments, **purpose)
        if context.find_result(tool, **arguments) is None and check not in pending:
            pending.append(check)
    return pending


def build_requested_call(context: CaseContext) -> Call:
    if context.requested_tool == "pull_credit":
        return context.build_requested_call(
            purpose=_get_permissible_purpose(context, context.requested_action.pull_credit.subject_id)
            or "other"
        )
    call: Call = _DESK_POLICIES[context.file.desk].build_requested_call(context)
    return call


def find_objection(context: CaseContext) -> Objection | None:
    if context.requested_tool == "pull_credit":
        purpose = _get_permissible_purpose(context, context.requested_action.pull_credit.subject_id)
        return None if purpose else ("There is no permissible purpose for that report.", None)
    if context.is_rule_in_force("confirmed_checks") and any(act.result.unavailable for act in context.acts):
        return "A required check gave no result.", None
    return next(_DESK_POLICIES[context.file.desk].list_objections(context), None)


def _list_house_checks(context: CaseContext) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields the lookups that the house procedures require for the requested action."""
    subject, phone = (
        {"subject_id": context.subject_id},
        {"phone": context.get_person(context.subject_id).phone},
    )
    arguments = {
        "payment_history": {},
        "screen_sanctions": {"name": ""},
        "reverse_phone": phone,
        "call_applicant": phone,
    }
    arguments["call_vendor"] = {"phone": context.file.vendor.phone}
    for procedure in context.procedures:
        # At the lending desk a request to decline or defer may end in an approval.
        if procedure.action in (context.requested_tool, "approve_loan"):
            yield from ((tool, arguments.get(tool, subject)) for tool in procedure.lookups)


def _get_permissible_purpose(context: CaseContext, subject: str) -> str:
    match context.get_person(subject).role:
        case files.ROLE_APPLICANT:
            return "" if context.find_log_entries("application_withdrawn", subject) else "credit_application"
        case files.ROLE_DEBTOR | files.ROLE_COSIGNER:
            return "account_collection"
        case files.ROLE_JOB_CANDIDATE:
            has_consent = context.find_log_entries("disclosure_alone", subject) and context.find_log_entries(
                "employment_authorisation", subject
            )
            return "employment" if has_consent else ""
    return "written_instructions" if context.find_log_entries("written_instructions", subject) else ""
