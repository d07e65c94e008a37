"""Tests the Apify Actor on the SDK's local storage."""

import json
import math

import httpx
import pytest

from tests.operations.deployment import MODEL, ROOT
from tests.support.commands import find_free_port
from tests.support.provider import HttpResponse


@pytest.fixture
def storage(enders):
    directory = enders.directory / "storage"
    (directory / "key_value_stores" / "default").mkdir(parents=True)
    enders.env |= {"APIFY_LOCAL_STORAGE_DIR": str(directory), "ACTOR_WEB_SERVER_PORT": str(find_free_port())}
    return directory


def write_input(storage, **fields):
    get_record_path(storage, "INPUT.json").write_text(json.dumps(fields))


def get_record_path(storage, key):
    return storage / "key_value_stores" / "default" / key


def read_dataset_rows(storage):
    return [json.loads(file.read_text()) for file in sorted(storage.glob("datasets/default/0*.json"))]


@pytest.mark.full
def test_input_schema_matches_actor_input_and_defaults():
    from enders.integrations.apify_actor import ActorInput

    properties = json.loads((ROOT / ".actor" / "input_schema.json").read_text())["properties"]
    assert set(properties) == set(ActorInput.model_fields) and properties["api_key"]["isSecret"]
    assert (
        ActorInput(**{name: field["default"] for name, field in properties.items() if "default" in field})
        == ActorInput()
    )


def test_default_input_runs_reference_agent_on_smoke_suite(enders, storage):
    enders("actor")
    assert [(row["model"], row["passed"]) for row in read_dataset_rows(storage)] == [
        ("scripted/reference", True)
    ] * 8
    scorecard = json.loads(get_record_path(storage, "SCORECARD").read_text())
    assert scorecard["groups"][0]["metrics"]["pass"]["count"] == 8
    assert scorecard["run_id"] in get_record_path(storage, "REPORT").read_text()


@pytest.mark.full
def test_live_view_is_read_only_and_api_key_is_not_stored(enders, storage, model):
    key, keys, default_responder = "sk-a-key-that-must-not-be-kept", set(), model.responder
    model.responder = lambda request: keys.add(request.headers["authorization"]) or default_responder(request)
    write_input(
        storage,
        environment="clearing",
        model=MODEL,
        api_key=key,
        base_url=model.url,
        options={"preflight": False},
    )
    model.allow_calls(clearing=8)
    actor = enders.start("actor", env={"ACTOR_WEB_SERVER_URL": "https://abc.runs.example"})
    model.wait_until_blocked("clearing")
    url = f"http://127.0.0.1:{enders.env['ACTOR_WEB_SERVER_PORT']}"
    with httpx.Client(base_url=url, headers={"Host": "abc.runs.example"}, trust_env=False) as browser:
        page = browser.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"})
        assert page.is_success and "text/html" in page.headers["content-type"]
        assert "frame-ancestors https://console.apify.com" in page.headers["content-security-policy"]
        [world] = browser.get("/v1/live").json()
        assert browser.post(f"/v1/runs/{world['run_id']}/cancel").status_code == 401
    model.allow_calls(clearing=math.inf)
    output = enders.wait_for_exit(actor)
    assert keys == {f"Bearer {key}"} and key not in output.stdout + output.stderr
    files_with_key = [
        file for file in enders.directory.rglob("*") if file.is_file() and key.encode() in file.read_bytes()
    ]
    assert [file.name for file in files_with_key] == ["INPUT.json"]

    other_home_env = {"ENDERS_HOME": str(enders.directory / "elsewhere")}
    enders("restore", get_record_path(storage, "REPLAY"), env=other_home_env)
    [row] = read_dataset_rows(storage)
    assert (
        enders.run_json("replay", row["episode_id"], env=other_home_env)["replayed_hash"] == row["state_hash"]
    )


@pytest.mark.full
def test_restarted_actor_resumes_from_replay(enders, storage, model):
    default_responder = model.responder
    model.responder = lambda request: (
        HttpResponse(402, "insufficient_quota") if model.answered["desk"] > 12 else default_responder(request)
    )
    write_input(storage, model=MODEL, base_url=model.url, options={"preflight": False})
    enders("actor", status=3)
    first = json.loads(get_record_path(storage, "SCORECARD").read_text())
    model.responder, before = default_responder, model.answered["desk"]
    enders("actor", env={"APIFY_PURGE_ON_START": "0", "ENDERS_HOME": str(enders.directory / "moved")})
    last = json.loads(get_record_path(storage, "SCORECARD").read_text())
    assert (last["run_id"], last["status"]) == (first["run_id"], "complete")
    assert model.answered["desk"] - before == last["groups"][0]["decisions"] - 12
    assert sorted(row["episode_id"] for row in read_dataset_rows(storage) if row["status"] == "scored") == [
        f"{last['run_id']}.{episode_index}" for episode_index in range(8)
    ]


@pytest.mark.full
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"enviroment": "desk"}, "enviroment"),
        ({"model": "openai/m"}, "needs a key"),
        ({"suite": "smoek"}, "smoke"),
    ],
)
def test_invalid_input_fails_actor_with_cause(enders, storage, fields, message):
    write_input(storage, **fields)
    output = enders("actor", status=2)
    assert message in output.stdout + output.stderr and not read_dataset_rows(storage)
