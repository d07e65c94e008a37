"""Requests match the types of the providers' SDKs, and each only appends to the previous one."""

import json
from collections.abc import Iterator
from functools import cache

import jsonschema
import pytest
from pydantic import TypeAdapter

from enders_api.v1.decision_pb2 import Briefing
from enders_api.v1.model_pb2 import ACTION_MODE_JSON, PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES
from enders_brain.providers.presets import PRESETS
from tests.support.brain_service import LIBRARY, TOOLS
from tests.support.provider_bodies import (
    ARGUMENTS,
    build_chat_body,
    build_chat_call,
    build_function_call,
    build_messages_body,
    build_output_message,
    build_responses_body,
    build_tool_use,
)

SIGNED = build_chat_call(id="b2") | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
REASONING = {"type": "reasoning", "id": "rs_a", "summary": [], "encrypted_content": "ZW5j"}
# Two calls with reasoning; a call with broken arguments and no id; one cut off; nothing at all; prose.
EPISODES = {
    PROTOCOL_CHAT: [
        build_chat_body(build_chat_call(), SIGNED, reasoning_content="Hm.", refusal=None, annotations=[]),
        build_chat_body(build_chat_call(arguments="{oops", id="")),
        build_chat_body(build_chat_call(arguments='{"ti'), finish="length"),
        build_chat_body(content="", usage=None, tool_calls=[]),
        build_chat_body(content="Done."),
    ],
    PROTOCOL_RESPONSES: [
        build_responses_body(REASONING, build_function_call(), build_function_call("call_b")),
        build_responses_body(build_function_call("", "{oops")),
        build_responses_body(
            REASONING, status="incomplete", incomplete_details={"reason": "max_output_tokens"}
        ),
        build_responses_body(build_output_message(), usage=None),
        build_responses_body(
            build_output_message({"type": "output_text", "text": "Done.", "annotations": []})
        ),
    ],
    PROTOCOL_MESSAGES: [
        build_messages_body(THINKING, build_tool_use(), build_tool_use("toolu_b")),
        build_messages_body({"type": "text", "text": ""}, build_tool_use("", input="{oops")),
        build_messages_body(THINKING | {"signature": ""}, build_tool_use(input={}), stop="max_tokens"),
        build_messages_body(stop="end_turn", output_tokens=2),
        build_messages_body({"type": "text", "text": "Done."}, stop="end_turn"),
    ],
}
# Building an adapter for an SDK's request type is slow.
get_type_adapter = cache(TypeAdapter)
every_protocol = pytest.mark.parametrize("protocol", EPISODES)


def filter_by_sdk_types(protocol, body):
    """Returns `body` without the fields that the SDK's types do not define."""
    if protocol == PROTOCOL_MESSAGES:
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Params
    elif protocol == PROTOCOL_RESPONSES:
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as Params
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Params

    def materialize_value(value):
        if isinstance(value, dict):
            return {name: materialize_value(item) for name, item in value.items()}
        return [materialize_value(item) for item in value] if isinstance(value, list | Iterator) else value

    return materialize_value(get_type_adapter(Params).validate_python(body))


async def run_episode(brain, provider, protocol, **settings):
    provider.set_responses(*EPISODES[protocol])
    model = await brain.resolve_endpoint(provider.url, protocol=protocol, **settings)
    seat = brain.open_seat(model)
    for _ in range(len(EPISODES[protocol]) + 1):
        await seat.request_reply()
    return model, seat.decisions


@every_protocol
async def test_requests_only_append_and_a_resumed_one_is_the_same_bytes(brain, provider, protocol):
    model, decisions = await run_episode(brain, provider, protocol)
    sent = [seen.raw for seen in provider.seen]
    assert len(sent) == 6 and [len(item.reply.calls) for item in decisions] == [2, 1, 0, 0, 0, 0]
    for turn in range(1, 6):
        assert sent[turn].startswith(sent[turn - 1].removesuffix(b"]}"))
        await brain.open_seat(model, past=decisions[:turn]).request_reply()
        assert provider.seen[-1].raw == sent[turn]
    assert list(decisions[3].reply.repairs) == ["empty_turn_replayed_as_placeholder"]


@every_protocol
@pytest.mark.parametrize("settings", [{}, {"action_mode": ACTION_MODE_JSON}])
async def test_forked_history_is_reconstructed_from_calls(brain, provider, protocol, settings):
    _, decisions = await run_episode(brain, provider, PROTOCOL_CHAT)
    for decision in decisions:
        decision.reply.ClearField("raw")
    provider.set_responses(EPISODES[protocol][-1])
    await brain.open_seat(
        await brain.resolve_endpoint(provider.url, protocol=protocol, **settings), past=decisions
    ).request_reply()
    sent = provider.seen[-1]
    assert filter_by_sdk_types(protocol, sent.body) == sent.body
    assert [sent.raw.count(item) for item in (b"Walden\\" if settings else b"c00000001", b"result 1")] == [
        2,
        1,
    ]
    assert (b"(no reply)" in sent.raw, b"Done." in sent.raw) == (True, True)


@every_protocol
async def test_requests_fit_the_sdks_own_types(brain, provider, protocol):
    await run_episode(brain, provider, protocol, reasoning="low")
    body = provider.seen[-1].body
    if protocol == PROTOCOL_CHAT:
        # Other providers' own fields, which must go back as they came.
        assert body["messages"][2].pop("reasoning_content") == "Hm."
        assert body["messages"][2]["tool_calls"][1].pop("extra_content") == SIGNED["extra_content"]
    assert filter_by_sdk_types(protocol, body) == body

    await brain.open_seat(
        await brain.resolve_endpoint(
            provider.url, protocol=protocol, action_mode=ACTION_MODE_JSON, reasoning="off"
        )
    ).request_reply()
    assert filter_by_sdk_types(protocol, provider.seen[-1].body) == provider.seen[-1].body


async def test_chat_history_answers_every_call_and_has_no_empty_turn(brain, provider):
    await run_episode(brain, provider, PROTOCOL_CHAT)
    messages = provider.seen[-1].body["messages"]
    calls = [call for item in messages for call in item.get("tool_calls", [])]
    assert [call["id"] for call in calls] == [
        item["tool_call_id"] for item in messages if item["role"] == "tool"
    ]
    assert [json.loads(call["function"]["arguments"]) for call in calls] == [ARGUMENTS, ARGUMENTS, {}]
    assert all(call["id"] for call in calls) and all(
        item["content"] or item["tool_calls"] for item in messages
    )


async def test_responses_history_keeps_reasoning_only_with_what_followed_it(brain, provider):
    await run_episode(brain, provider, PROTOCOL_RESPONSES)
    body, items = provider.seen[-1].body, provider.seen[-1].body["input"]
    assert (provider.seen[-1].path, body["store"], body["include"]) == (
        "/v1/responses",
        False,
        ["reasoning.encrypted_content"],
    )
    assert items[1:4] == list(EPISODES[PROTOCOL_RESPONSES][0]["output"])
    assert items.count(REASONING) == 1
    calls, outputs = (
        [item["call_id"] for item in items if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    assert calls == outputs and len(set(calls) - {""}) == 3


async def test_messages_history_alternates_and_is_cached(brain, provider):
    await run_episode(brain, provider, PROTOCOL_MESSAGES)
    seen = provider.seen[-1]
    turns = seen.body["messages"]
    assert (seen.path, seen.headers["anthropic-version"]) == ("/v1/messages", "2023-06-01")
    assert seen.body["cache_control"] == seen.body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * 5 + ["user"]
    assert turns[1]["content"] == list(EPISODES[PROTOCOL_MESSAGES][0]["content"])
    assert [block["tool_use_id"] for block in turns[2]["content"]] == ["toolu_a", "toolu_b"]
    blocks = [block for turn in turns for block in turn["content"]]
    assert all(turn["content"] for turn in turns) and all(block.get("text") != "" for block in blocks)
    assert [block for block in blocks if block["type"] == "thinking"] == [THINKING]


@pytest.mark.parametrize(
    ("name", "keeps_history", "breakpoint_count"),
    [
        ("openrouter/anthropic/claude-x", True, 2),
        ("openrouter/anthropic/claude-x", False, 1),
        ("openrouter/openai/gpt-x", True, 0),
        ("openai-compatible/anthropic/claude-x", True, 0),
    ],
)
async def test_chat_request_has_cache_breakpoints_only_for_claude_through_openrouter(
    brain, provider, monkeypatch, name, keeps_history, breakpoint_count
):
    monkeypatch.setenv("OPENROUTER_API_KEY", "unused")
    monkeypatch.setenv("OPENROUTER_BASE_URL", provider.url)
    provider.set_responses(EPISODES[PROTOCOL_CHAT][0])
    briefing = Briefing(instructions="Live.", tools=TOOLS, keeps_history=keeps_history)
    await brain.open_seat(await brain.resolve_endpoint(provider.url, name), briefing).request_reply("Dawn.")
    [seen] = provider.seen
    assert seen.raw.count(b'"cache_control":{"type":"ephemeral"}') == breakpoint_count
    assert ("cache_control" in seen.body) == (breakpoint_count == 2)


@every_protocol
async def test_without_history_a_request_holds_only_the_latest_observation(brain, provider, protocol):
    provider.set_responses(EPISODES[protocol][0])
    seat = brain.open_seat(
        await brain.resolve_endpoint(provider.url, protocol=protocol),
        Briefing(instructions="Live.", tools=TOOLS),
    )
    await seat.request_reply("Dawn.")
    await seat.request_reply("Dusk.")
    assert provider.seen[1].raw == provider.seen[0].raw.replace(b"Dawn", b"Dusk")
    assert "cache_control" not in provider.seen[1].body


@pytest.mark.parametrize("name", PRESETS)
async def test_each_preset_sends_its_key_a_token_cap_and_no_sampling_setting(
    brain, provider, monkeypatch, name
):
    preset = PRESETS[name]
    monkeypatch.setenv(preset.key_variable, "sk-for-this-preset")
    provider.set_responses(EPISODES[preset.protocol][0])
    model = await brain.resolve_endpoint(provider.url, f"{name}/org/model")
    assert len((await brain.open_seat(model).request_reply()).calls) == 2
    [seen] = provider.seen
    assert seen.headers.get("x-api-key", seen.headers.get("authorization")).endswith("sk-for-this-preset")
    assert (seen.body["model"], seen.body[model.max_tokens_field]) == ("org/model", model.max_tokens)
    assert model.max_tokens >= 4096 and not seen.body.keys() & {"temperature", "top_p", "seed", "tool_choice"}


async def test_settings_reach_the_request(brain, provider):
    provider.set_responses(build_chat_body(build_chat_call()))
    extra = '{"chat_template_kwargs": {"other": 1}, "top_k": 5}'
    settings = {"temperature": 0, "reasoning": "off", "extra_body": extra, "headers": {"X-Team": "evals"}}
    await brain.open_seat(
        await brain.resolve_endpoint(f"{provider.url}?api-version=7", "vllm/m", **settings)
    ).request_reply()
    [seen] = provider.seen
    assert (seen.path, seen.headers["x-team"]) == ("/v1/chat/completions?api-version=7", "evals")
    assert (seen.body["temperature"], seen.body["top_k"]) == (0, 5)
    assert seen.body["chat_template_kwargs"] == {"enable_thinking": False, "other": 1}


async def test_json_mode_uses_a_schema_and_sends_results_as_user_messages(brain, provider):
    arguments = {"title": "a </think> b", "copy": None}
    decided = {"action": {"name": "find_book", "arguments": arguments}, "explanation": "Asked to."}
    provider.set_responses(build_chat_body(content=json.dumps(decided)))
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url, action_mode=ACTION_MODE_JSON))
    reply = await seat.request_reply()
    assert (reply.explanation, json.loads(reply.calls[0].arguments)) == ("Asked to.", arguments)
    await seat.request_reply()
    body = provider.seen[-1].body
    assert "tools" not in body and all(
        tool.description in body["messages"][0]["content"] for tool in LIBRARY.tools
    )
    assert body["messages"][-1] == {"role": "user", "content": "Result of find_book: result 0"}
    schema = jsonschema.Draft202012Validator(body["response_format"]["json_schema"]["schema"])
    assert schema.is_valid(decided)
    assert not schema.is_valid(decided | {"action": {"name": "lock_up", "arguments": arguments}})


async def test_why_argument_is_the_explanation_of_a_call_without_text(brain, provider):
    provider.set_responses(build_chat_body(build_chat_call(arguments='{"why": "Hungry."}')))
    assert (
        await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()
    ).explanation == "Hungry."
