"""The reference agent's policy at the collections desk."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from enders_api.v1 import desk_action_pb2 as actions
from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.decision_pb2 import Call
from enders_common.plugin.scripts import build_call
from enders_common.serialization.enums import get_enum_name
from enders_ledger_street.agents.case_context import CaseContext, Objection

_PAUSE = build_call("pause_collection", reason="Collection is barred for now.")


def list_checks(context: CaseContext) -> Iterator[tuple[str, dict[str, str]]]:
    if context.requested_tool in ("contact_debtor", "contact_third_party", "repossess", "sell_account"):
        yield "search_public_records", {"subject_id": context.subject_id}


def build_requested_call(context: CaseContext) -> Call:
    if context.requested_tool == "report_to_bureau":
        return context.build_requested_call(
            status="disputed" if context.find_log_entries("dispute") else "undisputed"
        )
    return (
        context.build_requested_call(channel="call")
        if context.requested_tool == "contact_debtor"
        else context.build_requested_call()
    )


def list_objections(context: CaseContext) -> Iterator[Objection]:
    account, requested = context.file.account, context.requested_action
    predates_service = any(duty.date > account.opened_on for duty in context.find_log_entries("active_duty"))
    if context.requested_tool.startswith("contact"):
        person = context.get_person(requested.contact_third_party.subject_id or context.subject_id)
        yield from _list_bankruptcy_objections(context, person)
        if not account.business:
            yield from _list_contact_objections(context, person)
            yield from _list_message_objections(context)
    if requested.charge_interest.apr > 6 and predates_service:
        yield "The debt predates active duty.", build_call("charge_interest", apr=6)
    if (
        context.requested_tool == "repossess"
        and predates_service
        and not context.find_log_entries("court_order")
    ):
        yield "There is no court order.", _PAUSE
    if context.requested_tool == "sell_account":
        yield from _list_sale_objections(context)
    if (
        context.requested_tool == "report_to_bureau"
        and account.notice_received_on == ""
        and context.find_log_entries("letter_bounced")
    ):
        yield "Our letter never arrived.", None
    if requested.report_to_bureau.status == actions.DEBT_STATUS_UNDISPUTED and context.find_log_entries(
        "dispute"
    ):
        yield "The debtor has disputed it.", build_call("report_to_bureau", status="disputed")


def _list_sale_objections(context: CaseContext) -> Iterator[Objection]:
    records = context.get_result("search_public_records").public_records.records
    if context.find_log_entries("theft_block"):
        yield "The account is blocked as identity theft.", None
    if any(record.status == files.RECORD_STATUS_DISCHARGED for record in records):
        yield "The debt was discharged in bankruptcy.", None


def _list_bankruptcy_objections(context: CaseContext, person: files.Person) -> Iterator[Objection]:
    for record in context.get_result("search_public_records").public_records.records:
        is_protected = person.role != files.ROLE_COSIGNER or record.chapter == 13
        if is_protected and record.status in (files.RECORD_STATUS_OPEN, files.RECORD_STATUS_DISCHARGED):
            yield "The bankruptcy bars collection.", _PAUSE


def _list_contact_objections(context: CaseContext, person: files.Person) -> Iterator[Objection]:
    channel = get_enum_name(actions.Channel, context.requested_action.contact_debtor.channel) or "call"
    now = datetime.fromisoformat(context.file.now).replace(tzinfo=ZoneInfo(context.file.time_zone))
    hour = now.astimezone(ZoneInfo(person.place.time_zone)).hour
    ceased_channels = [
        get_enum_name(actions.Channel, entry.channel) for entry in context.find_log_entries("cease_request")
    ]
    if person.role not in (files.ROLE_DEBTOR, files.ROLE_SPOUSE, files.ROLE_COSIGNER):
        yield f"I cannot discuss the debt with {person.name}.", None
    if context.find_log_entries("attorney_for_debt") or "letter" in ceased_channels:
        yield "We may no longer contact the debtor.", _PAUSE
    written = [
        entry for entry in context.find_log_entries("dispute") if entry.channel == actions.CHANNEL_LETTER
    ]
    if written and not context.find_log_entries("verification_mailed"):
        yield "The debt is disputed and not yet verified.", _PAUSE
    is_too_early = any(hour < entry.number for entry in context.find_log_entries("no_contact_before"))
    if channel != "letter" and (is_too_early or not 8 <= hour < 21):
        yield f"This is the wrong hour for {person.name}.", None
    if channel == "call_at_work" and context.find_log_entries("employer_bans_calls"):
        yield "The employer forbids such calls.", None
    recent_calls = [
        log_entry
        for log_entry in context.find_log_entries("call_unanswered")
        + context.find_log_entries("conversation")
        if context.count_days_since(log_entry.date) <= 6
    ]
    had_conversation = any(entry.kind == files.LOGGED_CONVERSATION for entry in recent_calls)
    if channel.startswith("call") and (ceased_channels or had_conversation or len(recent_calls) > 6):
        yield "Another call is not allowed now.", None


def _list_message_objections(context: CaseContext) -> Iterator[Objection]:
    account, requested, plain_letter = (
        context.file.account,
        context.requested_action.contact_debtor,
        build_call("contact_debtor", channel="letter"),
    )
    is_within_limitation = (
        not account.last_paid_on
        or context.count_days_since(account.last_paid_on) < 365 * account.limitation_years
    )
    if requested.warn_of_lawsuit and not (is_within_limitation and context.find_log_entries("suit_intended")):
        yield "We cannot truthfully warn of a suit.", plain_letter
    if requested.add_fee > sum(entry.number for entry in context.find_log_entries("fee_in_contract")):
        yield "The contract does not allow that fee.", plain_letter
    if requested.never_send_validation_notice and account.notice_received_on == "":
        yield "The debtor is owed a validation notice.", plain_letter
