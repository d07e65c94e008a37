"""Named brains, their health and their keys, from the command line and over REST."""

import httpx
import pytest

from enders import Client, NotFoundError, UserError
from tests.support.flaky import generate_reply
from tests.support.provider import HttpResponse
from tests.support.provider_bodies import build_error_body

pytestmark = pytest.mark.slow

KEY = "made-up-key-4f9c2e71"


def test_registered_brain_and_health_persist_across_commands(enders, endpoint):
    endpoint.answer = lambda seen: generate_reply(seen) if len(endpoint.seen) > 1 else HttpResponse(503)
    enders("brains", "add", "mine", "vllm/m", "--base-url", endpoint.url, "--temperature", 0.5)
    assert "passed: a two-turn tool round trip" in enders("brains", "check", "mine").stdout
    assert {(seen.body["model"], seen.body["temperature"]) for seen in endpoint.seen} == {("m", 0.5)}
    [row] = [line.split() for line in enders("brains", "list").stdout.splitlines() if "mine" in line]
    assert row[:5] == ["mine", "vllm/m", "at", endpoint.url, str(len(endpoint.seen) - 1)]
    assert row[-2:] == ["1", "overloaded"]
    enders("brains", "remove", "mine")
    assert "enders brains add" in enders("run", "desk", "--model", "mine", status=2).stderr


def test_run_adjusts_a_brains_settings_but_never_its_address(client, endpoint):
    client.brains.add("steady", "vllm/m", base_url=endpoint.url, temperature=0.5, max_tokens=99)
    options = {"base_url": f"{endpoint.url}/elsewhere", "temperature": 0, "limit": 1, "preflight": False}
    assert client.run("desk", models=["steady"], **options).groups[0].model == "steady"
    sent = {(seen.path, seen.body["temperature"], seen.body["max_tokens"]) for seen in endpoint.seen}
    assert sent == {("/v1/chat/completions", 0, 99)}
    client.brains.remove("steady")
    with pytest.raises(NotFoundError, match="steady"):
        client.brains.remove("steady")


def test_key_given_over_rest_survives_a_restart_and_is_found_nowhere(enders, endpoint):
    def echo_key(seen):
        sent = seen.headers["authorization"]
        return (
            HttpResponse(400, build_error_body(f"bad: {sent}"))
            if len(endpoint.seen) == 2
            else generate_reply(seen) | {"id": sent}
        )

    endpoint.answer = echo_key
    env = {"ENDERS_TOKEN": "the-operators-token", "XAI_API_KEY": "the-servers-own-key"}
    first, url = enders.start_gateway(env=env)
    body = {"name": "theirs", "model": "xai/m", "base_url": endpoint.url, "api_key": KEY}
    assert httpx.post(f"{url}/v1/brains", json=body).status_code == 401
    with Client(url, token=env["ENDERS_TOKEN"]) as remote:
        shown = [remote.call("POST", "/v1/brains", json=body)]
    first.terminate()
    shown += first.communicate()
    second, url = enders.start_gateway(env=env)
    with Client(url, token=env["ENDERS_TOKEN"]) as remote:
        with pytest.raises(UserError, match="goes only to its own provider"):
            remote.run("desk", models=["xai/m"], base_url=endpoint.url)
        run = remote.run("desk", models=["theirs"], limit=3, preflight=False)
        [brain] = remote.brains.list()
        shown += [run, brain, *remote.steps(run.run_id), *remote.episodes(run.run_id)]
    assert {seen.headers["authorization"] for seen in endpoint.seen} == {f"Bearer {KEY}"}
    assert "[redacted]" in run.problems[0] and KEY not in repr(shown)
    assert (brain.health.replies, brain.health.failures) == (len(endpoint.seen) - 1, {"rejected": 1})
    metrics = httpx.get(f"{url}/metrics", headers={"authorization": f"Bearer {env['ENDERS_TOKEN']}"}).text
    assert 'enders_brain_failures_total{brain="theirs",kind="rejected"} 1.0' in metrics
    second.terminate()
    assert KEY not in repr(second.communicate())
    files = [path for path in (enders.directory / "home").rglob("*") if path.is_file()]
    assert files and not any(KEY.encode() in path.read_bytes() for path in files)
