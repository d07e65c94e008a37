"""Only the operator receives an error's detail. Other callers receive its public message."""

import io
import json
from types import SimpleNamespace

import pyarrow.parquet
import pytest
from fastapi.testclient import TestClient

from enders_common.errors import GENERIC_MESSAGE, ServiceError
from enders_gateway.access.settings import SiteSettings
from enders_gateway.api.app import create_app
from enders_gateway.api.authorization import ROUTE_POLICIES
from tests.support.desk_endpoint import DeskEndpoint
from tests.support.site import LIVE_REQUEST, SMOKE_REQUEST, get_error, launch_run, stream_updates

pytestmark = pytest.mark.slow

PROVIDER_MESSAGE = "for the account of Acme"
UNAUTHORIZED_RESPONSE = (401, json.dumps({"error": {"message": PROVIDER_MESSAGE}}).encode())
PUBLIC_MESSAGE = "the provider of failing did not accept the key"
FAILING_OPTIONS = {"models": ["failing"], "preflight": False}
QUERIES = {
    "/episodes": ["?run_id={run_id}"],
    "/compare": ["?a={run_id}", "?a={run_id}&b={run_id}"],
    "/runs/{run_id}/export": [
        f"?table={table}&format={kind}"
        for table in ("episodes", "steps")
        for kind in ("jsonl", "csv", "parquet", "inspect")
    ],
}
PAGES = [
    path.replace(":path", "") + query
    for method, path in map(str.split, ROUTE_POLICIES)
    if method == "GET"
    for query in QUERIES.get(path, [""])
]


@pytest.fixture
def failing_endpoint(site):
    with DeskEndpoint() as endpoint:
        site.register_brain("failing", endpoint, prices={"input": 0, "output": 0})
        yield endpoint
    site.operator.delete("/brains/failing")


def read_page(site, caller, page, run_id):
    path = page.format(run_id=run_id, episode_id=f"{run_id}.0", name="failing")
    response = caller.get(site.url + path if path in ("/healthz", "/metrics") else path)
    assert response.status_code < 500, page
    if page.endswith("parquet"):
        return str(pyarrow.parquet.read_table(io.BytesIO(response.content)).to_pylist())
    return response.text


@pytest.mark.parametrize("run_kind", ["desk", "clearing", "fork"])
def test_routes_hide_provider_url_and_message_from_non_operators(site, failing_endpoint, run_kind):
    desk_request = SMOKE_REQUEST | FAILING_OPTIONS | {"suite": "train", "limit": 1}
    parent = site.complete_run(desk_request) if run_kind == "fork" else None
    failing_endpoint.intercept = lambda _: UNAUTHORIZED_RESPONSE
    if parent:
        fork = site.operator.post(f"/episodes/{parent}.0/fork", json={"step": 0, "samples": 1})
        run_id = fork.json()["run_id"]
    else:
        run_id = site.start_run(
            desk_request if run_kind == "desk" else FAILING_OPTIONS | {"environment": run_kind, "seeds": 1}
        )
    [message] = site.wait_for_run(run_id)["problems"]
    assert failing_endpoint.url in message and PROVIDER_MESSAGE in message
    operator = site.create_client(site.create_session_token(site.token))
    pages_with_detail = [page for page in PAGES if message in read_page(site, operator, page, run_id)]
    # A fork fails in its preflight, before it has an episode.
    assert {"/runs", "/brains", "/forks/{run_id}" if parent else "/episodes/{episode_id}"} < set(
        pages_with_detail
    )
    for caller in (site.anonymous, site.sign_in_member()):
        for page in PAGES:
            text = read_page(site, caller, page, run_id)
            assert failing_endpoint.url not in text and PROVIDER_MESSAGE not in text, page
            assert page not in pages_with_detail or PUBLIC_MESSAGE in text, page


def test_progress_and_cancel_responses_contain_public_message(site, failing_endpoint):
    failing_endpoint.block_from_turn, failing_endpoint.intercept = 0, lambda _: UNAUTHORIZED_RESPONSE
    member = site.sign_in_member()
    run_id = launch_run(member, SMOKE_REQUEST | {"models": ["failing"]})
    with site.anonymous.stream("GET", f"/runs/{run_id}/progress") as response:
        events = (json.loads(line.removeprefix("data:")) for line in response.iter_lines() if "{" in line)
        assert next(events)["running"]
        failing_endpoint.unblock_requests()
        assert list(events)[-1]["problems"] == [PUBLIC_MESSAGE]
    assert member.post(f"/launches/{run_id}/cancel").json()["problems"] == [PUBLIC_MESSAGE]
    assert PROVIDER_MESSAGE in site.wait_for_run(run_id)["problems"][0]


def test_frame_stream_of_failed_episode_ends_without_error_detail(site, failing_endpoint):
    failing_endpoint.block_from_turn, failing_endpoint.intercept = 0, lambda _: UNAUTHORIZED_RESPONSE
    run_id = site.start_run(LIVE_REQUEST | FAILING_OPTIONS)
    with stream_updates(
        site.anonymous, f"/episodes/{site.wait_for_live_episode(run_id)['episode_id']}/frames"
    ) as updates:
        next(updates)
        failing_endpoint.unblock_requests()
        updates_json = json.dumps(list(updates))
    assert (
        '"over"' in updates_json
        and failing_endpoint.url not in updates_json
        and PROVIDER_MESSAGE not in updates_json
    )


def test_service_error_detail_is_returned_only_to_operator():
    async def list_runs(_):
        raise ServiceError("cannot use the ClickHouse server: http://db:8123 failed")

    app = create_app(SimpleNamespace(list_runs=list_runs, store=None), "token", SiteSettings())
    client = TestClient(app, base_url="http://localhost/v1")
    assert get_error(client.get("/runs")) == (503, GENERIC_MESSAGE)
    assert "db:8123" in client.get("/runs", headers={"Authorization": "Bearer token"}).text
