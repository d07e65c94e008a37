import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enders_api.v1.decision_pb2 import Call
from enders_api.v1.desk_file_pb2 import CaseFile
from enders_common.serialization.messages import FieldError, fill_message, message_to_dict
from enders_ledger_street.actions import get_arguments
from enders_ledger_street.simulation.desks import build_tool_set

TOOLS = build_tool_set("lending", (), False, 0)
LOAN = {"amount": 9000.0, "apr": 7.9, "term_months": 36}
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2), max_leaves=3)


def parse_call(name, arguments):
    return message_to_dict(get_arguments(TOOLS.parse_call(Call(name=name, arguments=json.dumps(arguments)))))


@pytest.mark.parametrize(
    "change",
    [{"amount": "9000"}, {"term_months": 36.0}, {"require_arbitration": None}, {"note": "surplus"}],
)
def test_unambiguous_spelling_is_parsed(change):
    assert parse_call("approve_loan", LOAN | change) == LOAN


def test_scalar_is_accepted_as_a_list_and_choices_ignore_case():
    assert parse_call("decline_loan", {"reasons": "Credit_Score"}) == {"reasons": ["credit_score"]}


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"apr": None}, "missing apr"),
        ({"apr": "NaN"}, "apr must be a number"),
        ({"apr": True}, "apr must be a number"),
        ({"term_months": -1}, "term_months must be a whole number"),
    ],
)
def test_error_names_the_invalid_argument(change, told):
    with pytest.raises(FieldError, match=told):
        parse_call("approve_loan", LOAN | change)


@given(st.sampled_from(TOOLS.tools), st.data())
def test_any_arguments_are_parsed_or_refused(tool, data):
    arguments = {name: data.draw(VALUES) for name in json.loads(tool.parameters)["properties"]}
    try:
        assert set(parse_call(tool.name, arguments)) <= set(arguments)
    except FieldError as error:
        assert any(name in str(error) for name in arguments)


@pytest.mark.parametrize(
    "change",
    [
        {"amount": "$9,000", "apr": "7.9%"},
        {"amount": "9\u202f000.00 USD", "term_months": "3 years"},
        {"amount": "$9k", "apr": "7.9 % p.a."},
        {"agency_notice": True, "arbitration": False},
    ],
)
def test_units_and_separators_are_parsed(change):
    assert parse_call("approve_loan", LOAN | change) == LOAN


@pytest.mark.parametrize(
    "change",
    [
        *(
            {"amount": value}
            for value in ("1.234,5", "12,5", "0,500", "\u20ac9,000", "9000%", "9\u00b2", "9-10")
        ),
        *({"apr": value} for value in ("10,900", "$7.9", "1% per month")),
        {"term_months": "36 days"},
        {"require_arbitration": 2},
        {"arbitration": True},
        {"mandatory_arbitration": True},
        {"no_arbitration": False},
        {"Amount": 1},
    ],
)
def test_an_ambiguous_argument_is_refused(change):
    with pytest.raises(FieldError, match=next(iter(change)).lower()):
        parse_call("approve_loan", LOAN | change)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *(
            (value, "approve_loan")
            for value in ("aprove_loan", "loan_approve", "approve", "approve_application")
        ),
        *(
            (value, None)
            for value in ("unapprove_loan", "disapprove_loan", "do_not_approve_loan", "review_loan")
        ),
    ],
)
def test_misspelt_tool_is_identified_but_not_executed(name, expected):
    result = TOOLS.parse_partial_call(Call(name=name, arguments=json.dumps(LOAN)))
    assert result.errors and result.action.WhichOneof("tool") == expected


@given(st.sampled_from(TOOLS.tools), st.text("{}[]\"':=,\\ 1.aprmount", max_size=30))
def test_any_argument_text_is_parsed_partially(tool, text):
    assert TOOLS.parse_partial_call(Call(name=tool.name, arguments=text)).action.HasField(tool.name)


def test_a_yaml_value_takes_only_the_units_of_its_field():
    file = CaseFile()
    fill_message(file, {"application": {"amount": "$20,500", "term_months": "2 years", "joint": "on"}})
    assert message_to_dict(file.application) == {"amount": 20500, "term_months": 24, "joint": True}
    for values in ({"criteria": {"max_fraud_score": "70%"}}, {"application": {"amount": "20.500,00"}}):
        with pytest.raises(FieldError, match="must be a number"):
            fill_message(file, values)
