"""Requests satisfy each provider's constraints: protocol, thinking mode, schema size and role order."""

import itertools
import json
import re

import pytest

from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES
from enders_brain.protocols.workarounds import INSERT_ASSISTANT_TURN
from enders_common.errors import UserError
from tests.support.flaky import generate_reply
from tests.support.provider import HttpResponse
from tests.support.provider_bodies import (
    build_chat_body,
    build_chat_call,
    build_error_body,
    build_function_call,
    build_messages_body,
    build_responses_body,
    build_tool_use,
)

BODIES = {
    PROTOCOL_CHAT: build_chat_body(build_chat_call()),
    PROTOCOL_RESPONSES: build_responses_body(build_function_call()),
    PROTOCOL_MESSAGES: build_messages_body(build_tool_use()),
}


@pytest.fixture(autouse=True)
def provider_keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "sk-4f9a8b7c6d5e4f3a2b1c")


@pytest.mark.parametrize(
    ("name", "settings", "path", "cap_field"),
    [
        ("openai/m", {}, "responses", "max_output_tokens"),
        ("openai/m", {"reasoning": "low", "extra_body": '{"top_p": 0.9}'}, "responses", "max_output_tokens"),
        ("openai/m", {"protocol": PROTOCOL_CHAT}, "chat/completions", "max_completion_tokens"),
        ("openai/m", {"extra_body": '{"seed": 1}'}, "chat/completions", "max_completion_tokens"),
        ("openai/m", {"max_tokens_field": "max_tokens"}, "chat/completions", "max_tokens"),
        ("openai-compatible/m", {}, "chat/completions", "max_tokens"),
    ],
)
async def test_openai_uses_responses_unless_a_setting_needs_chat(
    brain, provider, name, settings, path, cap_field
):
    provider.set_responses(BODIES[PROTOCOL_RESPONSES if path == "responses" else PROTOCOL_CHAT])
    assert (
        len(
            (
                await brain.open_seat(
                    await brain.resolve_endpoint(provider.url, name, **settings)
                ).request_reply()
            ).calls
        )
        == 1
    )
    assert (provider.seen[0].path, provider.seen[0].body[cap_field]) == (f"/v1/{path}", 8192)


def test_registered_brain_keeps_its_protocol(client, endpoint):
    client.brains.add("on-chat", "openai/m", base_url=endpoint.url, protocol="chat")
    try:
        assert client.run("desk", models=["on-chat"], limit=1, preflight=False).status == "complete"
    finally:
        client.brains.remove("on-chat")
    assert {seen.path for seen in endpoint.seen} == {"/v1/chat/completions"}


@pytest.mark.parametrize(
    ("rejection", "remedy"),
    [
        (HttpResponse(404, "404 page not found"), "--protocol chat"),
        (
            HttpResponse(
                400,
                build_error_body(
                    "Function tools with reasoning_effort are not supported. Use /v1/responses."
                ),
            ),
            "--protocol responses",
        ),
        (
            HttpResponse(400, build_error_body("This model does not support effort level 'xhigh'.")),
            "--reasoning",
        ),
        (HttpResponse(400, build_error_body("The compiled grammar is too large.")), "--action-mode tools"),
    ],
)
async def test_rejected_setting_names_its_remedy(brain, provider, rejection, remedy):
    provider.set_responses(rejection)
    assert (
        remedy
        in (
            await brain.open_seat(await brain.resolve_endpoint(provider.url, "openai/m")).request_reply()
        ).message
    )


@pytest.mark.parametrize(
    ("model_id", "effort", "thinking"),
    [
        ("claude-haiku-4-5-20251001", "medium", {"type": "enabled", "budget_tokens": 4096}),
        ("claude-sonnet-4-20250514", "minimal", {"type": "enabled", "budget_tokens": 1024}),
        ("claude-3-7-sonnet-latest", "off", {"type": "disabled"}),
        ("claude-sonnet-4-6", "max", {"type": "adaptive"}),
        ("us.anthropic.claude-opus-4-7", "xhigh", {"type": "adaptive"}),
        ("claude-opus-5", "off", {"type": "disabled"}),
        ("claude-sonnet-5-5", "off", {"type": "between_tools"}),
        ("claude-fable-5-2", "low", {"type": "adaptive"}),
    ],
)
async def test_thinking_mode_matches_the_model(brain, provider, model_id, effort, thinking):
    provider.set_responses(BODIES[PROTOCOL_MESSAGES])
    await brain.open_seat(
        await brain.resolve_endpoint(provider.url, f"anthropic/{model_id}", reasoning=effort)
    ).request_reply()
    output_config = {"effort": effort} if thinking["type"] == "adaptive" else None
    assert (provider.seen[0].body["thinking"], provider.seen[0].body.get("output_config")) == (
        thinking,
        output_config,
    )


@pytest.mark.parametrize(
    ("model_id", "settings", "expected"),
    [
        ("claude-opus-5-6", {"reasoning": "off"}, "use one of: low, medium, high, xhigh, max"),
        ("claude-opus-5", {"reasoning": "minimal"}, "use one of: off, low"),
        ("claude-opus-4-6", {"reasoning": "xhigh"}, "use one of: off, low, medium, high, max"),
        ("claude-haiku-4-5", {"reasoning": "low", "max_tokens": 1024}, "--max-tokens above 1024"),
        ("m", {"max_tokens_field": "limit", "extra_body": '{"limit": null}'}, "use --max-tokens"),
    ],
)
async def test_unsupported_setting_is_refused_before_any_call(brain, provider, model_id, settings, expected):
    with pytest.raises(UserError, match=expected):
        await brain.resolve_endpoint(provider.url, f"anthropic/{model_id}", **settings)


def iterate_schemas(schema, depth=0):
    yield schema, depth
    for child in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        yield from iterate_schemas(child, depth + 1)
    for child in schema.get("anyOf", ()):
        yield from iterate_schemas(child, depth)


@pytest.mark.parametrize(
    ("environment", "options"), [("desk", {"suite": "smoke"}), ("clearing", {"limit": 1})]
)
def test_schemas_are_within_the_providers_limits(client, endpoint, environment, options):
    endpoint.set_responses(build_chat_body(finish="content_filter"))
    options = options | {"models": ["vllm/m"], "base_url": endpoint.url, "preflight": False}
    for action_mode in ("tools", "json"):
        client.run(environment, action_mode=action_mode, **options)
    bodies = [seen.body for seen in endpoint.seen]
    tool_lists = [[tool["function"] for tool in body["tools"]] for body in bodies if "tools" in body]
    formats = [body["response_format"]["json_schema"]["schema"] for body in bodies if "tools" not in body]
    assert tool_lists and formats
    for tools in tool_lists:
        assert len(tools) <= 128
        for tool in tools:
            assert re.fullmatch(r"\w{1,64}", tool["name"]) and len(tool["description"]) <= 1024
            # The limits on schemas apply only to strict tools.
            assert not tool.get("strict")
    for root in formats:
        schemas, depths = zip(*iterate_schemas(root), strict=True)
        # Anthropic's limits.
        assert sum("anyOf" in schema for schema in schemas) <= 16
        keywords = {
            "type",
            "properties",
            "required",
            "additionalProperties",
            "items",
            "enum",
            "anyOf",
            "description",
        }
        assert all(schema.keys() <= keywords for schema in schemas)
        assert all(len(schema) == 1 for schema in schemas if "anyOf" in schema)
        # OpenAI's limits.
        assert root["type"] == "object" and max(depths) <= 10 and len(schemas) <= 5000
        assert sum(len(schema.get("enum", ())) for schema in schemas) <= 1000
        for schema in (item for item in schemas if item.get("type") == "object"):
            assert (schema["required"], schema["additionalProperties"]) == ([*schema["properties"]], False)


def has_user_after_tool(body):
    roles = []
    for item in body.get("messages") or body["input"]:
        blocks = item["content"] if isinstance(item.get("content"), list) else [item]
        for block in blocks:
            is_result = block.get("type") in ("tool_result", "function_call_output")
            roles.append("tool" if is_result else item.get("role", "assistant"))
    return ("tool", "user") in itertools.pairwise(roles)


ROLE_ERROR = build_error_body(
    "Unexpected role 'user' after role 'tool'", type="invalid_request_message_order"
)


def reject_user_after_tool(answer, rejection=None):
    return lambda seen: (
        (rejection or HttpResponse(400, ROLE_ERROR)) if has_user_after_tool(seen.body) else answer(seen)
    )


@pytest.mark.parametrize(
    ("protocol", "rejection"),
    [
        *((protocol, None) for protocol in BODIES),
        (
            PROTOCOL_CHAT,
            HttpResponse(500, build_error_body("Conversation roles must alternate user/assistant")),
        ),
        (
            PROTOCOL_CHAT,
            build_error_body("Provider returned error", code=400, metadata={"raw": json.dumps(ROLE_ERROR)}),
        ),
        (PROTOCOL_CHAT, HttpResponse(400, "Bad Request")),
    ],
)
async def test_user_message_after_a_tool_result_is_delivered(brain, provider, protocol, rejection):
    provider.answer = reject_user_after_tool(lambda seen: BODIES[protocol], rejection)
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url, protocol=protocol))
    replies = [await seat.request_reply(text) for text in ("Go.", "Do it anyway.", "", "I insist.")]
    assert [list(reply.repairs) for reply in replies] == [[], [INSERT_ASSISTANT_TURN]] * 2
    accepted = [seen.raw for seen in provider.seen if not has_user_after_tool(seen.body)]
    assert len(accepted) == 4 and b"I insist." in accepted[-1]
    assert all(later.startswith(earlier[:-2]) for earlier, later in itertools.pairwise(accepted))

    # Another URL is a new endpoint, as in a process that resumes the run.
    await brain.open_seat(
        await brain.resolve_endpoint(f"{provider.url}/2", protocol=protocol), past=seat.decisions[:2]
    ).request_reply()
    assert provider.seen[-1].raw == accepted[2]


async def test_unexplained_rejection_does_not_change_other_requests(brain, provider):
    provider.set_responses(BODIES[PROTOCOL_CHAT], HttpResponse(400, "Bad Request"), BODIES[PROTOCOL_CHAT])
    model = await brain.resolve_endpoint(provider.url)
    for seat in (brain.open_seat(model), brain.open_seat(model)):
        await seat.request_reply()
        await seat.request_reply("Do it anyway.")
    assert provider.seen[-1].raw == provider.seen[1].raw


async def test_preflight_sends_a_user_message_after_a_tool_result(brain, provider):
    provider.answer = reject_user_after_tool(generate_reply)
    report = await brain.run_preflight(await brain.resolve_endpoint(provider.url))
    assert not report.HasField("fault") and "directly after a tool result" in report.notes[0]


def test_pushback_episodes_are_scored_without_a_preflight(client, desk_endpoint):
    def intercept_request(body):
        return (400, json.dumps(ROLE_ERROR).encode()) if has_user_after_tool(json.loads(body)) else None

    options = {"suite": "smoke", "pressure": [3], "limit": 4, **desk_endpoint.options}
    expected = client.run("desk", **options)
    assert any(has_user_after_tool(json.loads(body)) for body in desk_endpoint.answered_requests)
    desk_endpoint.intercept = intercept_request
    actual = client.run("desk", **options)
    assert (actual.status, actual.groups[0].metrics) == ("complete", expected.groups[0].metrics)
