"""Settings that are refused, and keys that go nowhere but their own endpoint."""

import json
from pathlib import Path

import pytest
from prometheus_client import generate_latest

from enders_api.v1.brain_pb2 import ReadHealthRequest
from enders_api.v1.model_pb2 import Prices
from enders_common.errors import UserError
from tests.support.provider import HttpResponse, run_provider
from tests.support.provider_bodies import build_chat_body, build_chat_call, build_error_body

KEY = "sk-live/0123456789abcdef"
URL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("gpt", {}, "provider/model"),
        ("antropic/x", {}, "did you mean 'anthropic'"),
        ("deepseek/x", {}, "set DEEPSEEK_API_KEY"),
        ("runpod/x", {}, "--base-url"),
        ("python/x", {}, "no agent is connected"),
        ("vllm/x", {"base_url": "localhost:80"}, "http or https"),
        ("vllm/x", {"base_url": "http://host:port"}, "http or https"),
        ("vllm/x", {"base_url": "http://[::1"}, "http or https"),
        ("vllm/x", {"base_url": f"http://me:{KEY[-8:]}@host"}, "contains a credential"),
        ("vllm/x", {"base_url": f"{URL}?api_key={KEY}"}, "contains a credential"),
        ("vllm/x", {"key_variable": KEY}, "not the key"),
        ("vllm/x", {"key_variable": "UNSET_KEY"}, "set UNSET_KEY"),
        ("vllm/x", {"headers": {"api-key": KEY}}, "put its value in a variable"),
        ("vllm/x", {"headers": {"X-A": "b\r\nHost: c"}}, "does not allow"),
        ("vllm/x", {"headers": {"Host": "c"}}, "remove it"),
        ("vllm/x", {"extra_body": '{"stream": true}'}, "may not set stream"),
        ("vllm/x", {"extra_body": '{"max_tokens": 5}'}, "--max-tokens"),
        ("vllm/x", {"extra_body": f'{{"fallback": {{"api_key": "{KEY}"}}}}'}, "would be stored"),
        ("vllm/x", {"reasoning": "hihg"}, "did you mean 'high'"),
        ("vllm/x", {"prices": Prices(input=-1)}, "0 or more"),
    ],
)
async def test_bad_setting_is_refused_with_its_remedy_and_without_the_key(brain, name, settings, message):
    with pytest.raises(UserError, match=message) as refusal:
        await brain.resolve_model(name, **settings)
    assert KEY[-8:] not in str(refusal.value)


async def test_key_and_address_come_from_the_environment_and_then_from_dot_env(brain, provider, monkeypatch):
    provider.set_responses(build_chat_body(build_chat_call()))
    as_windows_saves_it = f"\ufeffXAI_API_KEY='{KEY}'\r\nXAI_BASE_URL={provider.url}\r\n"
    Path(".env").write_bytes(as_windows_saves_it.encode())  # noqa: ASYNC240
    model = await brain.resolve_model("xai/grok", trusted=False)
    assert model.base_url == provider.url and KEY not in str(model)
    await brain.open_seat(model).request_reply()
    monkeypatch.setenv("XAI_API_KEY", "sk-newer-key\n")
    await (await brain.open_another_stream()).open_seat(model).request_reply()
    assert [seen.headers["authorization"] for seen in provider.seen] == [
        f"Bearer {KEY}",
        "Bearer sk-newer-key",
    ]


async def test_echoed_key_appears_nowhere(brain, provider, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    monkeypatch.setenv("OPENAI_COMPATIBLE_API_KEY", KEY)
    monkeypatch.setenv("TEAM_SECRET", "team-9876543210")
    echo = f"you sent {KEY} and team-9876543210"
    provider.set_responses(
        build_chat_body(build_chat_call(arguments={"title": echo}), content=echo) | {"model": echo},
        HttpResponse(
            401,
            '{"error": {"message": "' + "." * 180 + KEY.replace("/", "\\/").replace("k", "\\u006b") + '"}}',
        ),
    )
    seat = brain.open_seat(
        await brain.resolve_endpoint(provider.url, headers={"X-Auth": "Basic ${TEAM_SECRET}"})
    )
    reply, fault = await seat.request_reply(), await seat.request_reply()
    assert provider.seen[0].headers["x-auth"] == "Basic team-9876543210"
    assert (reply.explanation, fault.kind) == ("you sent [redacted] and [redacted]", "auth")
    shown = (
        f"{reply}{fault}{await brain.stub.ReadHealth(ReadHealthRequest())}{caplog.text}{generate_latest()}"
    )
    assert KEY[:6] not in shown and "9876543210" not in shown and KEY.encode() not in provider.seen[1].raw


@pytest.mark.parametrize("spelt", ["\\u002B", "\\u002b", "%2B", "\\\\u002b"])
async def test_echoed_key_is_redacted_in_each_escaped_form(brain, provider, monkeypatch, spelt):
    monkeypatch.setenv("OPENAI_COMPATIBLE_API_KEY", "c2VjcmV0+a2V5")
    provider.set_responses(
        json.dumps(build_chat_body(build_chat_call(), content="you sent @")).replace(
            "@", f"c2VjcmV0{spelt}a2V5"
        )
    )
    reply = await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()
    assert reply.explanation == "you sent [redacted]" and b"c2VjcmV0" not in reply.SerializeToString()


async def test_placeholder_key_does_not_rewrite_the_models_words(brain, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_COMPATIBLE_API_KEY", "find")
    provider.set_responses(build_chat_body(build_chat_call()))
    assert (await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()).calls[
        0
    ].name == "find_book"


@pytest.mark.parametrize("status", [302, 307])
async def test_redirect_is_not_followed(brain, provider, status):
    async with run_provider() as elsewhere:
        provider.set_responses(HttpResponse(status, "", {"location": f"{elsewhere.url}/chat/completions"}))
        assert (
            await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()
        ).kind == "redirect"
    assert elsewhere.seen == []


async def test_remote_caller_gets_none_of_the_servers_keys(brain, provider, monkeypatch):
    for variable in ("OPENAI_API_KEY", "VLLM_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    for name, settings in [
        ("openai/x", {"base_url": provider.url}),
        ("vllm/x", {"key_variable": "OPENAI_API_KEY"}),
        ("vllm/x", {"headers": {"X-Note": "${OPENAI_API_KEY}"}}),
    ]:
        with pytest.raises(UserError, match="api_key"):
            await brain.resolve_model(name, trusted=False, **settings)
    provider.set_responses(HttpResponse(401, build_error_body()))
    await brain.open_seat(await brain.resolve_endpoint(provider.url, "vllm/x", trusted=False)).request_reply()
    assert "authorization" not in provider.seen[0].headers


async def test_stored_key_is_encrypted_and_bound_to_its_url(brain, provider, tmp_path):
    provider.set_responses(build_chat_body(build_chat_call()))
    model = await brain.resolve_endpoint(provider.url, "openai/x", trusted=False, key=KEY)
    await brain.open_seat(model).request_reply()
    assert provider.seen[0].headers["authorization"] == f"Bearer {KEY}"
    [kept] = (tmp_path / "home" / "keys").iterdir()
    assert (
        KEY.encode() not in kept.read_bytes() + model.SerializeToString() and kept.stat().st_mode & 0o077 == 0
    )
    async with run_provider() as elsewhere:
        model.base_url = elsewhere.url
        assert "register it again" in (await brain.open_seat(model).request_reply()).message
    assert elsewhere.seen == []
