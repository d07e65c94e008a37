"""When requests use streaming, and when they fall back to plain replies."""

import pytest

from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_RESPONSES
from tests.brain.protocols.stream_helpers import BODIES, build_stream, every_protocol, request_reply
from tests.support.flaky import generate_reply
from tests.support.provider import HttpResponse, Stream
from tests.support.provider_bodies import (
    build_error_body,
)
from tests.support.provider_streams import build_events, encode_events


@every_protocol
async def test_endpoint_that_only_streams_works_by_default(brain, provider, protocol):
    provider.answer = lambda seen: (
        Stream(build_stream(protocol)) if seen.body.get("stream") else HttpResponse(400)
    )
    assert (
        len(
            (
                await brain.open_seat(
                    await brain.resolve_endpoint(provider.url, protocol=protocol)
                ).request_reply()
            ).calls
        )
        == 2
    )
    expected = {"include_usage": True} if protocol == PROTOCOL_CHAT else None
    assert provider.seen[0].body.get("stream_options") == expected


@pytest.mark.parametrize(
    ("protocol", "field", "rejection"),
    [
        (
            PROTOCOL_CHAT,
            "stream_options",
            HttpResponse(422, {"detail": [{"loc": ["body", "stream_options"]}]}),
        ),
        (PROTOCOL_CHAT, "stream", HttpResponse(500, build_error_body("Cannot use tools with stream"))),
        (
            PROTOCOL_RESPONSES,
            "stream",
            HttpResponse(400, build_error_body("Verify your organization.", param="stream")),
        ),
        (
            PROTOCOL_RESPONSES,
            "include",
            HttpResponse(400, build_error_body("Encrypted content is not supported with this model.")),
        ),
    ],
)
async def test_optional_field_is_omitted_once_rejected(brain, provider, protocol, field, rejection):
    provider.answer = lambda seen: rejection if field in seen.body else BODIES[protocol]
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url, protocol=protocol))
    assert [len((await seat.request_reply()).calls) for _ in range(2)] == [2, 2] and len(provider.seen) == 3
    assert ("stream" in provider.seen[-1].body) == (field != "stream")


def stream_without_usage(answer_plain):
    def handle_request(seen):
        if not seen.body.get("stream"):
            return answer_plain(seen)
        return Stream(encode_events(build_events(PROTOCOL_CHAT, generate_reply(seen) | {"usage": None})))

    return handle_request


@pytest.mark.parametrize(
    ("answer_plain", "expected_streams", "has_usage"),
    [
        (generate_reply, [True, False, False], True),
        (lambda seen: generate_reply(seen) | {"usage": None}, [True, False, True], False),
        (lambda seen: HttpResponse(400), [True, False, True, True], False),
    ],
)
async def test_streaming_stops_if_only_plain_replies_report_usage(
    brain, provider, answer_plain, expected_streams, has_usage
):
    provider.answer = stream_without_usage(answer_plain)
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url))
    replies = [await seat.request_reply() for _ in range(3)]
    assert ["stream" in seen.body for seen in provider.seen] == expected_streams
    assert bool(replies[-1].usage.input_tokens) == has_usage


async def test_preflight_checks_truncation_if_only_plain_replies_report_usage(brain, provider):
    provider.answer = stream_without_usage(generate_reply)
    assert len((await brain.run_preflight(await brain.resolve_endpoint(provider.url))).passed) == 2


async def test_transient_stream_error_does_not_disable_streaming(brain, provider):
    await request_reply(
        brain, provider, HttpResponse(502, build_error_body("stream closed")), BODIES[PROTOCOL_CHAT]
    )
    assert [seen.body["stream"] for seen in provider.seen] == [True, True]


async def test_extra_body_can_disable_streaming(brain, provider):
    await request_reply(brain, provider, BODIES[PROTOCOL_CHAT], extra_body='{"stream": false}')
    assert provider.seen[0].body["stream"] is False and "stream_options" not in provider.seen[0].body
