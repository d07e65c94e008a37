"""Every kind of response has one outcome, and a provider's fault is never the model's."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enders_api.v1 import decision_pb2 as decision
from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE, FAULT_SCOPE_MODEL, Observation
from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES, Model
from enders_brain.billing.usage import read_tokens
from enders_brain.protocols.conversation import Conversation
from enders_brain.protocols.error_classification import classify_error
from enders_brain.protocols.lenient_json import parse_json
from enders_brain.providers.errors import FAILURE_KINDS, ProviderError
from tests.support.brain_service import LIBRARY
from tests.support.provider import RESET, HttpResponse
from tests.support.provider_bodies import (
    ARGUMENTS,
    ENCODED,
    build_chat_body,
    build_chat_call,
    build_error_body,
    build_function_call,
    build_messages_body,
    build_output_message,
    build_responses_body,
    build_tool_use,
    build_usage,
)

CAP = 500
BARE = json.dumps({"name": "find_book", "arguments": ARGUMENTS})
TAGGED = f"<tool_call>{BARE}</tool_call>"


def add_native_reason(body, native):
    return body | {"choices": [body["choices"][0] | {"native_finish_reason": native}]}


GOOD = {
    PROTOCOL_CHAT: build_chat_body(build_chat_call()),
    PROTOCOL_RESPONSES: build_responses_body(build_function_call()),
    PROTOCOL_MESSAGES: build_messages_body(build_tool_use()),
}
ACTIONS = {
    "object arguments": build_chat_body(build_chat_call(arguments=ARGUMENTS)),
    "arguments encoded twice": build_chat_body(build_chat_call(arguments=json.dumps(ENCODED))),
    "a stream's empty first piece": build_chat_body(build_chat_call(arguments="{}" + ENCODED)),
    "a stream's piece sent twice": build_chat_body(build_chat_call(arguments=ENCODED * 2)),
    "an end token after the arguments": build_chat_body(build_chat_call(arguments=ENCODED + "\n<|call|>")),
    "each call encoded as text": build_chat_body(
        finish="tool_calls", tool_calls=[json.dumps(build_chat_call())]
    ),
    "an empty call beside it": build_chat_body(build_chat_call(), build_chat_call("", "", "")),
    "an error with empty fields": build_chat_body(build_chat_call()) | build_error_body("", code=0),
    "the same call in the text too": build_chat_body(build_chat_call(), content=f"Looking. {TAGGED}"),
    "another family's tags": build_chat_body(content=f"<TOOLCALL>[{BARE}]</TOOLCALL>"),
    "text between special tokens": build_chat_body(content=f"<|tool_call|>[{BARE}]<|end_of_text|>"),
    "messages: a search of the server's first": build_messages_body(
        {"type": "server_tool_use", "name": "web_search"}, build_tool_use()
    ),
    "null id": build_chat_body(build_chat_call(id=None)),
    "a namespace on the name": build_chat_body(build_chat_call("functions.find_book")),
    "a channel on the name": build_chat_body(build_chat_call("find_book<|channel|>commentary")),
    "a call without its wrapper": build_chat_body({"name": "find_book", "arguments": ENCODED}),
    "one call and no list": build_chat_body(finish="tool_calls", tool_calls=build_chat_call()),
    "calls encoded as text": build_chat_body(content="Looking.", tool_calls=json.dumps([build_chat_call()])),
    "an upstream's own word for done": add_native_reason(build_chat_body(build_chat_call()), "STOP"),
    "compressed unasked": HttpResponse(
        200,
        gzip.compress(json.dumps(build_chat_body(build_chat_call())).encode()),
        {"content-encoding": "gzip"},
    ),
    "usage as text": build_chat_body(build_chat_call(), usage=build_usage("100", "20")),
    "keep-alive space first": "\n  \n" + json.dumps(build_chat_body(build_chat_call())),
    "the older field": build_chat_body(finish="function_call", function_call=build_chat_call()["function"]),
    "labelled stop": build_chat_body(build_chat_call(), finish="stop"),
    "no finish reason or usage": build_chat_body(build_chat_call(), finish=None, usage=None),
    "a null error": build_chat_body(build_chat_call()) | {"error": None},
    "calls in a second choice": {
        "choices": build_chat_body(content="So.")["choices"] + build_chat_body(build_chat_call())["choices"]
    },
    "tagged text": build_chat_body(content=f"\n{TAGGED}\n"),
    "fenced text": build_chat_body(content=f"```json\n{BARE}\n```"),
    "tagged text after thought": build_chat_body(
        content=f"<think>{TAGGED.replace('Walden', 'Emma')}</think>{TAGGED}"
    ),
    "half a surrogate pair": build_chat_body(build_chat_call(), content="a \udc00"),
    "a broken byte and a byte order mark": b"\xef\xbb\xbf"
    + json.dumps(build_chat_body(build_chat_call(), content="@")).encode().replace(b"@", b"\xff"),
    "reasoning that the cap does not cover": build_chat_body(
        build_chat_call(), usage=build_usage(100, CAP + 40)
    ),
    "messages: input as text": build_messages_body(build_tool_use(input=ENCODED)),
    "messages: labelled end_turn": build_messages_body(
        {"type": "redacted_thinking", "data": "x"}, build_tool_use(), stop="end_turn"
    ),
    "responses: object arguments": build_responses_body(build_function_call(arguments=ARGUMENTS)),
}
INVALID_OUTPUTS = {
    "prose": (build_chat_body(content="It is on shelf 3."), "NO_CALL"),
    "prose in parts": (
        build_chat_body(content=[{"type": "text", "text": "Shelf 3."}], finish=None),
        "NO_CALL",
    ),
    "prose and an empty call": (
        build_chat_body(content="No.", function_call={"name": "", "arguments": ""}),
        "NO_CALL",
    ),
    "cut off, in a new word": (build_chat_body(build_chat_call(), finish="max_new_tokens"), "CUT_OFF"),
    "an end token alone": (build_chat_body(content="", usage=build_usage(100, 1)), "NO_CALL"),
    "a call only weighed": (build_chat_body(content="I had better not.", reasoning=TAGGED), "NO_CALL"),
    "broken JSON in tags": (
        build_chat_body(content='<tool_call>{"name": "find_book", </tool_call>'),
        "NO_CALL",
    ),
    "declared malformed": (build_chat_body(finish="MALFORMED_FUNCTION_CALL"), "NO_CALL"),
    "malformed, which a router calls an error": (
        add_native_reason(build_chat_body(finish="error"), "MALFORMED_FUNCTION_CALL"),
        "NO_CALL",
    ),
    "cut off, which a router calls done": (
        add_native_reason(build_chat_body(build_chat_call()), "MAX_TOKENS"),
        "CUT_OFF",
    ),
    "prose that names a tool": (build_chat_body(content="I would use find_book(title), but no."), "NO_CALL"),
    "cut off after a whole call": (build_chat_body(build_chat_call(), finish="length"), "CUT_OFF"),
    "at the cap but labelled done": (
        build_chat_body(build_chat_call(), usage=build_usage(100, CAP)),
        "CUT_OFF",
    ),
    "refused": (build_chat_body(refusal="No."), "REFUSAL"),
    "messages: cut off": (build_messages_body(build_tool_use(input={}), stop="max_tokens"), "CUT_OFF"),
    "responses: cut off": (
        build_responses_body(status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
        "CUT_OFF",
    ),
    "responses: refused": (
        build_responses_body(build_output_message({"type": "refusal", "refusal": "No."})),
        "REFUSAL",
    ),
}
RETRIED = {
    "a reset": RESET,
    "an unlisted 5xx": HttpResponse(520, "<html>edge</html>"),
    "408": HttpResponse(408),
    "a page in a 200": "<html>hello</html>",
    "half a body": json.dumps(build_chat_body(build_chat_call()))[:60],
    "an empty body": "",
    "a list": [],
    "null choices": {"choices": None},
    "a choice without a message": {"choices": [{"finish_reason": "stop"}]},
    "an error with no code in a 200": {"error": "upstream went away"},
    "a rate limit in words in a 200": {"error": "Rate limit: key limit of 5 a minute"},
    "a stream without a choice": 'data: {"choices": []}\n\ndata: [DONE]\n\n',
    "no content": HttpResponse(204),
    "messages: paused": build_messages_body({"type": "text", "text": "One moment"}, stop="pause_turn"),
    "an error in a choice": {"choices": [{"error": {"code": 502}, "message": {"content": "Half a"}}]},
    "a failure as the finish reason": build_chat_body(build_chat_call(), finish="network_error"),
    "a failure in a new word": build_chat_body(build_chat_call(), finish="upstream_error"),
    "the billing service is down": HttpResponse(503, build_error_body(code="billing_service_unavailable")),
    "a quota by the minute": HttpResponse(429, build_error_body(code="token_quota_exceeded")),
    "an unknown finish reason and no call": build_chat_body(content="Half a", finish="preempted"),
    "an unknown finish reason and a call": build_chat_body(build_chat_call(), finish="halted_gracefully"),
    "tokens counted but not shown": build_chat_body(content="", usage=build_usage(100, 60)),
    "quota in words only": HttpResponse(
        429, [build_error_body("You exceeded your current quota", status="RESOURCE_EXHAUSTED")]
    ),
    "a negative Retry-After": HttpResponse(429, "", {"retry-after": "-5"}),
    "messages: overloaded in a 200": {"type": "error", "error": {"type": "overloaded_error"}},
    "responses: failed": build_responses_body(
        status="failed", error={"code": "server_error", "message": "x"}
    ),
    "responses: still queued": build_responses_body(status="queued"),
}
FAULTS = {
    "calls promised and missing": (build_chat_body(finish="tool_calls"), "lost_call"),
    "two calls run together": (
        build_chat_body(build_chat_call(arguments=ENCODED + '{"title": "Emma"}')),
        "lost_call",
    ),
    "a second call left in the text": (
        build_chat_body(build_chat_call("lock_up", "{}"), content=TAGGED),
        "lost_call",
    ),
    "one call of two unreadable": (build_chat_body(build_chat_call(), "find_book(Emma)"), "lost_call"),
    "a call among the content": (
        build_chat_body(content=[{"type": "text", "text": "So."}, build_tool_use()]),
        "lost_call",
    ),
    "responses: a call filed as MCP's": (
        build_responses_body(
            build_output_message({"text": "So."}), build_function_call() | {"type": "mcp_call"}
        ),
        "lost_call",
    ),
    "messages: a call in chat's form": (
        build_messages_body({"type": "text", "text": "So."}, build_chat_call(), stop="end_turn"),
        "lost_call",
    ),
    "filtered, in a new word": (
        build_chat_body(content="Half a", finish="blocked_by_policy"),
        "content_filter",
    ),
    "filtered, by a new code": (
        HttpResponse(400, build_error_body(code="output_moderation")),
        "content_filter",
    ),
    "a call without a name": (build_chat_body(build_chat_call(name=None)), "lost_call"),
    "a call beside prose": (build_chat_body(content=f"Looking. {TAGGED}"), "lost_call"),
    "a call in XML": (
        build_chat_body(content="<function=find_book><parameter=title>W</parameter>"),
        "lost_call",
    ),
    "a call in Python": (build_chat_body(content='[find_book(title="Walden")]'), "lost_call"),
    "a call in a code block": (
        build_chat_body(content="```tool_code\nprint(default_api.find_book())\n```"),
        "lost_call",
    ),
    "calls as broken text": (build_chat_body(content="Looking.", tool_calls='[{"function'), "lost_call"),
    "filtered, which a router calls done": (
        add_native_reason(build_chat_body(content="Half a"), "SAFETY"),
        "content_filter",
    ),
    "filtered in words in a 200": (build_error_body("Output was flagged by moderation"), "content_filter"),
    "too long in words in a 200": ({"detail": "exceeds the context window"}, "context_overflow"),
    "a call in unfinished thought": (build_chat_body(content=f"<think>So {TAGGED}"), "lost_call"),
    "a parser's complaint": (HttpResponse(400, build_error_body(code="tool_use_failed")), "lost_call"),
    "filtered after a call": (build_chat_body(build_chat_call(), finish="SAFETY"), "content_filter"),
    "moderated as a 403": (
        HttpResponse(403, build_error_body("Your input was flagged", code=403)),
        "content_filter",
    ),
    "too long, by type": (
        HttpResponse(400, build_error_body(type="exceed_context_size_error")),
        "context_overflow",
    ),
    "over 8 MB": (build_chat_body(content="x" * 8_000_000), "reply_too_large"),
    "an unexplained 400": (HttpResponse(400, {"detail": "bad"}), "rejected"),
    "messages: too long": (
        HttpResponse(400, build_error_body("prompt is too long: 9 > 8")),
        "context_overflow",
    ),
    "messages: window filled": (
        build_messages_body(stop="model_context_window_exceeded"),
        "context_overflow",
    ),
    "responses: filtered": (
        build_responses_body(status="incomplete", incomplete_details={"reason": "content_filter"}),
        "content_filter",
    ),
}
FATAL = {
    "401": (HttpResponse(401), "auth", "set OPENAI_COMPATIBLE_API_KEY"),
    "a bad key as a 400": (HttpResponse(400, [build_error_body("API key not valid.")]), "auth", "API_KEY"),
    "402 in a 200": (build_error_body(code=402), "quota", "add credit"),
    "no credit in words in a 200": (build_error_body("Insufficient credits"), "quota", "add credit"),
    "an error with no envelope in a 200": ({"code": 401, "msg": "token expired"}, "auth", "token expired"),
    "a billing code as a 429": (HttpResponse(429, build_error_body(code="1113")), "quota", "add credit"),
    "a spending cap as a 429": (
        HttpResponse(
            429, build_error_body(type="rate_limit_error", details={"error_code": "spend_limit_reached"})
        ),
        "quota",
        "add credit",
    ),
    "404": (HttpResponse(404, build_error_body("model 'm' not found")), "not_found", "model's name"),
    "a wrong name as a 400": (
        HttpResponse(400, build_error_body("Model Not Exist")),
        "not_found",
        "model's name",
    ),
    "the cap's field": (
        HttpResponse(400, build_error_body("use max_completion_tokens", param="max_tokens")),
        "setting",
        "--max-tokens-field",
    ),
    "no parser": (
        HttpResponse(400, build_error_body("needs --enable-auto-tool-choice")),
        "setting",
        "--tool-call-parser",
    ),
    "no tools": (
        HttpResponse(400, build_error_body("m does not support tools")),
        "setting",
        "--action-mode json",
    ),
}


@pytest.fixture
def request_reply(brain, provider):
    async def request_reply(case, body):
        protocol = {"messages": PROTOCOL_MESSAGES, "responses": PROTOCOL_RESPONSES}.get(
            case.split(":")[0], PROTOCOL_CHAT
        )
        provider.set_responses(body, GOOD[protocol])
        return await brain.open_seat(
            await brain.resolve_endpoint(provider.url, protocol=protocol, max_tokens=CAP)
        ).request_reply()

    return request_reply


@pytest.mark.parametrize("case", ACTIONS)
async def test_complete_call_is_parsed_in_each_encoding(request_reply, case):
    reply = await request_reply(case, ACTIONS[case])
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == [("find_book", ARGUMENTS)]
    assert reply.retries == 0


@pytest.mark.parametrize("case", INVALID_OUTPUTS)
async def test_invalid_output_is_recorded_and_not_retried(request_reply, case):
    body, kind = INVALID_OUTPUTS[case]
    reply = await request_reply(case, body)
    assert (decision.ReplyKind.Name(reply.kind), len(reply.calls), reply.retries) == (
        f"REPLY_KIND_{kind}",
        0,
        0,
    )


@pytest.mark.parametrize(
    ("sent", "passed"), [('{"title": ', '{"title": '), ("[1]", "[1]"), ("", "{}"), (None, "{}")]
)
async def test_bad_arguments_reach_the_environment_as_written(request_reply, sent, passed):
    assert (await request_reply("", build_chat_body(build_chat_call(arguments=sent)))).calls[
        0
    ].arguments == passed


@pytest.mark.parametrize("case", RETRIED)
async def test_transient_failure_is_retried_with_the_same_request(request_reply, provider, case):
    reply = await request_reply(case, RETRIED[case])
    assert (reply.retries, len(reply.calls)) == (1, 1)
    assert provider.seen[0].raw == provider.seen[1].raw


@pytest.mark.parametrize("case", FAULTS)
async def test_episode_scoped_failure_is_not_retried(request_reply, provider, case):
    body, kind = FAULTS[case]
    fault = await request_reply(case, body)
    assert (fault.kind, fault.scope, len(provider.seen)) == (kind, FAULT_SCOPE_EPISODE, 1)


@pytest.mark.parametrize("case", FATAL)
async def test_fatal_setting_stops_the_model_and_names_the_remedy(request_reply, provider, case):
    body, kind, remedy = FATAL[case]
    fault = await request_reply(case, body)
    assert (fault.kind, fault.scope, fault.model) == (kind, FAULT_SCOPE_MODEL, "openai-compatible/m")
    assert remedy in fault.message and "\n" not in fault.message
    assert (await request_reply(case, body)).message == fault.message and len(provider.seen) == 1


ARBITRARY_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "code"]), inner)
    ),
    max_leaves=3,
)


def iterate_fields(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from iterate_fields(item)


@given(value=ARBITRARY_VALUES)
@pytest.mark.parametrize("protocol", GOOD)
def test_arbitrary_field_value_gives_a_valid_turn_or_a_provider_error(protocol, value):
    model = Model(provider="vllm", protocol=protocol, max_tokens=CAP, max_tokens_field="max_tokens")
    template = json.loads(json.dumps(GOOD[protocol] | {"error": None}))
    for container, key in list(iterate_fields(template)):
        original, container[key] = container[key], value
        body, conversation = parse_json(json.dumps(template)), Conversation(model, LIBRARY)
        container[key] = original
        assert classify_error(400, body).kind in FAILURE_KINDS
        try:
            turn = conversation.read_turn(body, read_tokens(protocol, body))
        except ProviderError as failure:
            assert failure.kind in FAILURE_KINDS
            continue
        conversation.append_turn(conversation.build_request(Observation(text="Go.")), turn)
        assert json.loads(
            conversation.build_request(Observation(results=["ok"] * len(turn.outcome.calls), text="On."))
        )
