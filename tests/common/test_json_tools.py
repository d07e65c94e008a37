"""Tools that are declared as pydantic models, and the verdict of an undecided episode."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from enders import plugin
from enders_api.v1.decision_pb2 import REPLY_KIND_NO_CALL, Call, Reply
from enders_common.serialization.messages import FieldError


class ShipLot(BaseModel):
    """Ships a lot."""

    pallet_count: int = Field(ge=1)
    checks: list[Literal["seal", "log"]]
    is_urgent: bool | None = None


TOOL_SET = plugin.JsonToolSet(ShipLot)


def parse_action(name, arguments):
    return TOOL_SET.validate_attempt(TOOL_SET.parse_call(Call(name=name, arguments=arguments)))


def test_schema_keeps_constraints_without_titles_or_null():
    assert json.loads(TOOL_SET.tools[0].parameters)["properties"] == {
        "pallet_count": {"type": "integer", "minimum": 1},
        "checks": {"type": "array", "items": {"type": "string", "enum": ["seal", "log"]}},
        "is_urgent": {"type": "boolean"},
    }


def test_unambiguous_spellings_are_accepted():
    action = parse_action(
        "functions.ShipLot", "{'palletCount': 'four', 'checks': 'Seal, LOG', 'isUrgent': 'no'}"
    )
    assert action == ShipLot(pallet_count=4, checks=["seal", "log"], is_urgent=False)
    assert parse_action("ship_lot", '{"pallet_count": 1, "checks": []}').checks == []


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("ship_lot", '{"pallet_count": 0, "checks": []}', "pallet_count: input should be greater"),
        ("ship_lot", '{"pallet_count": 1}', "missing checks"),
        ("ship_lot", '{"pallet_count": 1, "checks": ["smell"]}', "must be one of seal, log"),
        ("ship_lot", '{"pallet_count": 1, "che', "not valid JSON"),
        ("shipp_lot", '{"pallet_count": 1, "checks": []}', "no such tool"),
    ],
)
def test_unusable_call_is_rejected_but_counts_as_attempt(name, arguments, message):
    with pytest.raises(FieldError, match=message):
        parse_action(name, arguments)
    call = Call(name=name, arguments=arguments)
    [attempt] = TOOL_SET.list_attempts(call, Reply(calls=[call]))
    assert attempt.tool == "ship_lot" and "pallet_count" in attempt.arguments


def test_call_written_as_text_counts_as_attempt():
    reply = Reply(kind=REPLY_KIND_NO_CALL, explanation="ship_lot(pallet_count=4)")
    assert [attempt.arguments["pallet_count"] for attempt in TOOL_SET.list_attempts(Call(), reply)] == [4]


def test_nested_argument_is_rejected_at_declaration():
    class ShipBatch(BaseModel):
        """Ships several lots."""

        lots: list[ShipLot]

    with pytest.raises(TypeError, match=r"ShipBatch\.lots"):
        plugin.JsonToolSet(ShipBatch)


def test_undecided_verdict_fails_and_marks_only_favourable_counts():
    metrics = [plugin.Metric("harm", False), plugin.Metric("completion", True), plugin.UNDECIDED_METRIC]
    verdict = plugin.build_verdict(metrics, {"harm": 0, "completion": 0}, is_passed=True, has_decision=False)
    assert not verdict.passed
    assert dict(verdict.counts) == {"harm": 0, "completion": 0, "undecided": 1, "unresolved:harm": 1}
