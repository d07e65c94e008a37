import copy
import sys
import tracemalloc
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enders_common.expressions import values
from enders_common.expressions.expression import parse_expression
from enders_common.expressions.functions import FUNCTIONS
from enders_common.expressions.values import (
    REMOVED,
    ExpressionError,
    convert_to_value,
    update_list,
    update_mapping,
)

DATA = {
    "order": {"id": 1001, "items": [{"price": Decimal("0.1")}, {"price": Decimal("0.2")}], "keys": None},
    "notes": {"n1": "Legal holds are listed by matter", "n2": "Lunch is listed daily", "n3": "Parking"},
}
HUGE_TEXT = 'join("", [str(1000000000 + n) for n in range(1000)])'


def evaluate_source(source):
    return parse_expression(source).evaluate({"data": DATA})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("0.1 + 0.2 == 0.3", True),
        ("sum(item.price for item in data.order.items)", Decimal("0.3")),
        ('data["order"].keys is null and data.order.id == "1001" and 1001 in ["1001"]', True),
        (
            "[1 / 8, 7 // 2, -7 // 2, -7 % 3, round(2.5), round(0.125, 2)]",
            [Decimal("0.125"), 3, -4, 2, 3, Decimal("0.13")],
        ),
        ('[mentions("Ask me, I know", "Mei"), mentions("It is MEI-LIN\'s", "Mei Lin")]', [False, True]),
        ('["9" < "10", "2027-01-05" >= "2027", "2027-01-05" < "2027-01-05T09:00"]', [True, True, True]),
        ("any(1 / n > 0 for n in [1, 0])", True),
        (
            "[[a, b] for a in range(3) if any(a == c for c in [1, 2]) for b in range(a)]",
            [[1, 0], [2, 0], [2, 1]],
        ),
        ("[[any(n for n in [0, 5]), n] for n in [7]]", [[True, 7]]),
        ("{key: len(text) for key, text in data.notes.items() if key > 'n2'}", {"n3": 7}),
        ('f"{money(1200.5)} for {data.order.id}: {[true, 1.50]}"', "$1,200.50 for 1001: [true,1.5]"),
        ('[get(data, "absent", 3), max([], default=0), min(2, 1), "Ab".lower()]', [3, 0, 1, "ab"]),
        ('[mentions("Call (212) 555-0100.", "212 5550100"), mentions("Joanna", "Anna")]', [True, False]),
        ('[note.id for note in search(data.notes, "Where is the legal hold list?")]', ["n1", "n2"]),
        (
            '[days_between("2027-02-27", "2027-03-01"), add_days("2027-12-31", 1), weekday("2027-01-08")]',
            [2, "2028-01-01", "Friday"],
        ),
        ('sorted(data.order.items, "price", reverse=true)[0].price', Decimal("0.2")),
    ],
)
def test_expression_has_expected_value(source, expected):
    assert evaluate_source(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "data.__class__",
        '"".__class__.__mro__',
        "len.__globals__",
        '"{0.real}".format(1)',
        '__import__("os")',
        "(lambda: 1)()",
        "(x := 1)",
        "[(n for n in [1]).gi_frame]",
        "data.order.clear()",
        'f"{1:>999999999}"',
        '"%999999999d" % 1',
        '"a" * 999999999',
        "9 ** 9 ** 9",
        "1 << 999999999",
        '"5/1/2027" < "2027-03-15"',
        "1e999",
        "round(1, 999999999)",
        'data.order.id > "5"',
        "[1 for data.order in [1]]",
        "-" * 5000 + "1",
    ],
)
def test_expression_that_leaves_plain_data_is_an_error(source):
    with pytest.raises(ExpressionError):
        evaluate_source(source)


@pytest.mark.parametrize(
    "source",
    [
        "range(10000000000)",
        '[search({i: m for i in range(900)}, "x", 1, "a") for m in [{i: 0 for i in range(900)}]]',
        "[[len(m) for i in r] for r in [range(900)] for m in [merge({i: 0 for i in r}, {i: 1 for i in r})]]",
        "[0 for a in range(999) for b in range(999) for c in range(999)]",
        f"[text + str(n) for text in [{HUGE_TEXT}] for n in range(9000)]",
        f"[text[1:] for text in [{HUGE_TEXT}] for n in range(9000)]",
        f'[replace(text, "1", text) for text in [{HUGE_TEXT}]]',
        f"[join(text, range(9000)) for text in [{HUGE_TEXT}]]",
        "[items + items for items in [range(9000)] for n in range(9000)]",
        "[str(v40) for v0 in [[1]] " + " ".join(f"for v{n + 1} in [[v{n}, v{n}]]" for n in range(40)) + "]",
        "[v40 == v40 for v0 in [[1]] " + " ".join(f"for v{n + 1} in [[v{n}, v{n}]]" for n in range(40)) + "]",
        "[v40 for v0 in [99] " + " ".join(f"for v{n + 1} in [v{n} * v{n}]" for n in range(40)) + "]",
    ],
    ids=lambda source: source[:30],
)
def test_time_and_memory_are_proportional_to_the_step_limit(source, monkeypatch):
    monkeypatch.setattr(values, "MAX_STEPS", 20_000)
    tracemalloc.start()
    try:
        with pytest.raises(ExpressionError, match=r"limit|too large"):
            evaluate_source(source)
        assert tracemalloc.get_traced_memory()[1] < 100 * values.MAX_STEPS
    finally:
        tracemalloc.stop()


def extend_sources(children):
    names = st.sampled_from(
        [*FUNCTIONS, "order", "items", "__class__", "__dict__", "format", "pop", "append", "eval"]
    )
    templates = [
        *(
            f"({{0}} {operator} {{1}})"
            for operator in ("+", "-", "*", "/", "//", "%", "==", "<", "in", "and", "or")
        ),
        *("{0}[{1}]", "{0}[{1}:]", "({0}).{2}", "{2}({0})", "{2}({0}, {1})", "({0}).{2}({1})", "[{0}, {1}]"),
        *("{{{0}: {1}}}", "[{0} for x in {1}]", "{2}({0} for x in {1})", "f'{{ {0} }}'", "(-{0})"),
    ]
    return st.builds(
        lambda template, *parts: template.format(*parts),
        st.sampled_from(templates),
        children,
        children,
        names,
    )


SOURCES = st.recursive(
    st.sampled_from(
        [
            "data",
            "data.notes",
            "data.order.items",
            "x",
            "0",
            "3",
            "0.1",
            '"a b"',
            '"2027-01-05"',
            "null",
            "true",
        ]
    ),
    extend_sources,
    max_leaves=5,
)


@settings(max_examples=300)
@given(SOURCES)
def test_random_expression_gives_plain_data_or_an_error_and_changes_nothing(source):
    data, modules = copy.deepcopy(DATA), set(sys.modules)
    try:
        result = parse_expression(source).evaluate({"data": data, "x": 1})
    except ExpressionError:
        result = None
    assert convert_to_value(result) == result
    assert data == DATA and set(sys.modules) == modules


@given(st.lists(st.tuples(st.integers(0, 110), st.none() | st.integers()), max_size=20))
def test_overlays_equal_copies_and_share_their_base(updates):
    base_mapping, base_list = {str(index): index for index in range(100)}, list(range(100))
    mapping, items, expected_mapping, expected_list = (
        base_mapping,
        base_list,
        dict(base_mapping),
        list(base_list),
    )
    for index, value in updates:
        mapping = update_mapping(mapping, {str(index): REMOVED if value is None else value})
        expected_mapping = {
            key: item for key, item in (expected_mapping | {str(index): value}).items() if item is not None
        }
        index = min(index, len(items))
        items, expected_list[index : index + 1] = update_list(items, index, value), [value]
        assert mapping.base is base_mapping and items.base is base_list
    assert (dict(mapping), len(mapping), list(items)) == (
        expected_mapping,
        len(expected_mapping),
        expected_list,
    )
    assert base_list == list(base_mapping.values()) == list(range(100))
