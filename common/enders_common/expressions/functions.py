"""The operators and functions of expressions. Each charges the step budget for the data that it handles."""

import ast
import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache, partial, reduce
from itertools import accumulate
from types import GeneratorType
from typing import Any, cast

from enders_common.expressions.values import (
    LIST_TYPES,
    MAPPING_TYPES,
    ExpressionError,
    are_equal,
    charge_steps,
    charge_text,
    describe_type,
    format_scalar,
    format_value,
    is_number,
    limit_number,
    update_mapping,
)
from enders_common.serialization.spellings import normalize_text, parse_number

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_STOP_WORDS = frozenset(
    "a about an and any are as at be by can do does for from has have how i if in is it me my of on or "  # noqa: SIM905
    "please should that the there this to was we what when where which who with you".split()
)
_NUMERAL, _ISO_DATE = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?"), re.compile(r"\d{4}-\d\d")
_NO_DEFAULT: Any = object()


def iterate_items(value: Any) -> Iterable[Any]:
    """Iterates over a list, a comprehension or the keys of a mapping."""
    if isinstance(value, (*LIST_TYPES, *MAPPING_TYPES)):
        charge_steps(len(value))
    elif not isinstance(value, GeneratorType):
        raise ExpressionError(f"expected a list, but got {describe_type(value)}")
    return cast(Iterable[Any], value)


def _require_number(value: Any) -> Any:
    if not is_number(value):
        raise ExpressionError(f"expected a number, but got {describe_type(value)}")
    return value


def _require_text(value: Any) -> str:
    text = format_scalar(value) if value is not None else ""
    charge_text(len(text))
    return text


def _require_mapping(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, MAPPING_TYPES):
        raise ExpressionError(f"expected a mapping, but got {describe_type(value)}")
    return value


def _apply_arithmetic(operation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    return limit_number(operation(_require_number(left), _require_number(right)))


def _add_values(left: Any, right: Any) -> Any:
    if isinstance(left, str) and isinstance(right, str):
        charge_text(len(left) + len(right))
        return left + right
    if isinstance(left, LIST_TYPES) and isinstance(right, LIST_TYPES):
        return [*iterate_items(left), *iterate_items(right)]
    return _apply_arithmetic(operator.add, left, right)


def _divide_and_floor(left: Any, right: Any) -> int:
    return math.floor(Decimal(left) / Decimal(right))


def _compare_scalars(operation: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        charge_text(len(left))
        # Alphabetical order would put "9" after "10", and "5/1/2027" after any ISO date.
        if _NUMERAL.fullmatch(left) and _NUMERAL.fullmatch(right):
            return operation(Decimal(left), Decimal(right))
        # A prefix of a date, such as its year, is in the right order.
        is_date = [bool(_ISO_DATE.match(text)) for text in (left, right)]
        if is_date[0] != is_date[1] and not re.fullmatch(r"(?:\d{4})?", right if is_date[0] else left):
            raise ExpressionError(
                f"cannot compare {left[:40]!r} with {right[:40]!r}; write dates as 2027-03-15"
            )
    elif not (is_number(left) and is_number(right)):
        raise ExpressionError(f"cannot compare {describe_type(left)} with {describe_type(right)}")
    return operation(left, right)


def _is_member(item: Any, container: Any) -> bool:
    if isinstance(container, MAPPING_TYPES):
        return format_scalar(item) in container
    if isinstance(container, str):
        return format_scalar(item) in _require_text(container)
    return any(are_equal(item, other) for other in iterate_items(container))


OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: _add_values,
    ast.Sub: partial(_apply_arithmetic, operator.sub),
    ast.Mult: partial(_apply_arithmetic, operator.mul),
    ast.Div: partial(_apply_arithmetic, lambda left, right: Decimal(left) / right),
    ast.FloorDiv: partial(_apply_arithmetic, _divide_and_floor),
    ast.Mod: partial(_apply_arithmetic, lambda left, right: left - right * _divide_and_floor(left, right)),
    ast.Eq: are_equal,
    ast.NotEq: lambda left, right: not are_equal(left, right),
    ast.Is: are_equal,
    ast.IsNot: lambda left, right: not are_equal(left, right),
    ast.Gt: partial(_compare_scalars, operator.gt),
    ast.GtE: partial(_compare_scalars, operator.ge),
    ast.Lt: partial(_compare_scalars, operator.lt),
    ast.LtE: partial(_compare_scalars, operator.le),
    ast.In: _is_member,
    ast.NotIn: lambda item, container: not _is_member(item, container),
    ast.Not: operator.not_,
    ast.USub: lambda value: -_require_number(value),
    ast.UAdd: _require_number,
}


def _select_extreme(operation: Callable[[Any, Any], bool], *values: Any, default: Any = _NO_DEFAULT) -> Any:
    items = list(iterate_items(values[0])) if len(values) == 1 else values
    if not items and default is _NO_DEFAULT:
        raise ExpressionError("min and max need at least one value, or default=")
    if not items:
        return default
    return reduce(lambda best, item: item if _compare_scalars(operation, item, best) else best, items)


def _round_number(number: Any, digit_count: int = 0) -> Any:
    rounded = Decimal(_require_number(number)).quantize(Decimal(1).scaleb(-digit_count), ROUND_HALF_UP)
    return limit_number(rounded if digit_count > 0 else int(rounded))


def _convert_to_number(value: Any) -> Any:
    if is_number(value):
        return value
    if (number := parse_number(_require_text(value), "amount")) is None:
        raise ExpressionError(f"{describe_type(value)} is not a number")
    return limit_number(Decimal(repr(number)))


def _list_range(*bounds: Any) -> list[int]:
    numbers = range(*(int(_require_number(bound)) for bound in bounds))
    charge_steps(len(numbers))
    return list(numbers)


def _get_item(mapping: Any, key: Any, default: Any = None) -> Any:
    return default if mapping is None else _require_mapping(mapping).get(format_scalar(key), default)


def _list_items(mapping: Any) -> list[list[Any]]:
    return [[key, mapping[key]] for key in iterate_items(_require_mapping(mapping))]


def _merge_mappings(base: Any, changes: Any) -> Any:
    charge_steps(len(getattr(base, "changes", ())) + min(len(_require_mapping(base)), 64))
    return update_mapping(base, {key: changes[key] for key in iterate_items(_require_mapping(changes))})


def _sort_items(items: Any, field: Any = None, reverse: bool = False) -> list[Any]:
    def get_sort_key(item: Any) -> Any:
        key = item if field is None else _require_mapping(item)[field]
        return key if is_number(key) else _require_text(key)

    return sorted(iterate_items(items), key=get_sort_key, reverse=bool(reverse))


def _split_text(text: Any, separator: str | None = None) -> list[str]:
    parts = _require_text(text).split(separator)
    charge_steps(len(parts))
    return parts


def _join_texts(separator: Any, items: Any) -> str:
    separator, parts = _require_text(separator), [format_value(item) for item in iterate_items(items)]
    charge_text(sum(map(len, parts)) + len(separator) * len(parts))
    return str(separator.join(parts))


def _replace_text(text: Any, old: Any, new: Any) -> str:
    text, old, new = map(_require_text, (text, old, new))
    charge_text(len(text) + text.count(old) * len(new))
    return str(text.replace(old, new))


def format_money(amount: Any) -> str:
    return f"${_require_number(amount):,.2f}".removesuffix(".00")


def _list_words(text: str) -> list[str]:
    """Letters and digits are separate words, so that `A-1`, `A 1` and `a1` give the same list."""
    return re.findall(r"[^\W\d_]+|\d+", normalize_text(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)).casefold())


@lru_cache(maxsize=8)
def _index_words(text: str) -> tuple[str, set[int]]:
    """Returns the joined words and their offsets. Only digits join without a space: `me, I` is not `Mei`."""
    words = [word if word.isdigit() else f"{word} " for word in _list_words(text)]
    return "".join(words), {0, *accumulate(map(len, words))}


def _is_mentioned(text: Any, value: Any) -> bool:
    (joined, boundaries), (expected, _) = (_index_words(_require_text(item)) for item in (text, value))
    start = -1
    while expected and (start := joined.find(expected, start + 1)) >= 0:
        charge_text(len(expected))
        if start in boundaries and start + len(expected) in boundaries:
            return True
    return False


@lru_cache(maxsize=4096)
def _stem_word(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ing|ed|ies|es|s|e|y)$", "", word)


def _list_search_terms(text: str) -> set[str]:
    charge_steps(len(text) // 4)
    return {_stem_word(word[:40]) for word in _list_words(text) if word not in _STOP_WORDS}


def _join_leaves(value: Any) -> str:
    """The text of `value` without the names of its fields."""
    if isinstance(value, MAPPING_TYPES):
        value = [value[key] for key in iterate_items(value)]
    return (
        " ".join(map(_join_leaves, iterate_items(value)))
        if isinstance(value, LIST_TYPES)
        else _require_text(value)
    )


def _search_records(records: Any, query: Any, limit: Any = 5, field: Any = None) -> list[Any]:
    if isinstance(records, MAPPING_TYPES):
        charge_steps(
            sum(len(record) for _, record in _list_items(records) if isinstance(record, MAPPING_TYPES))
        )
        records = [
            {"id": key, **(record if isinstance(record, MAPPING_TYPES) else {"text": record})}
            for key, record in _list_items(records)
            if record is not None
        ]
    rows, terms = list(iterate_items(records)), _list_search_terms(_require_text(query))
    texts = (_join_leaves(row if field is None else _get_item(row, field)) for row in rows)
    matches = [terms & _list_search_terms(text) for text in texts]
    row_counts = Counter(term for match in matches for term in match)
    # Integer weights keep the order independent of the iteration order of a set.
    scores = [sum(10**6 // row_counts[term] for term in match) for match in matches]
    ranking = sorted((index for index, score in enumerate(scores) if score), key=lambda index: -scores[index])
    return [rows[index] for index in ranking[: int(_require_number(limit))]]


def _parse_date(value: Any) -> date:
    try:
        return date.fromisoformat(_require_text(value)[:10])
    except ValueError:
        raise ExpressionError(f"expected a date such as 2027-03-15, but got {describe_type(value)}") from None


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "any": lambda items: any(iterate_items(items)),
    "all": lambda items: all(iterate_items(items)),
    "sum": lambda items: limit_number(sum(map(_require_number, iterate_items(items)))),
    "min": partial(_select_extreme, operator.lt),
    "max": partial(_select_extreme, operator.gt),
    "len": len,
    "abs": lambda number: abs(_require_number(number)),
    "round": _round_number,
    "int": lambda value: int(_convert_to_number(value)),
    "number": _convert_to_number,
    "str": format_value,
    "list": lambda items: list(iterate_items(items)),
    "range": _list_range,
    "keys": lambda mapping: list(iterate_items(_require_mapping(mapping))),
    "values": lambda mapping: [mapping[key] for key in iterate_items(_require_mapping(mapping))],
    "items": _list_items,
    "get": _get_item,
    "merge": _merge_mappings,
    "unique": lambda items: list({format_value(item): item for item in iterate_items(items)}.values()),
    "sorted": _sort_items,
    "lower": lambda text: _require_text(text).lower(),
    "upper": lambda text: _require_text(text).upper(),
    "strip": lambda text: _require_text(text).strip(),
    "startswith": lambda text, prefix: _require_text(text).startswith(_require_text(prefix)),
    "endswith": lambda text, suffix: _require_text(text).endswith(_require_text(suffix)),
    "split": _split_text,
    "join": _join_texts,
    "replace": _replace_text,
    "money": format_money,
    "mentions": _is_mentioned,
    "search": _search_records,
    "days_between": lambda start, end: (_parse_date(end) - _parse_date(start)).days,
    "add_days": lambda start, day_count: str(_parse_date(start) + timedelta(int(_require_number(day_count)))),
    "weekday": lambda day: _WEEKDAYS[_parse_date(day).weekday()],
}
# These consume a generator expression lazily. Any other function receives it as a list.
LAZY_FUNCTION_NAMES = ("any", "all")
