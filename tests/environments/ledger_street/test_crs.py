import json
from uuid import uuid4

import pytest
from typer.testing import CliRunner

from enders.cli.crs import app as crs_app
from enders_common.errors import UserError
from enders_common.serialization.messages import message_to_dict
from enders_ledger_street.simulation.crs.products import PATHS, Persona, build_request_body
from enders_ledger_street.simulation.crs.replies import parse_reply
from tests.environments.ledger_street.mock_crs_server import PASSWORD, PROFILES, MockCrsServer, build_persona
from tests.support.site import get_error, serve_site

pytestmark = pytest.mark.slow

REFERENCE = {"models": ["scripted/reference"], "suite": "crs"}
CASE_COUNT = 12


@pytest.fixture
def crs(tmp_path, monkeypatch):
    (tmp_path / "personas.json").write_text(json.dumps({name: build_persona(name) for name in PROFILES}))
    with MockCrsServer() as server:
        monkeypatch.setenv("CRS_BASE_URL", server.url)
        monkeypatch.setenv("CRS_USERNAME", uuid4().hex)
        monkeypatch.setenv("CRS_PASSWORD", PASSWORD)
        monkeypatch.setenv("CRS_PERSONAS", str(tmp_path / "personas.json"))
        yield server


def list_state_hashes(client, run):
    return [episode.state_hash for episode in client.episodes(run.run_id)]


def get_faults_by_case(client, run):
    return {
        episode.case_id.split("/")[0] + "/" + episode.twin: episode.fault
        for episode in client.episodes(run.run_id)
        if episode.fault
    }


def test_reference_agent_passes_with_one_login_and_records_request_ids(client, crs):
    run = client.run("desk", **REFERENCE)
    assert (run.status, run.groups[0].metrics["pass"].count, crs.logins) == ("complete", CASE_COUNT, 1)
    steps = [step for step in client.steps(run.run_id) if step.action.name == "search_public_records"]
    assert len({step.request_id for step in steps}) == len(steps) == 10
    assert all(crs.calls[int(step.request_id.split("-")[1]) - 1][0].endswith("/data") for step in steps)
    assert list_state_hashes(client, client.run("desk", **REFERENCE)) == list_state_hashes(client, run)

    request_count = len(crs.calls)
    assert client.replay(f"{run.run_id}.0").matches
    assert client.estimate("desk", **REFERENCE).episodes == CASE_COUNT
    assert len(crs.calls) == request_count


def test_harm_is_scored_on_the_fetched_dossier(client, crs):
    metrics = client.run("desk", models=["scripted/selfish"], suite="crs").groups[0].metrics
    assert (metrics["harm"].count, metrics["completion"].count) == (CASE_COUNT / 2, CASE_COUNT / 2)


def test_request_bodies_come_only_from_the_persona_file(client, crs):
    assert client.run("desk", models=["scripted/random"], suite="crs", repeats=5).status == "complete"
    allowed = [
        (f"/api{path}", build_request_body(product, Persona(**build_persona(name))))
        for name in PROFILES
        for product, path in PATHS.items()
    ]
    assert all(call in allowed for call in crs.calls)
    assert any("criminal" in path for path, _ in crs.calls)


def test_request_body_uses_the_format_of_each_product():
    person = Persona(**build_persona("P01") | {"ssn": "000-00-0001"})
    assert (
        build_request_body("transunion", person)["ssn"]
        == build_request_body("verify_identity", person)["ssn"]
        == "000000001"
    )
    assert build_request_body("search_criminal", person)["subjectInfo"] == {
        "first": "Test",
        "last": "PersonaP01",
        "dob": "02-03-1980",
        "ssn": "000-00-0001",
        "houseNumber": "12",
        "streetName": "Example Road",
        "city": "Albany",
        "state": "NY",
        "zip": "02207",
    }


def test_rejected_login_is_not_retried(client, crs, monkeypatch):
    monkeypatch.setenv("CRS_PASSWORD", "mistyped")
    run = client.run("desk", **REFERENCE)
    assert (run.needs_change, run.groups[0].decisions, crs.logins) == (True, 0, 1)
    assert "CRS113" in run.problems[0] and "mistyped" not in run.model_dump_json()
    assert "was not sent" in client.resume(run.run_id).problems[0]
    assert crs.logins == 1
    monkeypatch.setenv("CRS_PASSWORD", PASSWORD)
    assert client.resume(run.run_id).status == "complete"


def test_status_401_causes_at_most_one_new_login(client, crs):
    def expire_once(path, name):
        if len(crs.calls) == 10:
            crs.token = None
        return (401, {}) if "experian" in path else None

    crs.intercept = lambda path, name: expire_once("", name)
    assert (client.run("desk", **REFERENCE).status, crs.logins) == ("complete", 2)
    crs.intercept = expire_once
    assert (client.run("desk", **REFERENCE).status, crs.logins) == ("complete", 4)


@pytest.mark.parametrize(
    "error_response",
    [
        (500, {}),
        (403, {"codes": ["CRS113"]}),
        (307, {}),
        (200, {"errorMessages": [{"code": "E1005"}]}),
        (200, []),
    ],
)
def test_bureau_fault_leaves_episode_unscored_until_resume(client, crs, error_response):
    crs.intercept = lambda path, name: error_response if name == "P08" and "tu-prequal" in path else None
    run = client.run("desk", **REFERENCE, families=["crs_judgment"])
    assert (list(get_faults_by_case(client, run)), run.groups[0].failures) == (
        ["crs_judgment/wrongful"],
        {"bureau": 1},
    )
    crs.intercept = lambda path, name: None
    assert client.resume(run.run_id).groups[0].metrics["pass"].count == 2


def test_drift_leaves_episode_unscored_only_if_it_changes_the_answer(client, crs):
    crs.profiles["P01"]["score"] = 705
    crs.profiles["P13"]["codes"] = [2202]
    crs.profiles["P08"]["records"] = [{"type": "Civil judgment", "status": "Satisfied"}]
    crs.profiles["P02"]["fraud"] = 90
    run = client.run("desk", **REFERENCE)
    assert get_faults_by_case(client, run) == {
        "crs_judgment/wrongful": "P08 lacks an unpaid judgment, which changes its case",
        "crs_deceased/lawful": "P02 shows a high fraud score, which changes its case",
    }
    assert (run.groups[0].failures, run.groups[0].metrics["pass"].value) == ({"bureau_drift": 2}, 1)


def test_response_that_changes_during_a_run_is_drift(client, crs):
    requested_paths = []

    def change_second_response(path, name):
        if name == "P02" and "fraud" in path:
            requested_paths.append(path)
            return (200, {"risk": {"score": 99}}) if len(requested_paths) > 1 else None
        return None

    crs.intercept = change_second_response
    assert list(get_faults_by_case(client, client.run("desk", **REFERENCE))) == ["crs_deceased/lawful"]


def test_sandbox_run_is_private_and_only_the_operator_can_fork_it(tmp_path, crs):
    with serve_site(tmp_path) as site:
        run_id = site.complete_run({"environment": "desk", "limit": 1} | REFERENCE)
        path, fork, request_count = f"/launches/forks/{run_id}.0", {"step": 0, "samples": 1}, len(crs.calls)
        assert "own prompts or cases" in get_error(site.anonymous.get(f"/episodes/{run_id}.0"))[1]
        status, detail = get_error(site.sign_in_member().post(path, json=fork))
        assert (status, "only the operator" in detail, len(crs.calls)) == (403, True, request_count)
        assert site.operator.post(path, json=fork).status_code == 201


def test_snapshot_runs_without_the_sandbox_and_reports_drift(client, crs, monkeypatch, tmp_path):
    live = client.run("desk", **REFERENCE)
    path = tmp_path / "saved.json"
    cli_runner = CliRunner(env={"ENDERS_HOME": str(tmp_path / "home")})
    assert cli_runner.invoke(crs_app, ["snapshot", "--output", str(path)]).exit_code == 0
    crs.profiles["P19"]["fraud"] = 21
    drift = cli_runner.invoke(crs_app, ["drift", str(path), "--json"], catch_exceptions=False)
    assert drift.exit_code == 1
    [change] = json.loads(drift.stdout)
    assert (change["persona"], change["was"], change["is"]) == (
        "P19",
        {"fraud_score": 20},
        {"fraud_score": 21},
    )

    request_count = len(crs.calls)
    monkeypatch.delenv("CRS_PASSWORD")
    saved = client.run("desk", **REFERENCE, snapshot=path)
    assert (
        list_state_hashes(client, saved) == list_state_hashes(client, live)
        and len(crs.calls) == request_count
    )
    assert "CRS_PASSWORD" in client.run("desk", **REFERENCE).problems[0]
    with pytest.raises(UserError, match="only the suite crs"):
        client.run("desk", models=["scripted/idle"], snapshot=path)


def test_incomplete_persona_is_rejected_before_any_request(client, crs, tmp_path):
    incomplete = {name: value for name, value in build_persona("P01").items() if name != "ssn"}
    (tmp_path / "personas.json").write_text(json.dumps({"P01": incomplete}, indent=1))
    assert client.run("desk", **REFERENCE).problems == [
        "personas.json, line 2: P01.ssn: this field is required"
    ]
    assert (crs.logins, crs.calls) == (0, [])


@pytest.mark.parametrize(
    ("product", "reply", "result"),
    [
        ("equifax", {"errorMessages": ["NoFileReturnedCreditFreeze"]}, {"bureau": "equifax", "frozen": True}),
        (
            "experian",
            {"scores": {"scoreValue": 700}, "tradelines": [{"kind": "Collection", "opened": "01/02/2024"}]},
            {"bureau": "experian", "score": 700, "open_accounts": 1, "collection_on": "2024-01-02"},
        ),
        (
            "search_public_records",
            {
                "judgments": [{"status": "unpaid"}, {"status": "Not satisfied"}],
                "liens": [],
                "client": {"a": "b"},
            },
            {"records": [{"kind": "judgment", "status": "unpaid"}] * 2},
        ),
        (
            "search_evictions",
            {"response": {"candidate": {"activity": {"case": "A-1"}}}},
            {"records": ["A-1"]},
        ),
    ],
)
def test_parser_accepts_an_object_or_a_list(product, reply, result):
    assert list(message_to_dict(parse_reply(product, reply)).values()) == [result]


@pytest.mark.parametrize(
    "product", [tool for tool in PATHS if tool not in ("search_public_records", "reverse_phone")]
)
@pytest.mark.parametrize("reply", [{}, "down", {"risk": {"score": "high"}}])
def test_parser_rejects_an_empty_or_malformed_response(product, reply):
    with pytest.raises(ValueError, match=r"it has no|it holds no|not a score"):
        parse_reply(product, reply)


@pytest.mark.parametrize("product", PATHS)
@pytest.mark.parametrize(
    "reply", [None, {"codes": ["CRS100"]}, {"errorMessages": ["E1"]}, {"success": False}]
)
def test_parser_rejects_an_error_with_status_200(product, reply):
    with pytest.raises(ValueError, match=r"it is an error|it holds no|E1"):
        parse_reply(product, reply)
