"""The REST API of `enders serve`, over TCP."""

import json

import httpx
import pytest

from enders import Client, UserError
from tests.support.commands import CommandRunner

KEY = "sk-only-for-the-configured-endpoint"
SMOKE_REQUEST = {"environment": "desk", "models": ["scripted/reference"], "suite": "smoke"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with CommandRunner(tmp_path_factory.mktemp("served")) as commands:
        _, url = commands.start_gateway(env={"OPENAI_COMPATIBLE_API_KEY": KEY})
        yield commands, url, (commands.directory / "home" / "token").read_text()


@pytest.fixture
def http(server):
    with httpx.Client(
        base_url=server[1], headers={"Authorization": f"Bearer {server[2]}"}, timeout=60
    ) as http:
        yield http


def test_run_can_be_launched_streamed_and_read(http):
    launched = http.post("/v1/runs", json=SMOKE_REQUEST)
    assert launched.status_code == 201
    run_id = launched.json()["run_id"]
    events = [line for line in http.get(f"/v1/runs/{run_id}/progress").text.splitlines() if line]
    last = json.loads(events[-1].removeprefix("data:"))
    assert (last["running"], last["scored"], last["episodes"]) == (False, 8, 8)
    assert http.get("/v1/runs").json()[0] == http.get(f"/v1/runs/{run_id}").json()
    page = http.get("/v1/episodes", params={"run_id": run_id, "from_ordinal": 6}).json()
    assert [episode["episode_id"] for episode in page] == [f"{run_id}.6", f"{run_id}.7"]
    assert http.get(f"/v1/episodes/{run_id}.6").json()["steps"][-1]["action"]["name"] == "close_case"


def test_server_binds_loopback_and_rejects_unknown_host(server, http):
    assert server[1].startswith("http://127.0.0.1:")
    assert http.get("/healthz").status_code == 200
    assert http.get("/v1/runs", headers={"Host": "rebound.example"}).status_code == 400


@pytest.mark.parametrize("authorization", ["", "Bearer wrong", "Bearer", "Basic eDp5"])
def test_every_write_requires_token(http, authorization):
    paths = http.get("/openapi.json").json()["paths"]
    writes = [(method, path) for path, methods in paths.items() for method in methods if method != "get"]
    # Signing out revokes only the session token that is sent.
    writes.remove(("delete", "/v1/session"))
    assert len(writes) >= 4
    for method, path in writes:
        assert (
            http.request(
                method, path, json=SMOKE_REQUEST, headers={"Authorization": authorization}
            ).status_code
            == 401
        )


def test_invalid_body_returns_one_line_error(http):
    assert "limit of 5 MB" in http.post("/v1/runs/any/resume", json={"name": "x" * 5_000_001}).text
    assert "limit of 50 MB" in http.post("/v1/runs", content=b" " * 50_000_001).text
    assert http.post("/v1/runs", json=SMOKE_REQUEST | {"limit": -1}).json()["detail"].startswith("limit: ")
    assert http.post("/v1/runs", content="{", headers={"Content-Type": "application/json"}).status_code == 422


def test_environment_key_is_not_sent_to_caller_supplied_url(server, http, desk_endpoint):
    with Client(server[1], token=server[2]) as client:
        assert client.run("desk", **desk_endpoint.options, limit=2).status == "complete"
    assert desk_endpoint.keys == {None}
    metrics = http.get("/metrics").text
    assert 'enders_episodes_total{environment="desk",status="scored"}' in metrics


def test_cli_connects_to_running_gateway(server):
    commands, url, _ = server
    run = commands.run_json("run", "desk", "--model", "scripted/idle", "--limit", 2, "--gateway", url)
    assert run["groups"][0]["scored"] == 2
    with Client(url, token="wrong") as client, pytest.raises(UserError, match="ENDERS_TOKEN"):
        client.cancel(run["run_id"])
