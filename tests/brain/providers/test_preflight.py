"""The preflight detects server faults that would be scored as the model's behaviour."""

import json

import pytest

from enders.runtime.background import run_in_background
from enders_api.v1.decision_pb2 import FAULT_SCOPE_MODEL
from enders_brain.providers import endpoint
from tests.support.flaky import generate_reply
from tests.support.provider import HANG, HttpResponse, run_provider
from tests.support.provider_bodies import build_chat_body, build_error_body, build_usage


def create_truncating_handler(window, kept):
    def handle_request(seen):
        size = len(seen.raw) // 4
        return generate_reply(seen) | {"usage": build_usage(size if size <= window else kept, 20)}

    return handle_request


def drop_tools(seen):
    return build_chat_body(
        content="Shelf 3, I think.", usage=build_usage(len(json.dumps(seen.body["messages"])) // 4, 20)
    )


def return_unparsed_call(seen):
    return build_chat_body(content="call look_up_shelf(Walden)", usage=build_usage(len(seen.raw) // 4, 20))


def reject_tool_results(seen):
    return (
        HttpResponse(400, build_error_body("unknown role"))
        if b"tool_call_id" in seen.raw
        else generate_reply(seen)
    )


def reject_long_prompts(seen):
    return (
        HttpResponse(400, build_error_body(code="context_length_exceeded"))
        if len(seen.raw) > 9000
        else generate_reply(seen)
    )


@pytest.mark.parametrize("environment", ["desk", "clearing"])
def test_window_of_4096_tokens_is_too_small_for_either_environment(client, environment):
    with run_in_background(run_provider(create_truncating_handler(4096, 4096))) as provider:
        run = client.run(environment, models=["ollama/m"], base_url=provider.url, limit=1)
    assert "drops text silently" in run.problems[0] and not run.groups[0].decisions


async def test_valid_server_passes_and_all_usage_is_counted(brain, provider):
    provider.answer = generate_reply
    report = await brain.run_preflight(await brain.resolve_endpoint(provider.url))
    assert not report.HasField("fault") and len(report.passed) == 2 and report.served_model == "served-1"
    assert report.usage.input_tokens == sum(len(seen.raw) // 4 for seen in provider.seen)
    assert max(len(seen.raw) // 4 for seen in provider.seen) > 5700


@pytest.mark.parametrize(
    ("server", "kind", "remedy"),
    [
        (create_truncating_handler(4096, 4096), "truncation", "OLLAMA_CONTEXT_LENGTH"),
        (create_truncating_handler(4096, 2048), "truncation", "context size"),
        (create_truncating_handler(256, 256), "truncation", "context size"),
        (drop_tools, "dropped_tools", "chat template"),
        (return_unparsed_call, "no_tool_call", "tool-call parser"),
        (reject_tool_results, "rejected", "unknown role"),
        (reject_long_prompts, "context_overflow", "context size"),
        (
            lambda seen: build_chat_body(finish="length", usage=build_usage(len(seen.raw), 8192)),
            "setting",
            "--max-tokens",
        ),
        (lambda seen: build_chat_body(content="<function=look_up_shelf>"), "lost_call", "parsers"),
    ],
)
async def test_faulty_server_fails_with_a_remedy(brain, provider, server, kind, remedy):
    provider.answer = server
    fault = (await brain.run_preflight(await brain.resolve_endpoint(provider.url))).fault
    assert (fault.kind, fault.scope, fault.needs_change) == (kind, FAULT_SCOPE_MODEL, True)
    assert remedy in fault.message


async def test_starting_server_is_retried(brain, provider):
    provider.answer = lambda seen: (
        generate_reply(seen)
        if len(provider.seen) > 14
        else HttpResponse(503, build_error_body("Loading model"))
    )
    assert (
        len((await brain.run_preflight(await brain.resolve_endpoint(provider.url, retry_seconds=1))).passed)
        == 2
    )


async def test_hung_preflight_call_is_retried(brain, provider, monkeypatch):
    monkeypatch.setattr(endpoint, "_MIN_HANG_SECONDS", 0.2)
    provider.answer = lambda seen: generate_reply(seen) if len(provider.seen) > 1 else HANG
    assert len((await brain.run_preflight(await brain.resolve_endpoint(provider.url))).passed) == 2


async def test_long_prompt_check_is_skipped_without_usage(brain, provider):
    provider.answer = lambda seen: generate_reply(seen) | {"usage": None}
    report = await brain.run_preflight(await brain.resolve_endpoint(provider.url))
    assert len(report.passed) == 1 and "reports no usage" in report.notes[0]
