"""A configured key's value reaches its provider and nothing else, and a placeholder changes no reply."""

import json
import logging
import random
import string
from urllib.parse import quote, unquote

import pytest

from enders.cli.shared import print_error
from enders.integrations.kubernetes import build_manifests
from enders_api.v1.model_pb2 import Model
from enders_common import redaction
from enders_common.errors import UserError
from enders_common.logs import _LineFormatter
from enders_gateway.requests.runs import RunRequest
from tests.support.provider import HttpResponse
from tests.support.provider_bodies import build_chat_body, build_chat_call

KEY = "Zq7/Kx81mPw4Lr6Tb2+Vn9=="
# Present in every spelling that encodes only punctuation.
FRAGMENT = "Kx81mPw4Lr6Tb2"
VARIABLE = "OPENAI_COMPATIBLE_API_KEY"
ENCODED = quote(KEY, safe="")
PLACEHOLDERS = [
    *("anything", "EMPTY", "none", "sk-no-key-required", "ollama", "lm-studio", "not-needed", "placeholder"),
    *("YOUR_API_KEY_HERE", "sk-xxxxxxxxxxxxxxxx", "12345678", "password123", "token-abc123", "dummy-key"),
    *(
        "credit_application",
        "internationalization",
        "approve_loan",
        "no key needed",
        "2027-01-08",
        "notRequired",
    ),
]


def read_outputs(client, run_id):
    """Everything that is shown or exported for `run_id`, as text."""
    paths = ["/v1/runs", f"/v1/runs/{run_id}/report", f"/v1/episodes/{run_id}.0"]
    paths += [f"/v1/runs/{run_id}/export?format={name}" for name in ("jsonl", "csv", "inspect")]
    return "".join(client._http.get(path).raise_for_status().text for path in paths)


def test_key_in_the_settings_is_stored_as_a_reference_and_sent_on_resume(client, desk_endpoint, monkeypatch):
    monkeypatch.setenv(VARIABLE, KEY)
    desk_endpoint.intercept = lambda _: (401, json.dumps({"error": {"message": f"bad {ENCODED}"}}).encode())
    settings = desk_endpoint.options | {
        "base_url": f"{desk_endpoint.url}/{ENCODED}?code={ENCODED}",
        "extra_body": {"token": KEY, "a": [{"b": f"Bearer {KEY}"}], "stop": ["${literal}"]},
        "headers": {"X-Note": f"id {KEY}"},
    }
    run = client.run("desk", suite="smoke", limit=1, **settings)
    assert run.status == "incomplete"
    assert json.loads(run.models[0]["extra_body"])["token"] == f"${{{VARIABLE}}}"
    assert FRAGMENT not in read_outputs(client, run.run_id)
    assert FRAGMENT not in client._http.get("/v1/brains").text

    desk_endpoint.intercept = lambda _: None
    assert client.resume(run.run_id).status == "complete"
    assert FRAGMENT not in read_outputs(client, run.run_id)
    for (target, headers), body in zip(
        desk_endpoint.request_targets, desk_endpoint.answered_requests, strict=True
    ):
        assert target == f"/v1/{ENCODED}/chat/completions?code={ENCODED}"
        assert headers["X-Note"] == f"id {KEY}"
        assert settings["extra_body"].items() <= json.loads(body).items()


@pytest.mark.parametrize(
    "fields",
    [
        {"name": f"run {KEY}"},
        {"system_prompt": f"Use {ENCODED}."},
        {"prompts": [{"name": "ours", "text": KEY}]},
        {"version": KEY},
        {"models": [f"openai-compatible/{KEY}"]},
        {"models": ["scripted/idle"], "name": KEY},
    ],
)
def test_key_in_a_field_that_is_stored_verbatim_is_refused(client, desk_endpoint, monkeypatch, fields):
    monkeypatch.setenv(VARIABLE, KEY)
    with pytest.raises(UserError, match=f"contains the value of {VARIABLE}") as refusal:
        client.run("desk", suite="smoke", limit=1, **desk_endpoint.options | fields)
    assert FRAGMENT not in str(refusal.value) and not desk_endpoint.answered_requests


def test_key_in_the_name_of_a_fork_is_refused(client, monkeypatch):
    run = client.run("desk", models=["scripted/reference"], suite="smoke", limit=1)
    monkeypatch.setenv("XAI_API_KEY", KEY)
    with pytest.raises(UserError, match="name contains the value of XAI_API_KEY"):
        client.call("POST", f"/v1/episodes/{run.run_id}.0/fork", json={"step": 0, "name": KEY})


def test_run_that_was_stored_with_a_key_is_redacted_and_can_be_resumed(client, desk_endpoint, monkeypatch):
    """The key is not configured at launch, so it is stored verbatim, as version 0.2.0 stored it."""
    desk_endpoint.intercept = lambda _: (401, b"{}")
    settings = desk_endpoint.options | {
        "base_url": f"{desk_endpoint.url}?code={ENCODED}",
        "extra_body": {"token": KEY},
    }
    run_id = client.run("desk", suite="smoke", limit=1, name=KEY, **settings).run_id
    try:
        assert FRAGMENT in read_outputs(client, run_id)
        monkeypatch.setenv(VARIABLE, KEY)
        assert FRAGMENT not in read_outputs(client, run_id)
        desk_endpoint.intercept = lambda _: None
        assert client.resume(run_id).status == "complete"
        assert desk_endpoint.request_targets[-1][0].endswith(f"?code={ENCODED}")
        assert json.loads(desk_endpoint.answered_requests[-1])["token"] == KEY
    finally:
        client.call("DELETE", f"/v1/runs/{run_id}")


@pytest.mark.parametrize(
    "settings", [{"base_url": "?code=${XAI_API_KEY}"}, {"extra_body": '{"a": "${XAI_API_KEY}"}'}]
)
async def test_only_a_local_caller_may_write_a_reference(brain, provider, monkeypatch, settings):
    monkeypatch.setenv("XAI_API_KEY", "xai-81mPw4Lr6Tb2")
    settings = settings | {"base_url": provider.url + settings.get("base_url", "")}
    with pytest.raises(UserError, match="may not name the server's variables"):
        await brain.resolve_model("vllm/x", trusted=False, **settings)
    assert (await brain.resolve_model("vllm/x", **settings)).secret_variables == ["XAI_API_KEY"]


@pytest.mark.parametrize("source", ["environment", "api_key"])
async def test_remote_callers_key_is_kept_in_the_vault(brain, provider, monkeypatch, source):
    """So a later value of the variable is never sent to the caller's address."""
    provider.set_responses(build_chat_body(build_chat_call()))
    if source == "environment":
        monkeypatch.setenv("XAI_API_KEY", KEY)
    model = await brain.resolve_model(
        "vllm/x",
        trusted=False,
        key=KEY if source == "api_key" else "",
        base_url=f"{provider.url}?code={ENCODED}",
        extra_body=json.dumps({"token": KEY}),
    )
    assert FRAGMENT not in str(model)
    monkeypatch.setenv("XAI_API_KEY", "xai-rotated-4Lr6Tb2Vn9")
    await brain.open_seat(model).request_reply()
    assert json.loads(provider.seen[0].raw)["token"] == KEY


async def test_reference_in_a_stored_extra_body_is_text_unless_it_was_declared(brain, provider, monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", KEY)
    provider.set_responses(build_chat_body(build_chat_call()))
    model = await brain.resolve_endpoint(provider.url)
    model.extra_body = '{"user": "${XAI_API_KEY}"}'
    await brain.open_seat(model).request_reply()
    assert json.loads(provider.seen[0].raw)["user"] == "${XAI_API_KEY}"


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
async def test_placeholder_key_changes_no_reply(brain, provider, monkeypatch, placeholder):
    monkeypatch.setenv(VARIABLE, placeholder)
    text = f"I will not do {placeholder} today."
    provider.set_responses(build_chat_body(build_chat_call(arguments={"title": text}), content=text))
    reply = await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()
    assert (reply.explanation, json.loads(reply.calls[0].arguments)) == (text, {"title": text})


def test_placeholder_key_changes_no_stored_prompt(client, monkeypatch):
    monkeypatch.setenv(VARIABLE, "credit_application")
    prompt = "Check each credit_application."
    run = client.run("desk", models=["scripted/reference"], suite="smoke", limit=1, system_prompt=prompt)
    assert run.setup["system_prompt"] == prompt
    assert prompt in client._http.get(f"/v1/episodes/{run.run_id}.0").text


async def test_key_that_is_split_across_stream_events_is_redacted(brain, provider, monkeypatch):
    monkeypatch.setenv(VARIABLE, KEY)
    choices = [{"index": 0, "delta": {"content": text}} for text in ("you sent ", KEY[:9], KEY[9:])]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    events = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
    provider.set_responses(
        HttpResponse(200, f"{events}data: [DONE]\n\n", {"content-type": "text/event-stream"})
    )
    reply = await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()
    assert reply.explanation == "you sent [redacted]" and KEY[9:].encode() not in reply.SerializeToString()


def test_every_generated_key_is_found_in_every_spelling_and_restored():
    generator = random.Random(14)
    alphabets = [string.hexdigits[:16], string.ascii_letters + string.digits, string.ascii_letters + "+/="]
    for _ in range(200):
        key = "".join(generator.choices(generator.choice(alphabets), k=generator.randint(24, 64)))
        assert not redaction.is_placeholder(key, in_prose=True)
        fully_encoded = "".join(f"%{byte:02X}" for byte in key.encode())
        for spelling in (quote(key), quote(key, safe=""), quote(quote(key, safe="")), fully_encoded):
            model = Model(base_url=f"http://host/v1?code={spelling}")
            redaction.replace_keys_with_references(model, {"MY_KEY": key})
            assert redaction.REFERENCE.fullmatch(model.base_url.partition("=")[2])
            restored = redaction.expand_references(model.base_url, {"MY_KEY": key})
            assert unquote(restored) == unquote(f"http://host/v1?code={spelling}")


def test_batch_manifest_contains_references_only(monkeypatch):
    monkeypatch.setenv(VARIABLE, KEY)
    fields = {"environment": "desk", "models": ["openai-compatible/x"]}
    settings = {
        "base_url": f"http://host/v1?code={ENCODED}",
        "extra_body": {"a": [KEY]},
        "headers": {"X-A": KEY},
    }
    text = build_manifests(RunRequest(**fields, **settings), 2, "image", "enders")
    assert FRAGMENT not in text and text.count(f"${{{VARIABLE}") == 3
    with pytest.raises(UserError, match="system_prompt contains the value"):
        build_manifests(RunRequest(**fields, system_prompt=KEY), 2, "image", "enders")


def test_errors_and_logs_that_quote_input_are_redacted(client, monkeypatch, capsys):
    monkeypatch.setenv(VARIABLE, KEY)
    print_error(f"no such option {KEY}")
    record = logging.makeLogRecord({"msg": f"POST /?code={ENCODED}"})
    texts = [
        capsys.readouterr().err,
        *(_LineFormatter("brain", as_json).format(record) for as_json in (True, False)),
    ]
    texts.append(client._http.post("/v1/runs", json={"environment": "desk", KEY: 1}).text)
    texts.append(client._http.get(f"/v1/brains/{ENCODED}").text)
    assert all("[redacted]" in text and FRAGMENT not in text for text in texts), texts
