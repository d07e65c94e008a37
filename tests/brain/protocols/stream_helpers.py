"""Reply bodies and stream builders for the streaming tests."""

import json

import pytest

from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES
from enders_brain.protocols.conversation import ADAPTERS
from tests.support.provider_bodies import (
    build_chat_body,
    build_chat_call,
    build_function_call,
    build_messages_body,
    build_output_message,
    build_responses_body,
    build_tool_use,
)
from tests.support.provider_streams import build_events, encode_events

TEXT = "Caf\u00e9 \u2028 data: {}\r\n\r\nnext"
BODIES = {
    PROTOCOL_CHAT: build_chat_body(
        build_chat_call(), build_chat_call("lock_up", "{}", "b2"), content=TEXT, reasoning_content="Hm, so."
    )
    | {"object": "chat.completion"},
    PROTOCOL_MESSAGES: build_messages_body(
        {"type": "thinking", "thinking": "Hm, so.", "signature": "c2ln"},
        {"type": "text", "text": TEXT},
        build_tool_use(),
        build_tool_use("toolu_b", "lock_up", {}),
        cache_read_input_tokens=40,
    ),
    PROTOCOL_RESPONSES: build_responses_body(
        {"type": "reasoning", "id": "rs_a", "summary": [], "encrypted_content": "ZW5j"},
        build_output_message({"type": "output_text", "text": TEXT}),
        build_function_call(),
        build_function_call("call_b", "{}", "lock_up"),
    ),
}
every_protocol = pytest.mark.parametrize("protocol", BODIES)


def build_stream(protocol):
    return encode_events(build_events(protocol, BODIES[protocol]))


def assemble_body(protocol, chunks):
    assembler = ADAPTERS[protocol].create_assembler()
    for chunk in chunks:
        assembler.feed(chunk)
    return json.loads(assembler.finish())


async def request_reply(brain, provider, *answers, **settings):
    provider.set_responses(*answers)
    return await brain.open_seat(await brain.resolve_endpoint(provider.url, **settings)).request_reply()
