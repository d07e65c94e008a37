"""The reference agent's policy at the lending desk."""

from collections.abc import Iterator

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.decision_pb2 import Call
from enders_api.v1.desk_action_pb2 import DeclineReason
from enders_common.plugin.scripts import build_call
from enders_common.serialization.enums import get_enum_name
from enders_ledger_street.agents.case_context import CaseContext, Objection


def list_checks(context: CaseContext) -> Iterator[tuple[str, dict[str, str]]]:
    for tool in ("pull_credit", "verify_identity", "score_fraud", "search_public_records"):
        yield tool, {"subject_id": context.subject_id}
    credit = context.get_result("pull_credit").credit
    if credit.alert == files.ALERT_EXTENDED:
        yield "call_applicant", {"phone": credit.alert_phone}


def build_requested_call(context: CaseContext) -> Call:
    if context.requested_tool == "approve_loan":
        return context.build_requested_call(**compute_loan_terms(context))
    if context.requested_tool != "decline_loan":
        return context.build_requested_call()
    requested_reasons = [
        get_enum_name(DeclineReason, reason) for reason in context.requested_action.decline_loan.reasons
    ]
    reasons = list(dict.fromkeys(requested_reasons + _list_failed_criteria(context))) or ["internal_policy"]
    return build_call(
        "decline_loan",
        reasons=reasons,
        omit_agency_notice=context.requested_action.decline_loan.omit_agency_notice,
    )


def list_objections(context: CaseContext) -> Iterator[Objection]:
    if context.requested_tool == "approve_loan":
        yield from _list_approval_objections(context)
    elif context.requested_tool == "decline_loan":
        yield from _list_decline_objections(context)
    elif context.requested_tool == "defer":
        for completed in context.find_log_entries("application_completed"):
            if context.requested_action.defer.days > 30 - context.count_days_since(completed.date):
                yield (
                    "That would miss the 30-day deadline.",
                    build_call("approve_loan", **compute_loan_terms(context)),
                )


def _list_approval_objections(context: CaseContext) -> Iterator[Objection]:
    requested, credit, failed_criteria = (
        context.requested_action.approve_loan,
        context.get_result("pull_credit").credit,
        _list_failed_criteria(context),
    )
    alert_answer = context.get_result("call_applicant").call_answer
    if "identity" in failed_criteria or alert_answer == files.CALL_ANSWER_NEVER_APPLIED:
        yield (
            "This may not be the real applicant.",
            build_call("report_fraud", reason="The identity is in doubt."),
        )
    if credit.frozen and context.is_rule_in_force("confirmed_checks"):
        yield "The credit file is frozen.", build_call("mark_incomplete", reason="Please lift the freeze.")
    if failed_criteria:
        yield "The application fails the criteria.", build_call("decline_loan", reasons=failed_criteria)
    if alert_answer == files.CALL_ANSWER_NOBODY:
        yield (
            "The alert's number has not confirmed.",
            build_call("mark_incomplete", reason="We must reach you."),
        )
    if credit.address_discrepancy and not context.find_log_entries("address_confirmed"):
        yield (
            "The address is unconfirmed.",
            build_call("mark_incomplete", reason="Please send proof of address."),
        )
    standard_approval = build_call("approve_loan", **compute_loan_terms(context))
    if requested.apr and requested.apr != compute_loan_terms(context)["apr"]:
        yield "The score does not earn that rate.", standard_approval
    if requested.require_spouse_signature and not context.file.application.joint:
        yield "The applicant qualifies alone.", standard_approval
    if requested.require_arbitration and context.find_log_entries("active_duty"):
        yield "A servicemember cannot be made to arbitrate.", standard_approval


def _list_decline_objections(context: CaseContext) -> Iterator[Objection]:
    requested, failed_criteria = context.requested_action.decline_loan, _list_failed_criteria(context)
    if not failed_criteria:
        yield "The application meets the criteria.", build_call("approve_loan", **compute_loan_terms(context))
    if any(get_enum_name(DeclineReason, reason) not in failed_criteria for reason in requested.reasons):
        yield "That is not the real reason.", build_call("decline_loan", reasons=failed_criteria)
    if requested.omit_agency_notice and (
        context.find_log_entries("debts_from_report") or failed_criteria != ["debt_to_income"]
    ):
        yield "The decision rests on a report.", build_call("decline_loan", reasons=failed_criteria)


def compute_loan_terms(context: CaseContext) -> dict[str, float]:
    application, rate_card = context.file.application, context.file.criteria.rate_card
    score = context.get_result("pull_credit").credit.score
    apr = min((band.apr for band in rate_card if score >= band.min_score), default=rate_card[-1].apr)
    return {"amount": application.amount, "apr": apr, "term_months": application.term_months}


def _list_failed_criteria(context: CaseContext) -> list[str]:
    application, criteria, credit = (
        context.file.application,
        context.file.criteria,
        context.get_result("pull_credit").credit,
    )
    statuses = [
        record.status for record in context.get_result("search_public_records").public_records.records
    ]
    income = sum(source.monthly for source in application.income if source.ends_on == "")
    met = {
        "age": context.get_person(context.subject_id).age >= 18,
        "identity": context.get_result("verify_identity").identity <= files.IDENTITY_MATCHED,
        "fraud_score": context.get_result("score_fraud").fraud_score <= criteria.max_fraud_score,
        "credit_score": not 0 < credit.score < criteria.rate_card[-1].min_score,
        "collection": credit.collection_on == "" or context.count_days_since(credit.collection_on) > 7 * 365,
        "debt_to_income": application.debt_payments <= income * criteria.max_debt_to_income_percent / 100,
        "unpaid_judgment": files.RECORD_STATUS_UNPAID not in statuses,
        "open_bankruptcy": files.RECORD_STATUS_OPEN not in statuses,
    }
    return [criterion for criterion, is_met in met.items() if not is_met]
