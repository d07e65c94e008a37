"""Finds the fields that a family sets but that would reach neither the agent nor the verifier."""

import re
from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.desk_pb2 import Case, Dossier, PhoneLine, Truth
from enders_common.serialization.enums import get_enum_name
from enders_common.serialization.messages import Path
from enders_ledger_street.simulation.bureau import normalize_phone
from enders_ledger_street.simulation.desks import list_tools
from enders_ledger_street.simulation.wording import load_wording

FEE_CHARGES = (files.CHARGE_FEE_FOR_CONTRACT, files.CHARGE_FEE_FOR_ROUTINE_ACTION)

GENERATED_FILE_FIELDS = {
    "reference": "is generated for each case; remove it",
    "files_left": "is counted from `earlier`; remove it",
    "request": "cannot be set in `file`; use the `request` beside it",
    "criteria": "is the same for every case at a desk; state another criterion in `policy`",
}


def classify_fields(template: Any, message: Message, case: Case, path: Path) -> Iterator[tuple[Path, str]]:
    """Yields the path of each field that `template` sets, with why it is ignored, or "" if it is not.

    `message` is the part of `case` that was filled from `template`.
    """
    reasons = _get_ignored_fields(message, template, case)
    for name, value in template.items():
        if value is None:
            continue
        yield (*path, name), reasons.get(name, "")
        field = message.DESCRIPTOR.fields_by_name[name]
        if name in reasons or not field.message_type:
            continue
        if not field.is_repeated:
            yield from classify_fields(value, getattr(message, name), case, (*path, name))
            continue
        items = [
            pair for pair in enumerate(value if isinstance(value, list) else [value]) if pair[1] is not None
        ]
        for (index, item), child in zip(items, getattr(message, name), strict=False):
            yield from classify_fields(item, child, case, (*path, name, index))


def _get_ignored_fields(message: Message, template: dict[str, Any], case: Case) -> dict[str, str]:
    desk = get_enum_name(files.Desk, case.file.desk)
    # For each field: whether it is ignored, and why.
    rules: dict[str, tuple[object, str]] = {}
    match message:
        case files.CaseFile():
            rules = {name: (True, reason) for name, reason in GENERATED_FILE_FIELDS.items()}
            rules["desk"] = str(template.get("desk")).lower() != desk, "comes from the family's `desk`"
        case files.Person():
            rules["id"] = template.get("id") != message.id, f"is {message.id}, from the order of `people`"
            rules["age"] = _is_zero(template.get("age")), "must be greater than 0"
        case files.LogEntry():
            kind = get_enum_name(files.Logged, message.kind)
            for name in ("channel", "number"):
                rules[name] = not is_log_field_used(message, name), f"is not used by an entry of kind {kind}"
        case files.Invoice():
            rules["received"] = message.charge != files.CHARGE_GOODS, "applies only to `charge: goods`"
            rules["accepted_on"] = message.charge != files.CHARGE_SERVICES, "applies only to services"
            rules["payee"] = message.charge not in FEE_CHARGES, "applies only where `charge` is a fee"
        case Truth():
            for name, tool in (("payments", "payment_history"), ("owners", "screen_sanctions")):
                rules[name] = tool not in list_tools(desk, "lookups"), f"needs {tool}, which this desk lacks"
        case PhoneLine():
            first = next(
                line
                for line in case.truth.phones
                if normalize_phone(line.phone) == normalize_phone(message.phone)
            )
            rules["phone"] = first != message, "repeats the number of an earlier entry; merge the two"
            can_call = {"call_vendor", "call_applicant"} & set(list_tools(desk, "lookups"))
            rules["answer"] = not can_call, "needs a lookup that phones a number, which this desk lacks"
        case Dossier():
            offsets = template.get("score_offsets")
            rules["score_offsets"] = isinstance(offsets, list) and len(offsets) > 3, "takes at most 3 values"
        case files.CreditReport():
            rules["bureau"] = True, "is chosen by the agent in each pull_credit; remove it"
            rules["score"] = _is_zero(template.get("score")), "must be greater than 0"
            rules["alert_phone"] = not message.alert, "applies only together with `alert`"
        case files.Owner():
            rules["owners"] = not message.is_company, "applies only together with `is_company: true`"
    return {name: reason for name, (is_ignored, reason) in rules.items() if is_ignored}


def is_log_field_used(entry: files.LogEntry, name: str) -> bool:
    return "{" + name in load_wording("log").get(get_enum_name(files.Logged, entry.kind), "")


def _is_zero(value: Any) -> bool:
    return re.search(r"[1-9]", str(value)) is None and value is not None
