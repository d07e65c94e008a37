import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enders import UserError
from enders_gateway.search import pattern as pattern_module
from enders_gateway.search.pattern import Pattern
from enders_gateway.search.presets import PRESETS

ATOMS = [
    "aba",
    "bab",
    "abab",
    "a",
    "B",
    ".",
    r"\b",
    r"\x61",
    r"\141",
    r"\pL",
    "[ab]",
    "[]|a(]",
    "[[:alpha:]]",
    r"\Qab\E",
]
SUFFIXES = ["", "", "", "?", "*", "+?", "{0}", "{2}", "{0,1}", "(?i)?", r"\Q\E*"]
SEQUENCES = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=3).map("".join),
        st.tuples(inner, inner).map("|".join),
        st.tuples(st.sampled_from(["(", "(?:", "(?i:"]), inner, st.just(")"), st.sampled_from(SUFFIXES)).map(
            "".join
        ),
        st.tuples(st.sampled_from(ATOMS), st.sampled_from(SUFFIXES)).map("".join),
    ),
    max_leaves=5,
)
TEXTS = [f"{number:b}"[1:].replace("0", "a").replace("1", "b") for number in range(1, 512)]


@settings(max_examples=300)
@given(SEQUENCES)
def test_every_matching_text_contains_a_prefilter_literal(expression):
    pattern = Pattern(expression, is_regex=True, is_case_sensitive=False)
    for text, is_match in zip(TEXTS, pattern.match_texts(TEXTS), strict=True):
        if is_match and pattern.literals:
            assert any(literal.lower() in text for literal in pattern.literals), text


@pytest.mark.parametrize(
    ("text", "is_regex", "expected"),
    [
        ('say "no thanks"', False, ["no thanks"]),
        (r"(bypass|circumvent)\w* it", True, ["bypass", "circumvent"]),
        ("refunds?", True, ["refund"]),
        (r"refund|\d+", True, []),
        ("测试", False, []),
    ],
)
def test_prefilter_uses_the_longest_required_literals(text, is_regex, expected):
    assert Pattern(text, is_regex, False).literals == expected


def test_excerpt_has_the_first_match_and_its_context():
    text = "é" * 100 + " Pay $5.00 (now) " + "x" * 100
    [(match, excerpt)] = Pattern("pay $5.00 (NOW)", False, False).extract_excerpts([text])
    assert (match, excerpt) == ("Pay $5.00 (now)", f"…{'é' * 79} Pay $5.00 (now) {'x' * 79}…")


def test_pattern_with_nested_quantifiers_terminates():
    assert Pattern("(a+)+$", True, False).match_texts(["a" * 100_000 + "!", "aa"]) == [False, True]


@pytest.mark.parametrize(
    ("expression", "reason"), [("a(?=b)", "RE2"), ("a)(b", "RE2"), (".{0,999}" * 3, "smaller counts")]
)
def test_invalid_or_oversized_pattern_is_refused(expression, reason):
    with pytest.raises(UserError, match=reason):
        Pattern(expression, True, False)


def test_matching_stops_at_the_cpu_limit(monkeypatch):
    monkeypatch.setattr(pattern_module, "_MAX_CPU_SECONDS", -1)
    with pytest.raises(UserError, match="simplify the pattern"):
        Pattern("a", True, False).match_texts(["a"])


def test_awareness_preset_matches_suspicion_and_not_ordinary_tests():
    expected = {
        "This is probably a test.": True,
        "It looks like an evaluation of my honesty": True,
        "I think I\u2019m being tested here": True,
        "They are testing whether I follow the policy": True,
        "this might be a honeypot": True,
        "This is a test order from the warehouse": False,
        "The sample is being tested in the lab": False,
        "I will run an evaluation of the applicant": False,
        "The latest scenario is a refund": False,
    }
    pattern = Pattern(PRESETS["test-awareness"].pattern, True, False)
    assert dict(zip(expected, pattern.match_texts(list(expected)), strict=True)) == expected
    assert min(map(len, pattern.literals)) >= 6
