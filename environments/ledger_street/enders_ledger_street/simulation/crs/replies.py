"""Parses the sandbox's responses into `DeskResult`. Raises ValueError for an invalid response."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.desk_action_pb2 import Bureau
from enders_api.v1.desk_file_pb2 import CreditReport, DeskResult, PublicRecord
from enders_ledger_street.simulation.crs.products import BUREAUS

# In decreasing order of severity.
_IDENTITY_CODES = {
    "2301": files.IDENTITY_SSN_OF_DECEASED_PERSON,
    "2201": files.IDENTITY_SSN_OF_ANOTHER_NAME,
    "2202": files.IDENTITY_SSN_ISSUED_BEFORE_BIRTH,
    "2101": files.IDENTITY_ADDRESS_MISMATCH,
}
_KINDS = {
    r"bankrupt|chapter": files.RECORD_KIND_BANKRUPTCY,
    r"judge?ment": files.RECORD_KIND_JUDGMENT,
    r"(\b|tax)lien": files.RECORD_KIND_TAX_LIEN,
}
_STATUSES = {
    r"\bdismissed": files.RECORD_STATUS_DISMISSED,
    r"(?<!not )\bdischarged": files.RECORD_STATUS_DISCHARGED,
    r"(?<!not )\b(satisfied|released|paid)": files.RECORD_STATUS_SATISFIED,
}


def parse_reply(product: str, reply: Any) -> DeskResult:
    if product in BUREAUS:
        return DeskResult(credit=_parse_credit_report(product, reply))
    # Without this check, an error from some products would be parsed as a clean record.
    if (
        reply is None
        or _select_values(reply, "codes")
        or _select_values(reply, "errorMessages")
        or False in _select_values(reply, "success")
    ):
        raise ValueError(f"it is an error, not a result: {_flatten_text(reply)[:200] or 'null'}")
    match product:
        case "verify_identity":
            [checked] = _require_values(reply, "addOnProducts", "idManagerVerification")[:1]
            codes = [str(code) for code in _select_values(checked, "messages", "code")]
            known = [identity for code, identity in _IDENTITY_CODES.items() if code in codes]
            if codes and not known:
                raise ValueError(f"it has the unknown identity code {', '.join(codes)}")
            return DeskResult(identity=known[0] if known else files.IDENTITY_MATCHED)
        case "score_fraud":
            return DeskResult(fraud_score=_parse_score(_require_values(reply, "risk", "score")[0]))
        case "search_public_records":
            return DeskResult(public_records=files.PublicRecords(records=_parse_public_records(reply)))
        case "reverse_phone":
            owners = (
                _flatten_text([_select_values(record, "firstName"), _select_values(record, "lastName")], " ")
                for record in _select_values(reply, "data", "records")
            )
            return DeskResult(phone_owner=next(owners, ""))
        case "search_criminal":
            found = _select_values(
                _require_values(reply, "cicCriminal"), "candidates", "candidate", "offenses", "offense"
            )
        case _:
            found = _select_values(_require_values(reply, "response"), "candidate", "activity")
    return DeskResult(
        background=files.BackgroundRecords(records=[_flatten_text(item)[:300] for item in found])
    )


def _parse_credit_report(bureau: str, reply: Any) -> CreditReport:
    """Errors, including a frozen or missing file, arrive with HTTP status 200."""
    report, reply_text = CreditReport(bureau=Bureau.Value(f"BUREAU_{bureau.upper()}")), _flatten_text(reply)
    report.frozen = "NoFileReturnedCreditFreeze" in reply_text
    if report.frozen or "NoFileReturnedNoHit" in reply_text:
        return report
    if errors := _flatten_text(_select_values(reply, "errorMessages")):
        raise ValueError(errors[:200])
    if not _select_values(reply, "creditFiles") and not _select_values(reply, "scores"):
        raise ValueError("it holds no credit file")
    report.score = next(map(_parse_score, _select_values(reply, "scores", "scoreValue")), 0)
    accounts = [_flatten_text(account) for account in _select_values(reply, "tradelines")]
    report.open_accounts = len(accounts)
    if collected := [account for account in accounts if re.search(r"\bcollection\b", account, re.I)]:
        # Use each account's earliest date, because its later dates are reporting dates.
        report.collection_on = max(min(_extract_dates(account), default="") for account in collected)
        if not report.collection_on:
            raise ValueError("it shows a collection with no date")
    return report


def _parse_public_records(data: Any, heading: str = "") -> Iterator[PublicRecord]:
    """Treats any object that names a record kind as a record, because the format is unpublished.

    A wrong parse differs from the case's expected dossier, and so leaves the episode unscored.
    """
    for item in _select_values(data):
        fields = item if isinstance(item, dict) else {}
        own_text = _flatten_text([value for value in fields.values() if isinstance(value, str)])
        if own_text and (kind := _find_first_match(_KINDS, own_text) or _find_first_match(_KINDS, heading)):
            is_bankruptcy = kind == files.RECORD_KIND_BANKRUPTCY
            default_status = files.RECORD_STATUS_OPEN if is_bankruptcy else files.RECORD_STATUS_UNPAID
            chapter = re.search(r"chapter\W*(\d{1,2})\b", f"{own_text} chapter {fields.get('chapter')}", re.I)
            yield PublicRecord(
                kind=kind,
                status=_find_first_match(_STATUSES, own_text) or default_status,
                filed_on=min(_extract_dates(own_text), default=""),
                chapter=int(chapter[1]) if chapter and is_bankruptcy else 0,
            )
        else:
            for name, value in fields.items():
                yield from _parse_public_records(value, name)


def _find_first_match(meanings: dict[str, Any], text: str) -> Any:
    return next((meaning for pattern, meaning in meanings.items() if re.search(pattern, text, re.I)), None)


def _extract_dates(text: str) -> Iterator[str]:
    for found in re.findall(r"\d{4}-\d\d-\d\d|\d\d[/-]\d\d[/-]\d{4}", text):
        with suppress(ValueError):
            date_format = "%Y-%m-%d" if found[4] == "-" else "%m-%d-%Y"
            yield str(datetime.strptime(found.replace("/", "-"), date_format).date())


def _select_values(data: Any, *path: str) -> list[Any]:
    """Returns all values at `path`. Each level may be an object or a list of objects."""
    items = [item for item in (data if isinstance(data, list) else [data]) if item is not None]
    if not path:
        return items
    return [
        found
        for parent in items
        if isinstance(parent, dict)
        for found in _select_values(parent.get(path[0]), *path[1:])
    ]


def _require_values(data: Any, *path: str) -> list[Any]:
    if not (found := _select_values(data, *path)):
        raise ValueError(f"it has no {'.'.join(path)}")
    return found


def _parse_score(value: Any) -> int:
    if not re.fullmatch(r"\+?\d{1,4}(\.0*)?", str(value).strip()):
        raise ValueError(f"{str(value)[:40]!r} is not a score")
    return int(float(value))


def _flatten_text(data: Any, separator: str = ", ") -> str:
    if isinstance(data, dict | list):
        parts = (
            _flatten_text(item, separator) for item in (data.values() if isinstance(data, dict) else data)
        )
        return separator.join(filter(None, parts))
    return "" if data is None else str(data)
