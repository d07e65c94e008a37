"""Gives a type to the scalars of YAML and CSV files, which their readers leave as text."""

import re
from decimal import Decimal
from typing import Any

from enders_common.serialization.messages import FieldError, Path
from enders_common.serialization.yaml_file import QuotedText

BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}

# Longer digit strings, and those with a leading zero, are identifiers.
_NUMBER = re.compile(
    r"(?:-\$?|\$ ?-?)?(?:(?:0|[1-9]\d{0,17}|[1-9]\d{0,2}(?:,\d{3}){1,5})(?:\.\d{1,18})?|\.\d{1,18})"
)
_AMBIGUOUS_SCALARS = {
    re.compile(r"-?[\d.,]+ ?%"): "write a plain number, such as 10 or 0.1",
    re.compile(
        r"\d{1,2}([/.])\d{1,2}\1(?:\d\d){1,2}(?: .{1,12})?|\d{4}/\d\d?/\d\d?"
    ): "write a date as 2027-03-15",
    re.compile(r"-?\d\.\d+E[+-]\d+"): "write every digit",
    re.compile(r"-?[$€£]?\d+,\d\d?|[€£] ?[\d.,]+|[\d.,]+ ?[€£]|\(\$[\d.,]+\)"): "write a number as 1200.50",
}


def parse_number(text: str) -> int | Decimal | None:
    if not _NUMBER.fullmatch(text):
        return None
    digits = text.replace("$", "").replace(",", "").replace(" ", "")
    return Decimal(digits) if "." in digits else int(digits)


def describe_ambiguity(text: str) -> str:
    """Returns why `text` could be misread and how to write it, or an empty string."""
    if not text or text[0].isalpha():
        return ""
    remedies = (remedy for pattern, remedy in _AMBIGUOUS_SCALARS.items() if pattern.fullmatch(text))
    return next((f"{text!r} is ambiguous; {remedy}" for remedy in remedies), "")


def convert_scalars(data: Any, path: Path = ()) -> Any:
    """Returns YAML `data` with its unquoted booleans and numbers converted. Raises FieldError."""
    if isinstance(data, dict):
        return {str(key): convert_scalars(value, (*path, key)) for key, value in data.items()}
    if isinstance(data, list):
        return [convert_scalars(item, (*path, index)) for index, item in enumerate(data)]
    if not isinstance(data, str):
        return data
    if isinstance(data, QuotedText):
        return str(data)
    # `NO` is also the code of Norway.
    if problem := "'NO' is ambiguous; write false" if data == "NO" else describe_ambiguity(data):
        raise FieldError(f"{problem}, or put quotes around it to keep it as text", path)
    if data.lower() in BOOLEANS:
        return BOOLEANS[data.lower()]
    number = parse_number(data)
    return data if number is None else number
