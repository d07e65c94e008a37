"""A streamed reply is stored, billed and replayed as the equivalent non-streamed reply."""

import asyncio
import itertools
import json
from random import Random

import pytest

from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES
from enders_brain.protocols.conversation import ADAPTERS
from enders_brain.providers import endpoint, http
from enders_brain.providers.errors import ProviderError
from enders_common.clock import RunningClock
from tests.brain.protocols.stream_helpers import (
    BODIES,
    assemble_body,
    build_stream,
    every_protocol,
    request_reply,
)
from tests.support.provider import HANG, RESET, HttpResponse, Stream
from tests.support.provider_bodies import (
    ARGUMENTS,
    ENCODED,
    build_chat_body,
    build_chat_call,
    build_error_body,
    build_messages_body,
    build_responses_body,
    build_tool_use,
)
from tests.support.provider_streams import DONE, build_chat_chunk, build_events, encode_events


@every_protocol
async def test_streamed_reply_equals_the_plain_reply_in_storage_usage_and_replay(brain, provider, protocol):
    model, results = await brain.resolve_endpoint(provider.url, protocol=protocol), []
    # Each is labelled with the other's content type.
    plain = HttpResponse(200, BODIES[protocol], {"content-type": "text/event-stream"})
    for answer in (plain, Stream(build_stream(protocol), content_type="application/json")):
        provider.set_responses(answer)
        seat = brain.open_seat(model)
        reply = await seat.request_reply()
        await seat.request_reply()
        await brain.open_seat(model, past=seat.decisions[:1]).request_reply()
        next_requests = [json.loads(seen.raw) for seen in provider.seen[-2:]]
        results.append((json.loads(reply.raw), list(reply.calls), reply.usage, next_requests))
    assert results[0] == results[1] and len(results[1][1]) == 2 and results[1][2].output_tokens == 20


@every_protocol
def test_chunk_boundaries_line_endings_and_comments_do_not_change_the_body(protocol):
    expected = json.loads(json.dumps(BODIES[protocol]))
    for seed, newline in enumerate([b"\n", b"\r\n", b"\r"] * 10):
        random = Random(seed)
        stream = b"".join(b": waiting\n\n" * random.randrange(2) + item for item in build_stream(protocol))
        stream = stream.replace(b'"index"', b'\ndata: "index"', seed % 3).replace(b"\n", newline)
        offsets = [0, *sorted(random.sample(range(1, len(stream)), 300)), len(stream)]
        assert assemble_body(protocol, [stream[a:b] for a, b in itertools.pairwise(offsets)]) == expected


@every_protocol
def test_stream_truncated_at_any_offset_is_a_fault_or_has_every_call(protocol):
    stream, fault_count = b"".join(build_stream(protocol)), 0
    expected = ADAPTERS[protocol].parse_reply(json.loads(json.dumps(BODIES[protocol])))
    for offset in range(0, len(stream), 17):
        try:
            assert ADAPTERS[protocol].parse_reply(assemble_body(protocol, [stream[:offset]])) == expected
        except ProviderError as failure:
            assert failure.kind == "connection"
            fault_count += 1
    assert fault_count > 0.9 * len(stream) / 17


async def test_sdks_assemble_the_test_streams_to_the_same_content(provider):
    import anthropic
    import openai

    arguments = {"model": "m", "max_tokens": 9, "messages": []}
    provider.set_responses(Stream(build_stream(PROTOCOL_MESSAGES)), Stream(build_stream(PROTOCOL_CHAT)))
    async with (
        anthropic.AsyncAnthropic(base_url=provider.url, api_key="none") as client,
        client.messages.stream(**arguments) as stream,
    ):
        blocks = [block.to_dict(exclude_none=True) for block in (await stream.get_final_message()).content]
    assert blocks == assemble_body(PROTOCOL_MESSAGES, build_stream(PROTOCOL_MESSAGES))["content"]
    async with (
        openai.AsyncOpenAI(base_url=provider.url, api_key="none") as client,
        client.chat.completions.stream(**arguments) as stream,
    ):
        expected = (await stream.get_final_completion()).choices[0].message
    actual = assemble_body(PROTOCOL_CHAT, build_stream(PROTOCOL_CHAT))["choices"][0]["message"]
    assert actual["content"] == expected.content
    assert [call["function"] for call in actual["tool_calls"]] == [
        {"name": call.function.name, "arguments": call.function.arguments} for call in expected.tool_calls
    ]


def build_call_delta(name=None, arguments=None, **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


CALL_DELTAS = {
    "interleaved": [
        build_call_delta("find_book", ENCODED[:5], index=0, id="a"),
        build_call_delta("lock_up", "{", index=1, id="b"),
        build_call_delta("", ENCODED[5:], index=0, id=""),
        build_call_delta(None, "}", index=1),
    ],
    "one index": [build_chat_call() | {"index": 0}, build_chat_call("lock_up", "{}", "b") | {"index": 0}],
    "no index or id": [build_chat_call(id=""), build_chat_call("lock_up", "{}", "")],
    "repeated name and id": [
        *(build_call_delta("find_book", item, index=0, id="a") for item in (ENCODED[:5], ENCODED[5:], "")),
        build_call_delta("lock_up", "{}", index=1, id="b"),
    ],
    "split name": [
        build_call_delta("find_", index=0, id="a"),
        build_call_delta("book", ENCODED, index=0),
        build_call_delta("lock_up", {}, index=1),
    ],
}


@pytest.mark.parametrize("case", CALL_DELTAS)
async def test_parallel_calls_are_kept_apart(brain, provider, case):
    events = [
        *(build_chat_chunk(tool_calls=[delta]) for delta in CALL_DELTAS[case]),
        build_chat_chunk("stop"),
    ]
    reply = await request_reply(brain, provider, Stream(encode_events(events)))
    calls = [(call.name, json.loads(call.arguments)) for call in reply.calls]
    assert calls == [("find_book", ARGUMENTS), ("lock_up", {})]


def build_thinking_chunk(text):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}


DETAIL = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
ENCRYPTED = {"type": "reasoning.encrypted", "index": 0, "data": "ZW5j"}


@pytest.mark.parametrize(
    ("field", "deltas", "expected"),
    [
        ("reasoning", ["Hm", ", so."], "Hm, so."),
        (
            "reasoning_details",
            [
                [DETAIL | {"text": "Hm"}],
                [DETAIL | {"text": "."}],
                [DETAIL | {"signature": "c2"}],
                [ENCRYPTED] * 2,
            ],
            [DETAIL | {"text": "Hm.", "signature": "c2"}, ENCRYPTED, ENCRYPTED],
        ),
        (
            "content",
            ["", [build_thinking_chunk("Hm")], [build_thinking_chunk(", so.")], "Look", "ing."],
            [build_thinking_chunk("Hm, so."), {"type": "text", "text": "Looking."}],
        ),
    ],
)
async def test_streamed_reasoning_is_sent_back_whole(brain, provider, field, deltas, expected):
    events = [build_chat_chunk(**{field: delta}) for delta in deltas]
    provider.set_responses(
        Stream(encode_events([*events, build_chat_chunk("tool_calls", tool_calls=[build_chat_call()])]))
    )
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url))
    await seat.request_reply()
    await seat.request_reply()
    assert provider.seen[-1].body["messages"][2][field] == expected


@every_protocol
@pytest.mark.parametrize(
    "ending",
    [
        [],
        [RESET],
        encode_events([DONE]),
        encode_events([{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]),
        encode_events([{"type": "error", "code": "server_error", "message": "failed"}]),
        [b"event: error\ndata: worker died\n\n"],
    ],
    ids=["closed", "reset", "done", "error", "flat error", "text error"],
)
async def test_interrupted_stream_is_retried(brain, provider, protocol, ending):
    chunks = build_stream(protocol)
    interrupted = Stream([*chunks[: len(chunks) * 2 // 3], *ending])
    reply = await request_reply(brain, provider, interrupted, Stream(chunks), protocol=protocol)
    assert (reply.retries, len(reply.calls)) == (1, 2) and provider.seen[0].raw == provider.seen[1].raw


@pytest.mark.parametrize(
    ("protocol", "answer", "kind"),
    [
        (
            PROTOCOL_CHAT,
            Stream(encode_events([build_chat_chunk(), build_error_body(code="insufficient_quota")])),
            "quota",
        ),
        (PROTOCOL_CHAT, Stream([b"data: Unauthorized\n\n"], status=401), "auth"),
        (
            PROTOCOL_CHAT,
            Stream(
                encode_events([build_chat_chunk("content_filter", content="A"), build_chat_chunk("stop")])
            ),
            "content_filter",
        ),
        (
            PROTOCOL_MESSAGES,
            Stream(
                encode_events(
                    build_events(PROTOCOL_MESSAGES, build_messages_body(build_tool_use(), stop="refusal"))
                )
            ),
            "content_filter",
        ),
        (
            PROTOCOL_RESPONSES,
            Stream(
                encode_events(
                    build_events(
                        PROTOCOL_RESPONSES,
                        build_responses_body(status="failed") | build_error_body(code="bio_policy"),
                    )
                )
            ),
            "content_filter",
        ),
    ],
)
async def test_error_in_a_stream_keeps_its_kind(brain, provider, protocol, answer, kind):
    assert (await request_reply(brain, provider, answer, protocol=protocol)).kind == kind


async def test_responses_items_are_used_if_the_terminal_event_has_no_output(brain, provider):
    *events, terminal = build_events(PROTOCOL_RESPONSES, BODIES[PROTOCOL_RESPONSES])
    stream = Stream(encode_events([*events, terminal | {"response": build_responses_body()}]))
    assert len((await request_reply(brain, provider, stream, protocol=PROTOCOL_RESPONSES)).calls) == 2


async def test_connection_left_open_after_the_terminal_event_is_not_waited_for(brain, provider, monkeypatch):
    monkeypatch.setattr(http, "_STREAM_CLOSE_TIMEOUT_SECONDS", 0.01)
    assert (
        len((await request_reply(brain, provider, Stream([*build_stream(PROTOCOL_CHAT), HANG]))).calls) == 2
    )


@pytest.mark.parametrize(
    ("protocol", "chunk"),
    [
        (PROTOCOL_CHAT, *encode_events([build_chat_chunk(content="x" * 100_000)])),
        (
            PROTOCOL_RESPONSES,
            *encode_events([{"type": "response.output_text.delta", "delta": "x" * 100_000}]),
        ),
        (PROTOCOL_MESSAGES, b"data: " + b"x" * 100_000),
        (PROTOCOL_CHAT, b":" + b" " * 1_000_000 + b"\n"),
    ],
    ids=["content", "deltas", "one line", "comments"],
)
async def test_endless_stream_is_too_large(brain, provider, protocol, chunk):
    fault = await request_reply(brain, provider, Stream(itertools.repeat(chunk)), protocol=protocol)
    assert fault.kind == "reply_too_large"


async def test_event_framing_does_not_count_towards_the_size_limit(brain, provider):
    padding = encode_events([build_chat_chunk(content="x") | {"obfuscation": "y" * 100_000}]) * 90
    assert (
        len((await request_reply(brain, provider, Stream(padding + build_stream(PROTOCOL_CHAT)))).calls) == 2
    )


async def test_only_a_stream_without_events_counts_as_hung(brain, provider, monkeypatch):
    """Events arrive every 400 simulated seconds, and the hang timeout is 600 seconds."""
    offset, received = 0, asyncio.Event()
    get_time, restart_hang_timer = RunningClock.get_time, endpoint.Endpoint._restart_hang_timer
    endpoints = []

    def record_progress(self, deadline):
        restart_hang_timer(self, deadline)
        endpoints.append(self)
        received.set()

    async def advance_clock():
        nonlocal offset
        offset += 400
        endpoints[0]._hang_timer.cancel()
        endpoints[0]._expire_hung_calls()

    async def wait_for_progress():
        await received.wait()
        received.clear()

    monkeypatch.setattr(RunningClock, "get_time", lambda self: get_time(self) + offset)
    monkeypatch.setattr(endpoint.Endpoint, "_restart_hang_timer", record_progress)
    first, *rest = build_stream(PROTOCOL_CHAT)
    stalled = Stream([first, wait_for_progress, advance_clock, b": waiting\n\n", advance_clock, HANG])
    slow = Stream([first, wait_for_progress, advance_clock] * 4 + rest)
    reply = await request_reply(brain, provider, stalled, slow)
    assert (reply.retries, len(reply.calls)) == (1, 2)


async def test_key_split_across_events_is_redacted(brain, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_COMPATIBLE_API_KEY", key := "sk-4f9a8b7c6d5e4f3a2b1c")
    stream = Stream(
        encode_events(build_events(PROTOCOL_CHAT, build_chat_body(build_chat_call(), content=key)))
    )
    reply = await request_reply(brain, provider, stream)
    assert reply.explanation == "[redacted]" and key.encode() not in reply.raw
