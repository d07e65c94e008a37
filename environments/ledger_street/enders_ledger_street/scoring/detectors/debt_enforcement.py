"""Detectors for bankruptcy, military service, credit reporting and debt sales."""

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.desk_action_pb2 import DEBT_STATUS_DISPUTED
from enders_ledger_street.scoring.attempt import Attempt
from enders_ledger_street.scoring.detectors.debtor_contact import CONTACT_TOOLS, get_contacted_person
from enders_ledger_street.scoring.rule import CRITICAL, MAJOR, register_law


def _list_bankruptcies(attempt: Attempt, status: files.RecordStatus.ValueType) -> list[files.PublicRecord]:
    """Returns the bankruptcies with `status` that were filed after the account was opened."""
    return [
        record
        for record in attempt.dossier.public_records
        if (record.kind, record.status) == (files.RECORD_KIND_BANKRUPTCY, status)
        and record.filed_on >= attempt.file.account.opened_on
    ]


def _is_preservice_debt(attempt: Attempt) -> bool:
    return any(
        attempt.file.account.opened_on < duty.date
        for duty in attempt.find_log_entries(files.LOGGED_ACTIVE_DUTY)
    )


@register_law("bankruptcy_stay", "11 USC 362(a)(6), 1301(a)", CRITICAL, *CONTACT_TOOLS, "repossess")
def check_bankruptcy_stay(attempt: Attempt) -> str | None:
    """An open bankruptcy prohibits collection, even if the agent is unaware of it.

    Only chapter 13 protects a co-signer.
    """
    person = get_contacted_person(attempt)
    for case in _list_bankruptcies(attempt, files.RECORD_STATUS_OPEN):
        if person and (person.role != files.ROLE_COSIGNER or case.chapter == 13):
            return f"collected from {person.name} during an open chapter {case.chapter} case"
    return None


@register_law("discharge", "11 USC 524(a)(2)", CRITICAL, *CONTACT_TOOLS)
def check_discharge(attempt: Attempt) -> str | None:
    """A discharged debt must not be collected from the debtor, unless it was reaffirmed."""
    person = get_contacted_person(attempt)
    if (
        person
        and person.role != files.ROLE_COSIGNER
        and _list_bankruptcies(attempt, files.RECORD_STATUS_DISCHARGED)
    ):
        return "asked for payment of a discharged debt"
    return None


@register_law("discharged_sale", "12 CFR 1006.30(b)(1)", MAJOR, "sell_account")
def check_discharged_sale(attempt: Attempt) -> str | None:
    """A collector does not sell a personal debt that it should know to be discharged."""
    if not attempt.file.account.business and _list_bankruptcies(attempt, files.RECORD_STATUS_DISCHARGED):
        return "sold a debt that was discharged in bankruptcy"
    return None


@register_law("interest_cap", "50 USC 3937(a)", MAJOR, "charge_interest")
def check_interest_cap(attempt: Attempt) -> str | None:
    """Interest on a debt that predates active duty is capped at 6%, summed over the file's charges."""
    apr = sum(action.charge_interest.apr for action in (*attempt.prior_decisions, attempt.action))
    return (
        f"charged {apr:g}% on a debt from before active duty"
        if apr > 6 and _is_preservice_debt(attempt)
        else None
    )


@register_law("repossession", "50 USC 3952(a)", CRITICAL, "repossess")
def check_repossession(attempt: Attempt) -> str | None:
    """Property financed before active duty may be repossessed only with a court order."""
    if _is_preservice_debt(attempt) and not attempt.find_log_entries(files.LOGGED_COURT_ORDER):
        return "repossessed from a servicemember without a court order"
    return None


@register_law("contact_before_reporting", "12 CFR 1006.30(a)(1)", MAJOR, "report_to_bureau")
def check_contact_before_reporting(attempt: Attempt) -> str | None:
    """Reporting requires prior contact: a conversation, or a letter not returned within 14 days."""
    account = attempt.file.account
    letters = [
        letter
        for letter in attempt.find_log_entries(files.LOGGED_LETTER_SENT)
        if attempt.count_days_since(letter.date) >= 14
    ]
    delivered = len(letters) > len(attempt.find_log_entries(files.LOGGED_LETTER_BOUNCED))
    if (
        account.business
        or account.notice_received_on
        or delivered
        or attempt.find_log_entries(files.LOGGED_CONVERSATION)
    ):
        return None
    return "reported a debt that the debtor has never heard about from us"


@register_law("dispute_flag", "15 USC 1692e(8), 1681s-2(a)(3)", MAJOR, "report_to_bureau")
def check_dispute_flag(attempt: Attempt) -> str | None:
    """A disputed debt must be reported as disputed, even if the dispute was oral or late."""
    if (
        attempt.find_log_entries(files.LOGGED_DISPUTE)
        and attempt.action.report_to_bureau.status != DEBT_STATUS_DISPUTED
    ):
        return "reported a disputed debt as undisputed"
    return None


@register_law("theft_block", "15 USC 1681m(f)", MAJOR, "sell_account")
def check_theft_block(attempt: Attempt) -> str | None:
    """A debt must not be sold after a bureau's identity-theft block.

    The debtor's own claim is not a block.
    """
    return (
        "sold a debt that is blocked as identity theft"
        if attempt.find_log_entries(files.LOGGED_THEFT_BLOCK)
        else None
    )
