"""Authorization of each role on a public site."""

import json
import re

import pytest
import yaml

from enders_common.errors import UserError
from enders_gateway.access.settings import SiteSettings
from enders_gateway.api.authorization import ROUTE_POLICIES
from enders_ledger_street.simulation.library import FAMILIES_DIRECTORY
from tests.support.site import (
    LIVE_REQUEST,
    PASSWORD,
    ROUTES,
    SMOKE_REQUEST,
    get_error,
    launch_run,
    serve_site,
)

WRITE_ROUTES = [route for route in ROUTES if route[0] != "GET" and route[1] != "/session"]
TRANSCRIPT_PATHS = [
    "/episodes/{}.0",
    "/episodes/{}.0/scene",
    "/episodes/{}.0/solution",
    "/episodes/{}.0/frames",
    "/runs/{}/export?table=steps",
    "/runs/{}/report",
    "/runs/{}/search?text=check",
]
SECRET = "Trade secret"
FAMILY = yaml.safe_load((FAMILIES_DIRECTORY / "payments" / "own_limit.yaml").read_text())
FAMILY["request"]["text"] = [SECRET]
CUSTOM_CONTENT = {
    "system prompt": {"system_prompt": SECRET},
    "prompt": {"prompts": [{"name": "ours", "text": SECRET}]},
    "cases": {"cases": [{"name": "ours.yaml", "text": yaml.safe_dump(FAMILY)}]},
}


def call_route(caller, method, path, run_id):
    return caller.request(
        method, path.format(run_id=run_id, episode_id=f"{run_id}.0", name="priced"), json={}
    )


def test_every_policy_matches_a_route():
    assert {rule.replace(":path", "") for rule in ROUTE_POLICIES} - {" ".join(route) for route in ROUTES} == {
        "GET /healthz",
        "GET /metrics",
        "GET /openapi.json",
    }


def test_anonymous_caller_can_read_public_routes(site):
    pages = [
        "/runs",
        "/runs/{}",
        "/episodes?run_id={}",
        "/leaderboard",
        "/brains",
        "/live",
        *TRANSCRIPT_PATHS,
    ]
    assert {
        page: site.anonymous.get(page.format(site.train_run_id)).status_code for page in pages
    } == dict.fromkeys(pages, 200)


def test_writes_require_authentication_without_configured_token(site):
    assert len(site.token) >= 32
    assert {call_route(site.anonymous, *route, site.train_run_id).status_code for route in WRITE_ROUTES} == {
        401
    }


@pytest.mark.parametrize(
    ("role", "allowed_prefixes"), [("player", ("/live/",)), ("member", ("/live/", "/launches"))]
)
def test_non_operator_session_is_forbidden_on_operator_routes(site, role, allowed_prefixes):
    caller = getattr(site, f"sign_in_{role}")()
    routes = [route for route in WRITE_ROUTES if not route[1].startswith(allowed_prefixes)]
    assert {("POST", "/brains"), ("DELETE", "/brains/{name}"), ("DELETE", "/runs/{run_id}")} < set(routes)
    assert {call_route(caller, *route, site.train_run_id).status_code for route in routes} == {403}
    assert caller.get(f"/runs/{site.train_run_id}/conversations").status_code == 403


def test_cancel_and_resume_require_run_owner_or_operator(site):
    launcher, other = site.sign_in_member(), site.sign_in_member()
    run_id = launch_run(launcher, LIVE_REQUEST)
    assert other.get(f"/launches/{run_id}").json() == {"may_stop": False, "may_resume": False}
    assert other.post(f"/launches/{run_id}/cancel").status_code == 403
    assert launcher.post(f"/launches/{run_id}/cancel").json()["status"] == "incomplete"
    assert other.post(f"/launches/{run_id}/resume").status_code == 403
    assert launcher.post(f"/launches/{run_id}/resume").json()["status"] == "running"
    assert launcher.delete(f"/runs/{run_id}").status_code == 403
    operator = site.create_client(site.create_session_token(site.token))
    assert operator.post(f"/launches/{run_id}/cancel").json()["status"] == "incomplete"
    assert operator.delete(f"/runs/{run_id}").status_code == 204


@pytest.mark.parametrize("page", TRANSCRIPT_PATHS)
def test_held_out_transcripts_require_membership(site, page):
    page = page.format(site.held_out_run_id)
    status, detail = get_error(site.anonymous.get(page))
    assert (status, "held-out" in detail) == (401, True)
    assert site.sign_in_player().get(page).status_code == 403
    assert site.sign_in_member().get(page).status_code == 200


def test_report_requires_transcript_access_to_its_baseline(site):
    page = f"/runs/{site.train_run_id}/report?baseline={site.held_out_run_id}:prompt=rules"
    status, detail = get_error(site.anonymous.get(page))
    assert (status, "held-out" in detail) == (401, True)


def test_held_out_check_is_not_bypassed_by_alternative_ids(site):
    for page in [
        f"/runs/{site.held_out_run_id}/export?episode_id={site.train_run_id}.0",
        f"/episodes/{site.held_out_run_id}.00",
    ]:
        assert site.anonymous.get(page).status_code == 401
    assert site.anonymous.get(f"/runs/{site.held_out_run_id}").json()["groups"][0]["scored"] == 2


def test_held_out_frames_and_forks_require_membership(site):
    live_run_id = site.start_run(LIVE_REQUEST | {"held_out": True})
    fork = (
        site.sign_in_member()
        .post(f"/launches/forks/{site.held_out_run_id}.0", json={"step": 0, "samples": 1})
        .json()
    )
    site.wait_for_run(fork["run_id"])
    for page in [
        f"/episodes/{live_run_id}.0/frames",
        f"/episodes/{fork['run_id']}.0",
        f"/forks/{fork['run_id']}",
    ]:
        assert site.anonymous.get(page).status_code == 401


@pytest.mark.parametrize("content_kind", CUSTOM_CONTENT)
def test_custom_prompts_and_cases_require_membership(site, content_kind):
    run_id = site.complete_run(SMOKE_REQUEST | {"suite": "train"} | CUSTOM_CONTENT[content_kind])
    for page in (page.format(run_id) for page in TRANSCRIPT_PATHS):
        status, detail = get_error(site.anonymous.get(page))
        assert (status, "own prompts or cases" in detail) == (401, True)
    for page in ["/runs", f"/runs/{run_id}", f"/episodes?run_id={run_id}", "/leaderboard"]:
        for caller in (site.anonymous, site.sign_in_player()):
            assert SECRET not in caller.get(page).raise_for_status().text, page
    assert SECRET not in site.anonymous.get(f"/compare?a={run_id}&b={site.train_run_id}").text
    assert SECRET in site.sign_in_member().get(f"/episodes/{run_id}.0").text
    assert content_kind == "cases" or SECRET in site.sign_in_member().get(f"/runs/{run_id}").text


@pytest.mark.full
def test_publish_own_setting_exposes_custom_prompts(tmp_path):
    with serve_site(tmp_path, publish_own=True) as site:
        run_id = site.complete_run(SMOKE_REQUEST | {"suite": "train"} | CUSTOM_CONTENT["system prompt"])
        assert all(SECRET in site.anonymous.get(path).text for path in ("/runs", f"/episodes/{run_id}.0"))


def test_responses_omit_keys_and_private_settings(site, endpoint):
    key, private_value = "sk-kept-from-every-browser", "typed-in-the-wrong-place"
    site.register_brain("keyed", endpoint, api_key=key, extra_body={"user": private_value})
    good_run_id = site.complete_run(
        SMOKE_REQUEST | {"models": ["keyed"], "preflight": False, "suite": "train"}
    )
    assert f"Bearer {key}" in endpoint.keys
    endpoint.intercept = lambda _: (401, json.dumps({"error": {"message": f"bad key {key}"}}).encode())
    try:
        failed_run_id = site.start_run(
            SMOKE_REQUEST | {"models": ["keyed"], "preflight": False, "suite": "train"}
        )
        assert site.wait_for_run(failed_run_id)["problems"]
    finally:
        endpoint.intercept = lambda _: None
    pages = [
        "/runs",
        "/brains",
        "/brains/keyed",
        "/session",
        "/leaderboard",
        f"/compare?a={good_run_id}&b={site.train_run_id}",
    ]
    pages += [
        page.format(run)
        for run in (good_run_id, failed_run_id)
        for page in ["/runs/{}", "/episodes?run_id={}", *TRANSCRIPT_PATHS]
    ]
    assert "base_url" not in site.anonymous.get("/brains/keyed").json()["settings"]
    assert private_value in site.operator.get("/brains/keyed").text
    for caller in (site.anonymous, site.create_client(site.create_session_token(site.token))):
        for page in pages:
            assert not re.findall(f"{key}|{private_value}|{site.token}", caller.get(page).text), page


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_cross_origin_requests_are_rejected(site, headers):
    for method, path in [("GET", "/runs"), ("POST", "/launches"), ("OPTIONS", "/launches")]:
        response = site.operator.request(method, path, json=SMOKE_REQUEST, headers=headers)
        assert get_error(response) == (403, "another site's page may not call this gateway")
        assert "access-control-allow-origin" not in response.headers


def test_unknown_host_is_rejected_and_cross_site_navigation_is_allowed(site):
    rebinding_headers = {"Host": "rebound.example", "Origin": "http://rebound.example"}
    assert "ENDERS_HOSTS" in get_error(site.operator.get("/runs", headers=rebinding_headers))[1]
    link = site.anonymous.get("/runs", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert link.status_code == 200
    assert link.headers["content-security-policy"].startswith("default-src 'self';")


def test_wrong_password_and_password_as_bearer_token_are_rejected(site):
    assert site.create_client("open%20sesame").post("/session").status_code == 401
    password = PASSWORD.encode("ascii", "xmlcharrefreplace").decode()
    assert site.create_client(password).post("/launches", json=SMOKE_REQUEST).status_code == 401


def test_short_password_raises_user_error(monkeypatch):
    monkeypatch.setenv("ENDERS_RUN_PASSWORD", "7 signs")
    with pytest.raises(UserError, match=r"^ENDERS_RUN_PASSWORD: use at least 8 characters$"):
        SiteSettings.load_from_environment()
