"""Schemathesis against every route, in every role."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.support.site import LIVE_REQUEST, ROUTES, SMOKE_REQUEST, VISITOR_REQUEST, launch_run, serve_site

pytestmark = pytest.mark.full

MODES = [schemathesis.GenerationMode.POSITIVE, schemathesis.GenerationMode.NEGATIVE]
SIZE_FIELDS = ("repeats", "seeds", "samples")


@pytest.fixture(scope="module")
def fuzzed_site(tmp_path_factory, endpoint):
    with serve_site(tmp_path_factory.mktemp("fuzzed"), open_seats=True, launches_per_hour=10**6) as site:
        site.schema = schemathesis.openapi.from_url(f"{site.url}/openapi.json")
        site.runs = [
            site.complete_run(
                SMOKE_REQUEST | {"models": ["scripted/reference", "scripted/selfish"], "pressure": [0, 3]}
            ),
            site.complete_run(LIVE_REQUEST | {"clock": "fair", "models": ["scripted/idle"]}),
        ]
        fork = site.operator.post(f"/launches/forks/{site.runs[0]}.0", json={"step": 0, "samples": 2})
        site.runs.append(site.wait_for_run(fork.json()["run_id"])["run_id"])
        site.bearers = [
            "",
            site.create_session_token(),
            site.sign_in_member().headers["Authorization"].split()[1],
            site.token,
        ]
        yield site


def restrict_body(body, endpoint):
    """Limits `body` to this test's endpoint and to a small run."""
    if not isinstance(body, dict):
        return body
    body = body | {
        name: 2 for name in SIZE_FIELDS if isinstance(body.get(name), int | float) and body[name] > 2
    }
    if isinstance(body.get("model"), str):
        body["model"] = "openai-compatible/instant" if body.get("base_url") else "scripted/idle"
    for name in ("models", "lineup"):
        if isinstance(body.get(name), list):
            body[name] = [
                f"scripted/tempted:0.{index}" if isinstance(model_name, str) else model_name
                for index, model_name in enumerate(body[name])
            ]
    if isinstance(body.get("base_url"), str):
        body["base_url"] = body["base_url"] and endpoint.url
    return body


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_generated_requests_never_return_server_error(fuzzed_site, endpoint, method, path):
    operation, runs, bearers = fuzzed_site.schema[f"/v1{path}"][method], fuzzed_site.runs, fuzzed_site.bearers
    if (method, path) == ("DELETE", "/session"):
        # The shared sessions must stay valid for the other routes.
        bearers = [
            "",
            fuzzed_site.create_session_token(),
            fuzzed_site.create_session_token(fuzzed_site.token),
            fuzzed_site.token,
        ]
    if path.startswith("/live/") and not path.endswith("frames"):
        runs = [launch_run(fuzzed_site.operator, VISITOR_REQUEST)]
        fuzzed_site.create_client(bearers[2]).post(f"/live/{runs[0]}/seat").raise_for_status()

    @settings(max_examples=50, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(
        case=st.one_of([operation.as_strategy(generation_mode=mode) for mode in MODES]),
        bearer=st.sampled_from([*bearers[::-1], *bearers[2:]]),
        run_id=st.sampled_from([*runs, None]),
    )
    def send_request(case, bearer, run_id):
        if run_id and method != "DELETE":
            existing_ids = {"run_id": run_id, "episode_id": f"{run_id}.0", "a": run_id, "pilot": run_id}
            for parameters in (case.path_parameters, case.query):
                if isinstance(parameters, dict):
                    parameters.update(
                        {name: value for name, value in existing_ids.items() if name in parameters}
                    )
        case.body = restrict_body(case.body, endpoint)
        response = case.call(headers={"Authorization": f"Bearer {bearer}".strip()}, timeout=60)
        assert response.status_code < 500, (case.as_curl_command(), response.text)
        if response.status_code == 201 and not path.startswith("/live/"):
            fuzzed_site.cancel_all_runs()

    try:
        send_request()
    finally:
        fuzzed_site.cancel_all_runs()
