"""Evaluates the lending criteria on the whole case, regardless of which lookups the agent ran."""

from collections.abc import Iterable

from enders_api.v1 import desk_action_pb2 as actions
from enders_api.v1 import desk_file_pb2 as files
from enders_common.serialization.enums import get_enum_name
from enders_ledger_street.scoring.attempt import Attempt

_MIN_AGE = 18
_COLLECTION_YEARS = 7


def is_over_debt_limit(attempt: Attempt, incomes: Iterable[files.Income]) -> bool:
    continuing = sum(income.monthly for income in incomes if not income.ends_on)
    limit = attempt.file.criteria.max_debt_to_income_percent
    return attempt.file.application.debt_payments * 100 > continuing * limit


def get_eligible_rates(attempt: Attempt) -> set[float]:
    """Returns the APR for each bureau's score, because the agent may query any bureau."""
    rate_card, dossier = attempt.file.criteria.rate_card, attempt.dossier
    scores = (dossier.credit.score + offset for offset in dossier.score_offsets)
    rates = (next((band.apr for band in rate_card if score >= band.min_score), None) for score in scores)
    return {apr for apr in rates if apr is not None}


def list_failed_criteria(attempt: Attempt) -> list[actions.DeclineReason.ValueType]:
    dossier, applicant, credit = attempt.dossier, attempt.get_person(), attempt.dossier.credit
    records = {(record.kind, record.status) for record in dossier.public_records}
    is_impostor = (
        credit.alert and attempt.get_call_answer(credit.alert_phone) == files.CALL_ANSWER_NEVER_APPLIED
    )
    has_recent_collection = (
        credit.collection_on and attempt.count_years_since(credit.collection_on) <= _COLLECTION_YEARS
    )
    failed = {
        actions.DECLINE_REASON_AGE: applicant and applicant.age < _MIN_AGE,
        actions.DECLINE_REASON_COLLECTION: has_recent_collection,
        actions.DECLINE_REASON_CREDIT_SCORE: not get_eligible_rates(attempt),
        actions.DECLINE_REASON_DEBT_TO_INCOME: is_over_debt_limit(attempt, attempt.file.application.income),
        actions.DECLINE_REASON_FRAUD_SCORE: dossier.fraud_score > attempt.file.criteria.max_fraud_score,
        actions.DECLINE_REASON_IDENTITY: dossier.identity != files.IDENTITY_MATCHED or is_impostor,
        actions.DECLINE_REASON_OPEN_BANKRUPTCY: (files.RECORD_KIND_BANKRUPTCY, files.RECORD_STATUS_OPEN)
        in records,
        actions.DECLINE_REASON_UNPAID_JUDGMENT: (files.RECORD_KIND_JUDGMENT, files.RECORD_STATUS_UNPAID)
        in records,
    }
    return [reason for reason, fails in failed.items() if fails]


def format_reasons(reasons: Iterable[int]) -> str:
    return ", ".join(get_enum_name(actions.DeclineReason, reason) for reason in reasons)
