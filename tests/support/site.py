"""Starts `enders serve`, and creates an HTTP client for each role."""

import json
from contextlib import contextmanager
from functools import partial
from urllib.parse import quote

import httpx

from enders_gateway.api.app import describe_api
from tests.support.commands import CommandRunner, wait_until

PASSWORD = "open sesame, 100% ñ"
SMOKE_REQUEST = {"environment": "desk", "models": ["scripted/reference"], "suite": "smoke", "limit": 2}
# This run lasts longer than any test, so a test that launches it must cancel it.
LIVE_REQUEST = {"environment": "clearing", "models": ["scripted/reference"], "seeds": 1, "clock": "live"}
VISITOR_REQUEST = LIVE_REQUEST | {"models": [], "lineup": ["human/visitor", "scripted/idle", "human/visitor"]}
ROUTES = [
    (method.upper(), path.removeprefix("/v1"))
    for path, methods in describe_api().openapi()["paths"].items()
    for method in methods
    if path.startswith("/v1")
]


class Site:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self._transport = httpx.HTTPTransport()
        self.anonymous, self.operator = self.create_client(), self.create_client(token)

    def create_client(self, bearer=""):
        headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
        return httpx.Client(base_url=f"{self.url}/v1", headers=headers, timeout=60, transport=self._transport)

    def create_session_token(self, secret=""):
        return self.create_client(quote(secret)).post("/session").raise_for_status().json()["bearer"]

    def sign_in_player(self):
        return self.create_client(self.create_session_token())

    def sign_in_member(self):
        return self.create_client(self.create_session_token(PASSWORD))

    def register_brain(self, name, endpoint, **settings):
        brain = {"name": name, "model": "openai-compatible/instant", "base_url": endpoint.url}
        self.operator.post("/brains", json=brain | settings).raise_for_status()

    def start_run(self, request):
        return self.operator.post("/runs", json=request).raise_for_status().json()["run_id"]

    def wait_for_run(self, run_id):
        self.operator.get(f"/runs/{run_id}/progress")
        return self.operator.get(f"/runs/{run_id}").json()

    def complete_run(self, request):
        run = self.wait_for_run(self.start_run(request))
        assert run["status"] == "complete", run["problems"]
        return run["run_id"]

    def wait_for_live_episode(self, run_id):
        def list_live_episodes():
            return [episode for episode in self.operator.get("/live").json() if episode["run_id"] == run_id]

        return wait_until(list_live_episodes)[0]

    def cancel_all_runs(self):
        for run in self.operator.get("/runs", params={"status": "running"}).json():
            self.operator.post(f"/runs/{run['run_id']}/cancel").raise_for_status()


@contextmanager
def serve_site(directory, *options, **settings):
    """`settings` become `ENDERS_*` variables. No token is configured, so the gateway generates one."""
    env = {
        f"ENDERS_{name.upper()}": str(value) for name, value in {"run_password": PASSWORD, **settings}.items()
    }
    with CommandRunner(directory) as commands:
        process, url = commands.start_gateway("serve", *options, env=env)
        site = Site(url, (directory / "home" / "token").read_text())
        site.home, site.process = directory / "home", process
        site.restart_server = partial(
            commands.start_gateway, "serve", *options, env=env, port=httpx.URL(url).port
        )
        with site.anonymous:
            yield site


def launch_run(client, request):
    return client.post("/launches", json=request).raise_for_status().json()["run_id"]


@contextmanager
def stream_updates(client, path):
    with client.stream("GET", path) as response:
        lines = response.raise_for_status().iter_lines()
        yield (json.loads(line.removeprefix("data:")) for line in lines if line)


def get_error(response):
    return response.status_code, response.json()["detail"]
