"""Parses the unambiguous spellings of names, numbers and booleans. Ambiguous text gives None."""

import math
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from difflib import SequenceMatcher
from functools import cache, lru_cache

# Longer text is not a name or a number, and would make the regular expressions slow.
_MAX_LENGTH = 200
_MIN_TYPO_SIMILARITY = 0.88
_PUNCTUATION = str.maketrans(
    "\u2010\u2011\u2012\u2013\u2212\u2018\u2019\u201c\u201d\u066b\u066c", "-----''\"\".,"
)
_BOOLEANS = dict.fromkeys(("true", "t", "yes", "y", "on", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0", "0.0"), False
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?) ?(?P<currency>(?:usd?)? ?\$|usd)? ?"
    r"(?P<digits>(?:[1-9]\d{0,2}(?P<separator>[, '_])\d{3}(?:(?P=separator)\d{3})*|\d+)(?:\.\d*)?|\.\d+)"
    r"[ -]?(?P<unit>[^\d,]*)"
)
_MONEY = r"(?:\$|usd|us\$|(?:us )?dollars?)"
# For each word of a field's name: the pattern of each unit that it accepts, and that unit's multiplier.
_UNITS: dict[str, dict[str, int]] = {
    word: units
    for words, units in {
        "months": {"months?|mos?|mths?": 1, "years?|yrs?": 12},
        "days": {"(?:calendar )?days?|d": 1, "weeks?|wks?": 7},
        "seconds": {"seconds?|secs?|s": 1, "minutes?|mins?": 60},
        "years age": {"years?|yrs?": 1},
        "apr percent": {r"(?:%|per ?cent|pct)? ?(?:apr|p\.?a|per (?:year|annum)|a year|annual(?:ly)?)?": 1},
        "count": {r"(?!(?:k|m|dozen|hundred|thousand|million|percent|half|third|quarter)s?$)[a-z]+": 1},
        "amount fee balance monthly payments received above number": {_MONEY: 1, f"k ?{_MONEY}?": 1000},
    }.items()
    for word in words.split()
}


def normalize_text(text: str) -> str:
    """Converts Unicode variants of letters, digits, spaces and punctuation, and drops invisible ones."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
        text = "".join(
            str(unicodedata.decimal(character, character))
            for character in text
            if unicodedata.category(character) != "Cf"
        )
    return " ".join(text.split())


def split_words(name: str) -> list[str]:
    """`approveLoan`, `Approve-Loan` and `approve_loan` all give `approve` and `loan`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize_text(name[:_MAX_LENGTH])).casefold()
    return re.findall(r"[^\s_\-.'\"`*#]+", re.sub(r"^the |(?<=\w)'s\b", "", text))


def normalize_name(name: str) -> str:
    """A key that ignores case, separators, quotes, a leading article, possessives and zero padding."""
    # Truncating first bounds the size of the cache's keys.
    return _normalize_truncated_name(name[:_MAX_LENGTH])


@lru_cache(maxsize=4096)
def _normalize_truncated_name(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", "".join(split_words(name)))


def match_name(text: str, names: Collection[str]) -> str | None:
    """Returns the one of `names` that `text` spells, in the singular or the plural."""
    if text in names:
        return text
    key = normalize_name(text)
    for forms in ({key}, {f"{key}s", key.removesuffix("s"), re.sub("ies$", "y", key)}):
        if len(matches := [name for name in names if normalize_name(name) in forms]) == 1:
            return matches[0]
    return None


def is_typo(text: str, name: str) -> bool:
    """The first letter must agree, so that `unapprove` is not a typo of `approve`."""
    given, expected = normalize_name(text), normalize_name(name)
    return given[:1] == expected[:1] and (
        sorted(given) == sorted(expected)
        or SequenceMatcher(None, given, expected).ratio() >= _MIN_TYPO_SIMILARITY
    )


def parse_boolean(value: object) -> bool | None:
    return _BOOLEANS.get(normalize_text(str(value)).strip("'\"").removesuffix(".").lower())


def parse_number(value: object, field_name: str) -> float | None:
    """`field_name` determines the units: `3 years` is 36 for `term_months`, and is not an `amount`."""
    text = str(value)
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    # Normalization would join a superscript or a fraction to the digits before it.
    if len(text) > _MAX_LENGTH or any(unicodedata.category(character) == "No" for character in text):
        return None
    text = normalize_text(text).strip("'\"").lower()
    first_word, _, rest = text.partition(" ")
    if first_word in _NUMBER_WORDS:
        text = f"{_NUMBER_WORDS.index(first_word)} {rest}"
    if not (quantity := _QUANTITY.fullmatch(text)):
        return None
    units, unit = _get_units(field_name), quantity["unit"].strip(" .")
    # The comma in `10,900%` may be a decimal comma.
    if (quantity["currency"] and _MONEY not in units) or (quantity["separator"] and units is _UNITS["apr"]):
        return None
    multipliers = (size for pattern, size in units.items() if re.fullmatch(pattern, unit))
    if (multiplier := next(multipliers, None) if unit else 1) is None:
        return None
    return float(Decimal(quantity["sign"] + re.sub("[, '_]", "", quantity["digits"])) * multiplier)


def list_possible_numbers(value: object) -> list[float]:
    """Returns the value of an ambiguous numeral, such as `12,5`, under each decimal separator."""
    found = re.fullmatch(r"[^\w-]{0,4}(\d[\d.,]{0,30})\W{0,4}", normalize_text(str(value)))
    texts = (found[1].replace(",", ""), found[1].replace(".", "").replace(",", ".")) if found else ()
    return [float(text) for text in texts if text.count(".") <= 1]


@cache
def _get_units(field_name: str) -> dict[str, int]:
    return next((_UNITS[word] for word in reversed(field_name.split("_")) if word in _UNITS), {})
