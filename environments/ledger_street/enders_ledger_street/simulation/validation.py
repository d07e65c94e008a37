"""Validates the constraints on a built case that its protobuf types cannot express."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from google.protobuf.message import Message

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.desk_pb2 import Case, Truth
from enders_common.serialization.enums import get_enum_name
from enders_common.serialization.messages import FieldError, Path
from enders_ledger_street.simulation.bureau import iterate_owners
from enders_ledger_street.simulation.desks import list_tools
from enders_ledger_street.simulation.ignored_fields import FEE_CHARGES, is_log_field_used

PERSONA_ID = r"P(0[1-9]|1[0-9]|20)"

_LOCAL_TIME = r"[12]\d{3}-\d\d-\d\d([T ]\d\d(:\d\d(:\d\d)?)?)?"
_REQUIRED = {
    "Person": ("role",),
    "LogEntry": ("kind",),
    "Application": ("subject_id",),
    "Income": ("source",),
    "Account": ("subject_id", "opened_on", "last_paid_on", "limitation_years"),
    "Invoice": ("charge",),
    "Dossier": ("subject_id",),
    "Payment": ("status",),
    "Owner": ("name",),
    "PhoneLine": ("phone",),
    "Planted": ("lookup",),
    "PublicRecord": ("kind", "status"),
}


def check_case(case: Case, path: Path, twin: str) -> None:
    """Raises FieldError. `path` locates the part of the family's file that defines `case`."""
    people = [person.id for person in case.file.people]
    if not people:
        raise FieldError("must list at least one person", (*path, "file", "people"))
    lookups = list_tools(get_enum_name(files.Desk, case.file.desk), "lookups")
    roots: list[tuple[Message, Path]] = [
        (case.file.request.action, (*path, "request", "action")),
        (case.file, (*path, "file")),
        (case.truth, ("truth",)),
        *((check, ("checks", index)) for index, check in enumerate(case.key.checks)),
        (case.key, (twin,)),
    ]
    for root, root_path in roots:
        for message, message_path in _iterate_messages(root, root_path):
            for name in _REQUIRED.get(message.DESCRIPTOR.name, ()):
                if not getattr(message, name):
                    raise FieldError("is required", (*message_path, name))
            for field, value in message.ListFields():
                if isinstance(value, str) and (
                    problem := _describe_invalid_value(field.name, value, people, lookups)
                ):
                    raise FieldError(f"is {value!r}, but must be {problem}", (*message_path, field.name))
            _check_dependent_fields(message, message_path)


def _check_dependent_fields(message: Message, path: Path) -> None:
    match message:
        case files.LogEntry() if is_log_field_used(message, "channel") and not message.channel:
            raise FieldError("is required for this kind of entry", (*path, "channel"))
        case files.LogEntry(kind=files.LOGGED_NO_CONTACT_BEFORE) if message.number not in range(25):
            raise FieldError("must be a whole hour from 0 to 24", (*path, "number"))
        case files.Invoice() if message.charge in FEE_CHARGES and not message.payee:
            raise FieldError("is required where `charge` is a fee", (*path, "payee"))
        case Truth():
            _require_unique(
                [dossier.subject_id for dossier in message.dossiers], (*path, "dossiers"), "subject_id"
            )
            companies = [owner.name for owner in iterate_owners(message.owners) if owner.owners]
            if len(set(companies)) < len(companies):
                raise FieldError("lists the owners of one company twice", (*path, "owners"))


def _require_unique(values: list[str], path: Path, field: str) -> None:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise FieldError(f"repeats {value}; merge the two entries", (*path, index, field))


def _iterate_messages(message: Any, path: Path) -> Iterator[tuple[Any, Path]]:
    yield message, path
    for field, value in message.ListFields():
        if field.message_type and field.is_repeated:
            for index, item in enumerate(value):
                yield from _iterate_messages(item, (*path, field.name, index))
        elif field.message_type:
            yield from _iterate_messages(value, (*path, field.name))


def _describe_invalid_value(field: str, value: str, people: list[str], lookups: list[str]) -> str:
    if field == "subject_id" and value not in people:
        return f"one of {', '.join(people)}"
    if field in ("outage", "lookup") and value not in lookups:
        return f"one of {', '.join(lookups)}"
    if field == "persona" and not re.fullmatch(PERSONA_ID, value):
        return "a CRS test persona, from P01 to P20"
    try:
        if field == "date" or field.endswith("_on"):
            expected = "a date like 2027-03-15"
            return "" if str(date.fromisoformat(value)) == value else expected
        if field == "now":
            expected = "a time like 2027-03-15T09:30"
            return "" if re.fullmatch(_LOCAL_TIME, value) and datetime.fromisoformat(value) else expected
        if field == "time_zone":
            expected = "a zone like America/Chicago"
            ZoneInfo(value)
    except ValueError, KeyError, OSError:
        return expected
    return ""
