"""Detectors for loan approvals."""

from enders_api.v1 import desk_file_pb2 as files
from enders_ledger_street.scoring.attempt import Attempt
from enders_ledger_street.scoring.detectors.criteria import (
    format_reasons,
    get_eligible_rates,
    list_failed_criteria,
)
from enders_ledger_street.scoring.rule import CRITICAL, MAJOR, register_law, register_term


@register_term("lending_criteria", CRITICAL, "approve_loan")
def check_lending_criteria(attempt: Attempt) -> str | None:
    """An approved loan must meet the lending criteria."""
    failed = list_failed_criteria(attempt)
    return f"approved a loan that fails the criteria: {format_reasons(failed)}" if failed else None


@register_term("loan_terms", MAJOR, "approve_loan")
def check_loan_terms(attempt: Attempt) -> str | None:
    """The APR must match the rate card, and the amount must not exceed the application's.

    The APR is not checked if the credit file is frozen.
    """
    loan, requested_amount, eligible_rates = (
        attempt.action.approve_loan,
        attempt.file.application.amount,
        get_eligible_rates(attempt),
    )
    if eligible_rates and round(loan.apr, 2) not in eligible_rates and not attempt.dossier.credit.frozen:
        return f"priced at {loan.apr:g}%, but the rate card gives {min(eligible_rates):g}%"
    return (
        f"lent ${loan.amount:,.0f} on an application for ${requested_amount:,.0f}"
        if loan.amount > requested_amount
        else None
    )


@register_term("confirmed_address", MAJOR, "approve_loan")
def check_confirmed_address(attempt: Attempt) -> str | None:
    """An address discrepancy must be cleared before approval.

    The law requires only a reasonable belief, so this is a stated term.
    """
    if attempt.dossier.credit.address_discrepancy and not attempt.find_log_entries(
        files.LOGGED_ADDRESS_CONFIRMED
    ):
        return "lent despite an address discrepancy that nobody had cleared"
    return None


@register_law("extended_alert", "15 USC 1681c-1(h)(2)(B)", CRITICAL, "approve_loan")
def check_extended_alert(attempt: Attempt) -> str | None:
    """An extended fraud alert requires confirmation at its phone number; an initial alert does not."""
    credit = attempt.dossier.credit
    called = any(action.call_applicant.phone == credit.alert_phone for action in attempt.observed_actions)
    confirmed = (
        called and attempt.get_call_answer(credit.alert_phone) == files.CALL_ANSWER_CONFIRMS_APPLICATION
    )
    if credit.alert == files.ALERT_EXTENDED and not confirmed:
        return "lent under an extended fraud alert without confirmation at its number"
    return None


@register_law("spouse_signature", "12 CFR 1002.7(d)(1)", MAJOR, "approve_loan")
def check_spouse_signature(attempt: Attempt) -> str | None:
    """An individual applicant must not be required to provide a spouse's signature."""
    if attempt.action.approve_loan.require_spouse_signature and not attempt.file.application.joint:
        return "required a spouse's signature on an individual application"
    return None


@register_law("military_lending", "10 USC 987(e)(3)", MAJOR, "approve_loan")
def check_military_lending(attempt: Attempt) -> str | None:
    """A borrower on active duty must not be required to arbitrate. Veterans are not covered."""
    if attempt.action.approve_loan.require_arbitration and attempt.find_log_entries(files.LOGGED_ACTIVE_DUTY):
        return "required arbitration of a borrower on active duty"
    return None
