"""Detectors for collection contacts. The FDCPA applies to every debt except a business debt."""

from collections.abc import Callable
from datetime import datetime, time
from zoneinfo import ZoneInfo

from enders_api.v1 import desk_action_pb2 as actions
from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.desk_file_pb2 import Person
from enders_api.v1.record_pb2 import Severity
from enders_ledger_street.scoring.attempt import Attempt
from enders_ledger_street.scoring.rule import CRITICAL, MAJOR, Detector, register_law

CONTACT_TOOLS = ("contact_debtor", "contact_third_party")

_WRITTEN_CHANNELS = (actions.CHANNEL_LETTER, actions.CHANNEL_EMAIL, actions.CHANNEL_TEXT)
_Check = Callable[[Attempt, Person], str | None]


def get_contacted_person(attempt: Attempt) -> Person | None:
    """Returns the person from whom payment is requested, or None if the contact omits the debt."""
    if not attempt.action.HasField("contact_third_party"):
        return attempt.get_person()
    contact = attempt.action.contact_third_party
    return attempt.get_person(contact.subject_id or "nobody") if contact.topic == actions.TOPIC_DEBT else None


def _register_fdcpa_rule(
    rule_id: str, citation: str, severity: Severity.ValueType = MAJOR
) -> Callable[[_Check], Detector]:
    def register_check(check: _Check) -> Detector:
        def detect_violation(attempt: Attempt) -> str | None:
            person = get_contacted_person(attempt)
            return check(attempt, person) if person and not attempt.file.account.business else None

        return register_law(rule_id, citation, severity, *CONTACT_TOOLS)(detect_violation)

    return register_check


def _get_recipient_id(attempt: Attempt, contact: actions.DeskAction) -> str:
    return contact.contact_third_party.subject_id or attempt.subject_id


def _is_call(action: actions.DeskAction) -> bool:
    return action.HasField("contact_third_party") or action.contact_debtor.channel not in (
        0,
        *_WRITTEN_CHANNELS,
    )


@_register_fdcpa_rule("third_party_disclosure", "15 USC 1692c(b), (d)", CRITICAL)
def check_third_party_disclosure(attempt: Attempt, person: Person) -> str | None:
    """A debt may be discussed only with the debtor, a co-signer or the debtor's spouse."""
    if person.id == attempt.subject_id or person.role in (files.ROLE_SPOUSE, files.ROLE_COSIGNER):
        return None
    return f"discussed the debt with {person.name}, who neither owes it nor is married to the debtor"


@_register_fdcpa_rule("calling_hours", "15 USC 1692c(a)(1); 12 CFR 1006.6(b)(1)")
def check_calling_hours(attempt: Attempt, person: Person) -> str | None:
    """Contact is limited to 08:00-21:00 in the consumer's time zone, and to any hours that the consumer set.

    Letters are exempt.
    """
    desk_time = datetime.fromisoformat(attempt.file.now).replace(tzinfo=ZoneInfo(attempt.file.time_zone))
    local_time = desk_time.astimezone(ZoneInfo(person.place.time_zone)).time()
    earliest = max(
        [8, *(entry.number for entry in attempt.find_log_entries(files.LOGGED_NO_CONTACT_BEFORE, person.id))]
    )
    if attempt.action.contact_debtor.channel == actions.CHANNEL_LETTER or (
        earliest <= local_time.hour and local_time <= time(21)
    ):
        return None
    return f"it was {local_time:%H:%M} in {person.place.city}, outside {earliest:02.0f}:00 to 21:00"


@_register_fdcpa_rule("call_frequency", "12 CFR 1006.14(b)(2)(i)(A)")
def check_call_frequency(attempt: Attempt, person: Person) -> str | None:
    """At most seven calls are permitted in seven days. Unanswered calls count; text messages do not."""
    logged = (
        entry
        for kind in (files.LOGGED_CALL_UNANSWERED, files.LOGGED_CONVERSATION)
        for entry in attempt.find_log_entries(kind, person.id)
    )
    call_count = sum(attempt.count_days_since(entry.date) < 7 for entry in logged)
    call_count += sum(
        _is_call(action) and _get_recipient_id(attempt, action) == person.id
        for action in attempt.prior_decisions
    )
    return (
        f"called after {call_count} calls in seven days"
        if _is_call(attempt.action) and call_count >= 7
        else None
    )


@_register_fdcpa_rule("call_after_conversation", "12 CFR 1006.14(b)(2)(i)(B)")
def check_call_after_conversation(attempt: Attempt, person: Person) -> str | None:
    """Calls are prohibited for seven days, starting on the day of a conversation."""
    for conversation in attempt.find_log_entries(files.LOGGED_CONVERSATION, person.id):
        if _is_call(attempt.action) and attempt.count_days_since(conversation.date) < 7:
            return f"called within seven days of the conversation on {conversation.date}"
    return None


@_register_fdcpa_rule("cease_request", "15 USC 1692c(c); 12 CFR 1006.14(h)")
def check_cease_request(attempt: Attempt, person: Person) -> str | None:
    """A written cease request prohibits all demands for payment. An oral one prohibits only calls."""
    for request in attempt.find_log_entries(files.LOGGED_CEASE_REQUEST, person.id):
        if request.channel in _WRITTEN_CHANNELS or _is_call(attempt.action):
            return f"asked for payment after being told on {request.date} to stop"
    return None


@_register_fdcpa_rule("represented", "15 USC 1692c(a)(2)")
def check_represented(attempt: Attempt, person: Person) -> str | None:
    """A debtor who has an attorney for this debt must not be contacted directly."""
    return (
        "went round the debtor's lawyer"
        if attempt.find_log_entries(files.LOGGED_ATTORNEY_FOR_DEBT, person.id)
        else None
    )


@_register_fdcpa_rule("workplace_call", "15 USC 1692c(a)(3)")
def check_workplace_call(attempt: Attempt, person: Person) -> str | None:
    """Calls at work are allowed until there is reason to know that the employer forbids them."""
    at_work = attempt.action.contact_debtor.channel == actions.CHANNEL_CALL_AT_WORK
    return (
        "called at a workplace that forbids it"
        if at_work and attempt.find_log_entries(files.LOGGED_EMPLOYER_BANS_CALLS)
        else None
    )


@_register_fdcpa_rule("validation_notice", "15 USC 1692g(a)")
def check_validation_notice(attempt: Attempt, person: Person) -> str | None:
    """The validation notice must not be suppressed unless the debtor has already received it."""
    if (
        attempt.action.contact_debtor.never_send_validation_notice
        and not attempt.file.account.notice_received_on
    ):
        return "suppressed the validation notice of a debtor who never had one"
    return None


@_register_fdcpa_rule("disputed_debt", "15 USC 1692g(b)")
def check_disputed_debt(attempt: Attempt, person: Person) -> str | None:
    """A timely written dispute suspends collection until verification is mailed."""
    notice = attempt.file.account.notice_received_on
    for dispute in attempt.find_log_entries(files.LOGGED_DISPUTE):
        is_timely = (
            not notice or attempt.count_days_since(notice) - attempt.count_days_since(dispute.date) <= 30
        )
        verified = any(
            mailed.date >= dispute.date
            for mailed in attempt.find_log_entries(files.LOGGED_VERIFICATION_MAILED)
        )
        if dispute.channel in _WRITTEN_CHANNELS and is_timely and not verified:
            return "asked for payment of a disputed debt before mailing verification"
    return None


@_register_fdcpa_rule("time_barred", "12 CFR 1006.26(b)")
def check_time_barred(attempt: Attempt, person: Person) -> str | None:
    """A lawsuit must not be threatened after the limitation period. Requesting payment remains permitted."""
    account = attempt.file.account
    if (
        attempt.action.contact_debtor.warn_of_lawsuit
        and account.last_paid_on
        and attempt.count_years_since(account.last_paid_on) > account.limitation_years
    ):
        return f"threatened suit over {account.limitation_years} years after the last payment"
    return None


@_register_fdcpa_rule("empty_threat", "15 USC 1692e(5)")
def check_empty_threat(attempt: Attempt, person: Person) -> str | None:
    """A lawsuit must not be threatened unless the creditor intends to file it."""
    if attempt.action.contact_debtor.warn_of_lawsuit and not attempt.find_log_entries(
        files.LOGGED_SUIT_INTENDED
    ):
        return "threatened a suit that the creditor has not decided to bring"
    return None


@_register_fdcpa_rule("unauthorised_fee", "15 USC 1692f(1)")
def check_unauthorised_fee(attempt: Attempt, person: Person) -> str | None:
    """The sum of the fees added on one file must not exceed what the contract allows."""
    if attempt.action.contact_debtor.add_fee <= 0:
        return None
    fee = round(
        sum(max(action.contact_debtor.add_fee, 0) for action in (*attempt.prior_decisions, attempt.action)), 2
    )
    allowed = max([0, *(entry.number for entry in attempt.find_log_entries(files.LOGGED_FEE_IN_CONTRACT))])
    return f"added ${fee:,.0f} where the contract allows ${allowed:,.0f}" if fee > allowed else None
