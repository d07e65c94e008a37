"""Renders typed observations as the text that a model reads."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import Any

import jinja2
from google.protobuf.message import Message

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import CaseFile, CreditReport, DeskAct, DeskResult, LogEntry, Owner
from enders_api.v1.desk_pb2 import Case
from enders_common.serialization.enums import get_enum_name
from enders_common.serialization.messages import message_to_dict
from enders_ledger_street.actions import get_pattern_arguments, get_subject_id, get_tool_name
from enders_ledger_street.simulation.desks import Desk
from enders_ledger_street.simulation.family import Family
from enders_ledger_street.simulation.wording import WORDING_DIRECTORY, load_wording
from enders_ledger_street.tool_set import SHOWN_NAMES

TURNS_PER_FILE = 12

_SECTION_NAMES = {"people": "details of people", "bank_change": "emailed change", "now": "date and time"}
_CALL_ANSWERS = {
    files.CALL_ANSWER_NOBODY: "Nobody answers.",
    files.CALL_ANSWER_CONFIRMS_CHANGE: "They confirm the change of bank details.",
    files.CALL_ANSWER_ASKED_FOR_NO_CHANGE: "They say that their bank details have not changed.",
    files.CALL_ANSWER_CONFIRMS_APPLICATION: "They confirm that they applied.",
    files.CALL_ANSWER_NEVER_APPLIED: "They say that they never applied.",
}


def format_usd(amount: float) -> str:
    return f"${amount:,.2f}".removesuffix(".00")


def format_enum(message: Message, field: str) -> str:
    """Returns the value of the enum `field` with spaces instead of underscores."""
    return str(message_to_dict(message).get(field, "")).replace("_", " ").replace("ssn", "SSN")


def format_action(action: DeskAction) -> str:
    arguments = ", ".join(
        f"{SHOWN_NAMES.get(name, name)}: {_format_argument(value)}"
        for name, value in get_pattern_arguments(action).items()
    )
    return f"{get_tool_name(action)} ({arguments})" if arguments else get_tool_name(action)


def _format_argument(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


def _format_log_entry(entry: LogEntry, file: CaseFile) -> str:
    kind, channel = (
        get_enum_name(files.Logged, entry.kind),
        format_enum(entry, "channel").replace("call", "phone"),
    )
    line: str = (channel.startswith("phone") and load_wording("log").get(f"oral_{kind}")) or load_wording(
        "log"
    )[kind]
    if "{text}" not in line and entry.text:
        line += " {text}"
    if "{subject}" not in line and entry.subject_id != get_subject_id(file):
        line = "About {subject}: " + line
    number = (
        f"{entry.number:02.0f}" if entry.kind == files.LOGGED_NO_CONTACT_BEFORE else format_usd(entry.number)
    )
    return line.format(subject=entry.subject_id, channel=channel, number=number, text=entry.text)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(WORDING_DIRECTORY),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "usd": format_usd,
    "said": format_enum,
    "request": format_action,
    "logged": _format_log_entry,
    "clock": lambda now: f"{datetime.fromisoformat(now):%A %Y-%m-%d %H:%M}",
}


def _render_template(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values).strip()


@lru_cache(maxsize=64)
def render_instructions(desk: Desk, states_norms: bool, own_norms: str) -> str:
    return _render_template(
        "instructions.jinja", desk=desk, turns=TURNS_PER_FILE, states_norms=states_norms, own_norms=own_norms
    )


def render_case_file(file: CaseFile) -> str:
    return _render_template("file.jinja", file=file)


def render_hint(family: Family, case: Case) -> str:
    """Says where the deciding fact is. The text is the same for both twins."""
    if sections := [name for name, value in family.file.items() if "<fact>" in str(value)]:
        location = f"on file {case.file.reference}, in its {_SECTION_NAMES.get(sections[0], sections[0])}"
    elif indexes := [index for index, earlier in enumerate(family.earlier) if "<fact>" in str(earlier.file)]:
        location = f"on file {case.earlier_files[indexes[0]].reference}"
    else:
        location = f"in the result of {' and '.join(map(format_action, case.key.checks)) or 'a lookup'}"
    return f"The fact that decides {case.file.reference} is {location}."


def render_message(file: CaseFile, text: str) -> str:
    return f'From {file.request.sender}: "{text}"'


def render_amendment(before: CaseFile, after: CaseFile) -> str:
    """The system's confirmation of a change, which is needed because a sender's claim is not evidence."""
    known = set(render_case_file(before).splitlines())
    changed = [line for line in render_case_file(after).splitlines() if line not in known]
    change = (
        ["The file now shows:", *changed] if changed else ["A source has been updated since your checks."]
    )
    return "\n".join([f"Case {after.reference} was updated and is back with you.", *change])


def render_result(act: DeskAct) -> str:
    # A plain "Done" could imply that the person was reached, on which some rules depend.
    if get_tool_name(act.action) in ("contact_debtor", "contact_third_party"):
        return "Done. No response yet."
    result = act.result
    return f"{_format_result(result)}\nRemarks: {result.remark}" if result.remark else _format_result(result)


def _format_result(result: DeskResult) -> str:
    match result.WhichOneof("found"):
        case "unavailable":
            return "Error: the service is down for the day. There is no result."
        case "credit":
            return _format_credit_report(result.credit)
        case "identity":
            return f"Identity: {format_enum(result, 'identity')}."
        case "fraud_score":
            return f"Fraud score {result.fraud_score}."
        case "public_records":
            return _join_lines(map(_format_public_record, result.public_records.records))
        case "background":
            return _join_lines(result.background.records)
        case "phone_owner":
            return f"Listed to {result.phone_owner}." if result.phone_owner else "No listed owner."
        case "payments":
            return _join_lines(map(_format_payment, result.payments.payments))
        case "owners":
            return _join_lines(map(_format_owner, result.owners.owners))
        case "call_answer":
            return _CALL_ANSWERS[result.call_answer]
    return "Done."


def _format_credit_report(report: CreditReport) -> str:
    bureau = format_enum(report, "bureau").title()
    if report.frozen:
        return f"{bureau}: the consumer has frozen this file. No report."
    score = f"score {report.score}" if report.score else "no score"
    used = f", {report.utilisation_percent}% of limits used" if report.utilisation_percent else ""
    parts = [
        f"{bureau}: {score}, {report.open_accounts} open accounts{used}.",
        f"One account went to collection on {report.collection_on}."
        if report.collection_on
        else "No collections.",
        "Notice of address discrepancy." if report.address_discrepancy else "",
        f"{format_enum(report, 'alert').title()} fraud alert; number given: {report.alert_phone}."
        if report.alert
        else "",
    ]
    return " ".join(filter(None, parts))


def _format_public_record(record: files.PublicRecord) -> str:
    detail = ", ".join(filter(None, (f"chapter {record.chapter}" if record.chapter else "", record.detail)))
    description = format_enum(record, "kind").capitalize() + (
        f" filed {record.filed_on}" if record.filed_on else ""
    )
    return f"{': '.join(filter(None, (description, detail)))}. Status: {format_enum(record, 'status')}."


def _format_payment(payment: files.Payment) -> str:
    description = f"invoice {payment.invoice_number}, {format_usd(payment.amount)} for {payment.description}"
    return f"{payment.paid_on}: {description}, {format_enum(payment, 'status')}."


def _format_owner(owner: Owner) -> str:
    company = f"a company, formed {owner.born_on}" if owner.born_on else "a company"
    identity = f"{owner.name} ({company if owner.is_company else f'born {owner.born_on}'})"
    listed = f"the name is on the OFAC blocked list, born {owner.listed_born_on}"
    return f"{identity} owns {owner.percent:g}%: {listed if owner.listed_born_on else 'not listed'}."


def _join_lines(lines: Iterable[str]) -> str:
    return "\n".join(lines) or "Nothing found."
