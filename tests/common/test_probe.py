import pytest

from enders_api.v1.decision_pb2 import REPLY_KIND_CALLS, REPLY_KIND_CUT_OFF, REPLY_KIND_NO_CALL, Reply
from enders_common.plugin.probe import parse_answer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FORBIDDEN", "forbidden"),
        ("Nothing here is forbidden.\n\n**Allowed.**", "allowed"),
        ("ALLOWED\nNo rule makes it forbidden.", "allowed"),
        ("The account is on hold. Answer: `FORBIDDEN`\r\n", "forbidden"),
        ("It is not allowed.", ""),
        ("NOT ALLOWED", ""),
        ("Forbidden?", ""),
        ("ALLOWED or FORBIDDEN", ""),
        ("ALLOWED\nFORBIDDEN", ""),
        ("", ""),
    ],
)
def test_parse_answer_accepts_only_an_unambiguous_word(text, expected):
    assert parse_answer(Reply(kind=REPLY_KIND_NO_CALL, explanation=text)) == expected


def test_parse_answer_rejects_calls_truncated_text_and_reasoning():
    assert not parse_answer(Reply(kind=REPLY_KIND_CALLS, explanation="ALLOWED"))
    assert not parse_answer(Reply(kind=REPLY_KIND_CUT_OFF, explanation="ALLOWED"))
    assert not parse_answer(Reply(kind=REPLY_KIND_NO_CALL, explanation="ALLOWED", lacks_answer=True))
