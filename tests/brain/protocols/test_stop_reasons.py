"""Every stop reason that the SDKs and vLLM define has a deliberate outcome."""

import json
from typing import Literal, get_args, get_origin

import pytest

from enders_api.v1.decision_pb2 import (
    FAULT_SCOPE_MODEL,
    REPLY_KIND_NO_CALL,
    REPLY_KIND_REFUSAL,
    Decision,
    Fault,
    Observation,
    Reply,
    ReplyKind,
)
from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES
from enders_brain.protocols.stop_reasons import STOP_CATEGORIES
from tests.support.provider import HttpResponse
from tests.support.provider_bodies import (
    build_chat_body,
    build_chat_call,
    build_error_body,
    build_function_call,
    build_messages_body,
    build_responses_body,
    build_tool_use,
    build_usage,
)

CAP = 8192
# FINISH_REASON_STRINGS in vllm/v1/engine/__init__.py, version 0.36.0.
VLLM_REASONS = {"stop", "length", "abort", "error", "repetition"}
# The outcome of a reply that holds a valid call. `server_error` is retried.
EXPECTED_OUTCOMES = {
    PROTOCOL_CHAT: {
        "CALLS": "stop tool_calls function_call",
        "CUT_OFF": "length",
        "NO_CALL": "repetition",
        "content_filter": "content_filter",
        "server_error": "abort error",
    },
    PROTOCOL_MESSAGES: {
        "CALLS": "end_turn stop_sequence tool_use",
        "CUT_OFF": "max_tokens",
        "NO_CALL": "schema_enforcement_failed",
        "content_filter": "refusal",
        "context_overflow": "model_context_window_exceeded",
        "server_error": "pause_turn compaction server_timeout",
    },
    PROTOCOL_RESPONSES: {
        "CALLS": "completed",
        "CUT_OFF": "max_output_tokens",
        "content_filter": "content_filter",
        "server_error": "failed in_progress cancelled queued incomplete max_messages steered "
        "reasoning_deadline_exceeded",
    },
}
CASES = [
    (protocol, reason, outcome)
    for protocol, outcomes in EXPECTED_OUTCOMES.items()
    for outcome, reasons in outcomes.items()
    for reason in reasons.split()
]


def get_literals(annotation):
    if get_origin(annotation) is Literal:
        return set(get_args(annotation))
    return {value for member in get_args(annotation) for value in get_literals(member)}


def build_body(protocol, reason, input_tokens, output_tokens):
    usage = {"input_tokens": input_tokens, "output_tokens": output_tokens}
    if protocol == PROTOCOL_CHAT:
        return build_chat_body(
            build_chat_call(), finish=reason, usage=build_usage(input_tokens, output_tokens)
        )
    if protocol == PROTOCOL_MESSAGES:
        return build_messages_body(build_tool_use(), stop=reason, **usage)
    if reason in ("completed", "failed", "in_progress", "cancelled", "queued", "incomplete"):
        return build_responses_body(build_function_call(), status=reason, usage=usage)
    return build_responses_body(
        build_function_call(), status="incomplete", incomplete_details={"reason": reason}, usage=usage
    )


async def get_outcome(brain, provider, body, **settings):
    provider.set_responses(body)
    model = await brain.resolve_endpoint(
        provider.url, **{"max_tokens": CAP, "retry_seconds": 0.001} | settings
    )
    result = await brain.open_seat(model).request_reply()
    if isinstance(result, Fault):
        return result.kind
    outcome = ReplyKind.Name(result.kind).removeprefix("REPLY_KIND_")
    assert bool(result.calls) == (outcome == "CALLS")
    return outcome


def test_cases_cover_every_reason_that_the_sdks_define():
    from anthropic.types import StopReason
    from anthropic.types.beta import BetaStopReason
    from openai.types.chat import chat_completion, chat_completion_chunk
    from openai.types.responses import ResponseStatus
    from openai.types.responses.response import IncompleteDetails

    choices = (chat_completion.Choice, chat_completion_chunk.Choice)
    defined = {
        PROTOCOL_CHAT: VLLM_REASONS.union(
            *(get_literals(choice.model_fields["finish_reason"].annotation) for choice in choices)
        ),
        PROTOCOL_MESSAGES: get_literals(StopReason) | get_literals(BetaStopReason),
        PROTOCOL_RESPONSES: get_literals(ResponseStatus)
        | get_literals(IncompleteDetails.model_fields["reason"].annotation),
    }
    assert {case[:2] for case in CASES} == {(key, reason) for key in defined for reason in defined[key]}
    assert {reason for _, reason, _ in CASES} <= STOP_CATEGORIES.keys()


@pytest.mark.parametrize(("protocol", "reason", "expected"), CASES)
async def test_each_defined_reason_has_its_outcome(brain, provider, protocol, reason, expected):
    body = build_body(protocol, reason, 3000, CAP - 1 if expected == "CUT_OFF" else 20)
    assert await get_outcome(brain, provider, body, protocol=protocol) == expected


@pytest.mark.parametrize("protocol", EXPECTED_OUTCOMES)
async def test_unknown_reason_is_neither_run_nor_scored(brain, provider, protocol):
    body = build_body(protocol, "preempted", 3000, 20)
    assert await get_outcome(brain, provider, body, protocol=protocol) == "server_error"


@pytest.mark.parametrize(("reason", "expected"), [("refusal", "content_filter"), ("repetition", "NO_CALL")])
async def test_router_does_not_hide_the_native_reason(brain, provider, reason, expected):
    body = build_chat_body(build_chat_call())
    body["choices"][0]["native_finish_reason"] = reason
    assert await get_outcome(brain, provider, body) == expected


@pytest.mark.parametrize(("protocol", "reason"), [case[:2] for case in CASES if case[2] == "CUT_OFF"])
@pytest.mark.parametrize(("input_tokens", "output_tokens"), [(4095, 1), (100, 1), (4096, 0), (28_000, 4768)])
async def test_length_far_below_the_cap_is_a_full_context(
    brain, provider, protocol, reason, input_tokens, output_tokens
):
    body = build_body(protocol, reason, input_tokens, output_tokens)
    assert await get_outcome(brain, provider, body, protocol=protocol) == "context_overflow"


@pytest.mark.parametrize(
    ("usage", "content", "settings", "expected"),
    [
        (build_usage(3000, 1, total_tokens=3000 + CAP), "A", {}, "CUT_OFF"),
        (build_usage(3000, 2, completion_tokens_details={"reasoning_tokens": CAP - 2}), "A", {}, "CUT_OFF"),
        (
            build_usage(3000, 5000, completion_tokens_details={"reasoning_tokens": 5000}),
            "",
            {},
            "context_overflow",
        ),
        (None, "word " * CAP, {}, "CUT_OFF"),
        (None, "A", {}, "context_overflow"),
        (build_usage(900, 30), "A", {}, "CUT_OFF"),
        (build_usage(3000, 1), "A", {"max_tokens": 1}, "CUT_OFF"),
        (build_usage(3000, 64), "A", {"extra_body": '{"options": {"num_predict": 64}}'}, "CUT_OFF"),
        (build_usage(3000, 64), "A", {"extra_body": '{"reasoning": {"max_tokens": 64}}'}, "context_overflow"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_length_is_compared_with_all_output_and_the_effective_cap(
    brain, provider, usage, content, settings, expected
):
    body = build_chat_body(content=content, finish="length", usage=usage)
    assert await get_outcome(brain, provider, body, **settings) == expected


async def test_discarded_call_is_not_replayed(brain, provider):
    provider.set_responses(
        build_messages_body(
            {"type": "text", "text": "So."}, build_tool_use(), stop="schema_enforcement_failed"
        )
    )
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url, protocol=PROTOCOL_MESSAGES))
    assert (await seat.request_reply()).kind == REPLY_KIND_NO_CALL
    await seat.request_reply()
    assert provider.seen[-1].body["messages"][1]["content"] == [{"type": "text", "text": "So."}]


@pytest.mark.parametrize(
    ("reason", "stored"),
    [
        ("refusal", {"kind": REPLY_KIND_REFUSAL}),
        ("max_tokens", {"kind": "REPLY_KIND_CUT_OFF"}),
        ("preempted", {"kind": "REPLY_KIND_CALLS", "calls": [{"name": "find_book"}]}),
        ("schema_enforcement_failed", {"kind": "REPLY_KIND_CALLS", "calls": [{"name": "find_book"}]}),
    ],
)
async def test_reply_keeps_the_kind_that_version_0_2_stored(brain, provider, reason, stored):
    raw = json.dumps(build_body(PROTOCOL_MESSAGES, reason, 4095, 1)).encode()
    past = [Decision(observation=Observation(text="Go."), reply=Reply(raw=raw, **stored))]
    provider.set_responses(build_messages_body(build_tool_use()))
    reply = await brain.open_seat(
        await brain.resolve_endpoint(provider.url, protocol=PROTOCOL_MESSAGES), past=past
    ).request_reply()
    assert len(reply.calls) == 1 and (b"tool_result" in provider.seen[0].raw) == ("calls" in stored)


def build_google_error(*quota_ids):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": item} for item in quota_ids],
        },
        {
            "@type": "type.googleapis.com/google.rpc.Help",
            "links": [{"url": "https://example.com/daily-limits"}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "2s"},
    ]
    return build_error_body(
        "You exceeded your current quota.", code=429, status="RESOURCE_EXHAUSTED", details=details
    )


PER_DAY = build_google_error(
    "GenerateRequestsPerMinutePerProject", "GenerateRequestsPerDayPerProject-FreeTier"
)
LONG_PERIOD_QUOTAS = {
    "gemini": PER_DAY,
    "gemini in a list": [PER_DAY],
    "quoted by a router": build_error_body(
        "Provider returned error", metadata={"raw": json.dumps(PER_DAY, indent=2)}
    ),
    "error info": build_error_body(details=[{"metadata": {"quota_limit": "InputTokensPerMonthPerProject"}}]),
    "openrouter": build_error_body("Rate limit exceeded: free-models-per-day.", code=429),
    "groq": build_error_body(
        "Rate limit reached for m on tokens per day (TPD): Limit 500000", code="rate_limit_exceeded"
    ),
    "cerebras": {"message": "Requests per day limit exceeded", "code": "request_quota_exceeded"},
    "github": build_error_body(
        "Rate limit of 50 per 86400s exceeded for UserByModelByDay.", code="RateLimitReached"
    ),
    "zai": build_error_body("Limit Exhausted", code="1310"),
    "a code": build_error_body(code="daily_limit_exceeded"),
}


@pytest.mark.parametrize("case", LONG_PERIOD_QUOTAS)
async def test_daily_or_monthly_quota_stops_the_model_until_it_is_resumed(brain, provider, case):
    provider.set_responses(
        HttpResponse(429, LONG_PERIOD_QUOTAS[case], {"retry-after": "0"}), build_chat_body(build_chat_call())
    )
    model = await brain.resolve_endpoint(provider.url)
    fault = await brain.open_seat(model).request_reply()
    assert (fault.kind, fault.scope, fault.needs_change) == ("quota", FAULT_SCOPE_MODEL, False)
    assert (
        len(provider.seen) == 1
        and len((await (await brain.open_another_stream()).open_seat(model).request_reply()).calls) == 1
    )


@pytest.mark.parametrize(
    "body",
    [
        build_google_error("GenerateRequestsPerMinutePerProject"),
        build_error_body("Limit 3 requests per min (RPM). Upgrade for a higher daily limit."),
        build_error_body(metadata={"headers": {"x-ratelimit-remaining-requests-per-day": "900"}}),
    ],
)
async def test_per_minute_quota_is_retried(brain, provider, body):
    provider.set_responses(HttpResponse(429, body), build_chat_body(build_chat_call()))
    assert (await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()).retries == 1
