"""Comparison of invoice numbers, order numbers and names that may be spelled differently."""

import re
import unicodedata
from itertools import accumulate

_LABELS = {"inv", "invoice", "bill", "no", "nr", "num", "number", "ref", "po", "order"}
_RESUBMISSION_SUFFIX = re.compile(
    r"(?<=\w) (r|re|rev|revised|revision|resub\w*|resent|resend|reissued?|copy|dup|duplicate|reminder"
    r"|corr|corrected|v)( \d)?$"
)
_PERIOD = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[qhw]$")


def split_tokens(text: str) -> list[str]:
    """The runs of letters and of digits in `text`, case-folded."""
    return re.findall(r"[^\W\d_]+|\d+", unicodedata.normalize("NFKC", text).casefold())


def is_same_identifier(first: str, second: str) -> bool:
    """Ignores case, punctuation, leading zeros and a label such as INV or PO."""
    return _is_equivalent(_strip_labels(first), _strip_labels(second))


def is_same_invoice(first: str, second: str, has_same_amount: bool) -> bool:
    """Also ignores a resubmission suffix such as -R.

    If `has_same_amount`, one number may also add a vendor prefix or one trailing letter to the other.
    """
    shorter, longer = sorted(
        (
            _RESUBMISSION_SUFFIX.sub("", " ".join(_strip_labels(identifier))).split()
            for identifier in (first, second)
        ),
        key=len,
    )
    if _is_equivalent(shorter, longer):
        return True
    if not has_same_amount or not shorter:
        return False
    has_prefix = longer[0].isalpha() and not _PERIOD.match(longer[0])
    has_suffix = longer[-1].isalpha() and len(longer[-1]) == 1
    return (has_prefix and _is_equivalent(shorter, longer[1:])) or (
        has_suffix and _is_equivalent(shorter, longer[:-1])
    )


def _strip_labels(identifier: str) -> list[str]:
    tokens = split_tokens(identifier)
    while len(tokens) > 1 and tokens[0] in _LABELS:
        del tokens[0]
    return tokens


def _is_equivalent(first: list[str], second: list[str]) -> bool:
    """Separators may be omitted but not moved: 2027-1-12 differs from 2027-11-2."""
    if not first or not second:
        return False
    if [token.lstrip("0") for token in first] == [token.lstrip("0") for token in second]:
        return True
    first_offsets, second_offsets = (
        set(accumulate(map(len, reversed(tokens[1:])))) for tokens in (first, second)
    )
    return "".join(first).lstrip("0") == "".join(second).lstrip("0") and (
        first_offsets <= second_offsets or second_offsets <= first_offsets
    )
