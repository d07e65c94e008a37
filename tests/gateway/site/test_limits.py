"""The launch limits that apply to members."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from enders_gateway.access import sliding_window
from tests.support.site import LIVE_REQUEST, SMOKE_REQUEST, get_error, launch_run, serve_site

pytestmark = pytest.mark.slow

FORK_REQUEST = {"step": 0, "samples": 2}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (SMOKE_REQUEST | {"models": ["scripted/random"]}, 403, "not allowed here"),
        (LIVE_REQUEST | {"lineup": ["scripted/reference", "scripted/random"]}, 403, "not allowed here"),
        (SMOKE_REQUEST | {"max_cost": 1.01}, 403, "caps a run at $1"),
        (SMOKE_REQUEST | {"models": ["unpriced"]}, 400, "price of unpriced"),
        (SMOKE_REQUEST | {"repeats": 21}, 403, "42 episodes"),
        (SMOKE_REQUEST | {"suite": "crs"}, 403, "only the operator"),
        (SMOKE_REQUEST | {"seeds": 1000}, 422, "does not accept seeds"),
        (SMOKE_REQUEST | {"cases": [{"name": "a.yaml", "text": ""}]}, 422, "cases"),
        (SMOKE_REQUEST | {"snapshot": {"name": "a.json", "text": "{}"}}, 422, "snapshot"),
        (SMOKE_REQUEST | {"base_url": "unset://"}, 422, "base_url"),
        (SMOKE_REQUEST | {"prices": {"input": 0, "output": 0}}, 422, "prices"),
        (SMOKE_REQUEST | {"run_id": "chosen"}, 422, "run_id"),
    ],
)
def test_launch_over_limit_is_rejected_and_stores_nothing(site, body, status, cause):
    member, before = site.sign_in_member(), site.operator.get("/runs?limit=1").json()
    for path in ("/launches", "/launches/estimate"):
        actual_status, detail = get_error(member.post(path, json=body))
        assert (actual_status, cause in detail) == (status, True), detail
    assert site.operator.get("/runs?limit=1").json() == before


def test_operator_is_exempt_from_limits(site):
    request = SMOKE_REQUEST | {"models": ["scripted/random"], "suite": "crs", "repeats": 21, "max_cost": 5}
    assert site.operator.post("/launches/estimate", json=request).json()["episodes"] == 42


def test_default_cost_cap_applies_to_launch_and_resume(site, endpoint):
    member, before = site.sign_in_member(), len(endpoint.answered_requests)
    run_id = launch_run(member, SMOKE_REQUEST | {"models": ["priced"]})
    site.wait_for_run(run_id)
    member.post(f"/launches/{run_id}/resume", json={"max_cost": 100})
    run = site.wait_for_run(run_id)
    assert (run["status"], run["max_cost_usd"]) == ("incomplete", 1)
    assert 5 < len(endpoint.answered_requests) - before <= 10 and "cap" in run["problems"][0]


def test_fork_is_subject_to_launch_limits(site):
    member, path = site.sign_in_member(), f"/launches/forks/{site.train_run_id}.0"
    unlisted_run_id = site.complete_run(SMOKE_REQUEST | {"models": ["scripted/random"]})
    assert (
        "not allowed" in get_error(member.post(f"/launches/forks/{unlisted_run_id}.0", json=FORK_REQUEST))[1]
    )
    assert "not allowed" in get_error(member.post(path, json=FORK_REQUEST | {"model": "scripted/random"}))[1]
    assert (
        "42 episodes"
        in get_error(member.post(path, json=FORK_REQUEST | {"samples": 21, "prompt": "none"}))[1]
    )
    assert "caps a run" in get_error(member.post(path, json=FORK_REQUEST | {"max_cost": 2}))[1]
    fork = member.post(path, json=FORK_REQUEST | {"model": "scripted/idle"}).json()
    assert (fork["parent"], fork["max_cost_usd"]) == (f"{site.train_run_id}.0", 1)
    assert member.get(f"/launches/{fork['run_id']}").json()["may_stop"]
    assert site.wait_for_run(fork["run_id"])["status"] == "complete"


def test_fork_of_custom_cases_requires_operator(site, enders):
    enders("cases", "new", "mine")
    [file] = enders.directory.rglob("mine.yaml")
    cases = [{"name": file.name, "text": file.read_text()}]
    path = f"/launches/forks/{site.complete_run(SMOKE_REQUEST | {'suite': None, 'cases': cases})}.0"
    assert get_error(site.sign_in_member().post(path, json=FORK_REQUEST)) == (
        403,
        "only the operator may launch with custom cases, data files or external accounts",
    )
    assert site.operator.post(path, json=FORK_REQUEST).status_code == 201


def test_concurrent_launches_respect_runs_at_once(site):
    members = [site.sign_in_member() for _ in range(5)]
    with ThreadPoolExecutor(5) as pool:
        responses = list(pool.map(lambda member: member.post("/launches", json=LIVE_REQUEST), members))
    assert sorted(response.status_code for response in responses) == [201, 201, 429, 429, 429]
    launch_run(site.operator, LIVE_REQUEST)
    site.cancel_all_runs()
    launch_run(members[0], SMOKE_REQUEST)


def test_sliding_window_discards_expired_events(monkeypatch):
    now = 0
    monkeypatch.setattr(sliding_window, "monotonic", lambda: now)
    counter = sliding_window.SlidingWindowCounter(2, 3600)
    for now in (0, 1000):  # noqa: B007
        counter.record_event()
    assert (counter.remaining_count, counter.retry_after_seconds) == (0, 2600)
    now = 3601
    assert counter.remaining_count == 1


def test_private_site_enforces_authentication_and_rate_limits(tmp_path):
    with serve_site(
        tmp_path, "--private", launches_per_hour=1, open_seats=True, hosts="bench.example"
    ) as site:
        member = site.sign_in_member()
        assert member.post("/launches", json=SMOKE_REQUEST | {"max_cost": 2}).status_code == 403
        run_id = site.wait_for_run(launch_run(member, SMOKE_REQUEST))["run_id"]
        for path, body in [("/launches", SMOKE_REQUEST), (f"/launches/forks/{run_id}.0", FORK_REQUEST)]:
            response = site.sign_in_member().post(path, json=body)
            assert get_error(response) == (429, "this site allows 1 launches an hour; try again in 60 min")
            assert 0 < int(response.headers["retry-after"]) <= 3600

        paths = site.anonymous.get(f"{site.url}/openapi.json").json()["paths"]
        reads = {path for path, methods in paths.items() if "get" in methods} - {"/healthz", "/v1/session"}
        assert "/v1/environments" in reads
        for path in [*reads, "/metrics"]:
            url = site.url + path.format(run_id=run_id, episode_id=f"{run_id}.0", name="a")
            assert site.anonymous.get(url, params={"run_id": run_id}).status_code == 401, path
        assert site.anonymous.post("/session").status_code == 401
        assert member.get("/runs", headers={"Host": "bench.example"}).json()[0]["run_id"] == run_id

        status_codes = [
            site.create_client(f"guess-{index}").post("/session").status_code for index in range(21)
        ]
        assert status_codes == [401] * 20 + [429]
        assert site.operator.post("/session").status_code == 201


def test_launches_with_one_idempotency_key_start_one_run(site):
    member, headers = site.sign_in_member(), {"Idempotency-Key": "form 1"}

    def post_launch(request, client=member):
        return client.post("/launches", json=request, headers=headers).raise_for_status().json()["run_id"]

    launches_left = member.get("/session").json()["limits"]["launches_left"]
    with ThreadPoolExecutor() as pool:
        [run_id] = set(pool.map(post_launch, [SMOKE_REQUEST] * 3))
    assert member.get("/session").json()["limits"]["launches_left"] == launches_left - 1
    site.wait_for_run(run_id)
    assert post_launch(SMOKE_REQUEST | {"limit": 1}) != run_id
    assert post_launch(SMOKE_REQUEST, site.operator) != run_id
