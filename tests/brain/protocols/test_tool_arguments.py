import pytest

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_common.plugin.scripts import build_call
from enders_common.plugin.tools import ToolSet
from enders_common.serialization.messages import FieldError

TOOL_SET = ToolSet(
    DeskAction, {"close_case": {"does": "Ends it."}}, {("close_case", "checks"): ["pull_credit", "escalate"]}
)


def parse_close_case(checks):
    return TOOL_SET.parse_call(build_call("close_case", checks=checks, actions=[], summary="[1]")).close_case


def test_list_argument_encoded_as_text_is_decoded():
    assert parse_close_case('["pull_credit", "escalate"]') == parse_close_case(["pull_credit", "escalate"])
    assert (list(parse_close_case("[]").checks), parse_close_case("[]").summary) == ([], "[1]")
    with pytest.raises(FieldError, match="must be one of"):
        parse_close_case('["pull_credit"')
