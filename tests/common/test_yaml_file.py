import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from enders_common.errors import UserError
from enders_common.serialization.files import read_text
from enders_common.serialization.yaml_file import read_yaml
from enders_gateway.requests.runs import RunRequest
from enders_ledger_street.simulation.family import Family

WORDS = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]))
DATA = st.recursive(
    WORDS | st.none(), lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=12
)
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60))


@given(st.dictionaries(WORDS, DATA), st.booleans())
def test_yaml_round_trips(data, is_flow):
    assert read_yaml("f", yaml.safe_dump(data, default_flow_style=is_flow)).data == data


def test_scalars_are_not_implicitly_typed():
    text = "[no, 0800, 09:30, 2027-01-05, 1.10, 1e3, ~]"
    assert read_yaml("f", text).data == ["no", "0800", "09:30", "2027-01-05", "1.10", "1e3", None]


@given(st.text("ab:-[]{}&*!|>'\"#%@, \t\n?", max_size=30))
def test_any_text_is_parsed_or_refused_with_the_file_name(text):
    try:
        read_yaml("f.yaml", text)
    except UserError as error:
        assert str(error).startswith("f.yaml") and "\n" not in str(error)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (LAUGHS, "5 MB once its aliases"),
        ("a: &a {" + "k" * 1000 + ": x}\nb: [" + "*a," * 5000 + "]", "5 MB once its aliases"),
        (TOWER, "50 levels"),
        ("[" * 100_000, "50 levels"),
        ("a: &a [*a]", "not defined above"),
        ("a: " + "x" * 5_000_000, "limit of 5 MB"),
        ("a: 1\n---\nb: 2", "line 3: a second document"),
        ("# nothing", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_exceeded_limit(text, problem):
    with pytest.raises(UserError, match=problem):
        read_yaml("f", text)


@pytest.mark.parametrize(("schema", "field"), [(RunRequest, "pressure"), (Family, "hard")])
def test_list_validation_stops_at_the_first_error(schema, field):
    with pytest.raises(ValidationError) as failure:
        schema.model_validate({"environment": "desk", field: ["x"] * 100})
    assert [item["loc"] for item in failure.value.errors() if item["loc"][0] == field] == [(field, 0)]


def test_a_files_limit_counts_bytes(tmp_path):
    (file := tmp_path / "prompt.txt").write_bytes("é".encode() * 2_500_000)
    assert len(read_text(file)) == 2_500_000
    file.write_bytes("é".encode() * 2_500_001)
    with pytest.raises(UserError, match="limit of 5 MB"):
        read_text(file)


@pytest.mark.parametrize("text", ["[$8,500]", "[1,000]", "[1,200, 2,400]", "[é, Fined 1,200 dollars]"])
def test_number_that_a_comma_splits_in_a_list_is_refused(text):
    with pytest.raises(UserError, match="line 2: a comma splits a number"):
        read_yaml("f", f"# é\na: {text}")


def test_lists_of_three_digit_numbers_are_accepted():
    text = '[[100,200], [1, 200], ["$1,200", "1,000"]]'
    assert read_yaml("f", text).data == [["100", "200"], ["1", "200"], ["$1,200", "1,000"]]


def test_number_sign_that_abbreviates_a_word_is_refused():
    with pytest.raises(UserError, match="the # starts a comment"):
        read_yaml("f", "policy: Limit the # of calls.")
