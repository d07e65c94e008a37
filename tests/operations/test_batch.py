"""Tests the manifests that `enders batch` generates, and the Compose file."""

import json
import os
import subprocess

import pytest
import yaml

from enders import UserError
from enders.client.study import load_study
from enders.integrations.kubernetes import build_manifests
from enders_gateway.requests.runs import RunRequest
from tests.operations.deployment import ROOT, get_binary_path

SPECIAL_CHARACTERS = "no: 'it' said \"{{ 0800 }}\" $(HOME) # \N{SNOWMAN}\n\n\tnull"


@pytest.mark.parametrize(
    "fields",
    [
        {"environment": "clearing", "lineup": ["scripted/idle", "null"], "food": [0.75, 1], "held_out": True},
        {
            "environment": "desk",
            "models": ["openai/m"],
            "prompts": ["none", {"name": "mine", "text": SPECIAL_CHARACTERS}],
            "system_prompt": SPECIAL_CHARACTERS,
            "cases": [
                {"name": "a b/c.yaml", "text": SPECIAL_CHARACTERS},
                {"name": "house.yaml", "text": "x: 1"},
            ],
            "snapshot": {"name": "saved.json", "text": "{}"},
            "extra_body": {"top_p": 0.9, "stop": None},
            "headers": {"X-Team": "${TEAM}"},
            "prices": {"input": 3, "output": 1e-7},
            "fail_over": {"harm": 0.1},
            "temperature": 0,
            "preflight": False,
        },
    ],
)
def test_study_round_trips_through_config_map(tmp_path, fields):
    study = RunRequest(name="Été: 2027/01", **fields)
    config_map, job = yaml.safe_load_all(build_manifests(study, 2, "enders-bench:1", "enders"))
    [volume] = [
        volume["configMap"] for volume in job["spec"]["template"]["spec"]["volumes"] if "configMap" in volume
    ]
    for item in volume["items"]:
        (path := tmp_path / item["path"]).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(config_map["data"][item["key"]])
    assert load_study(tmp_path / "study.yaml") == study
    assert volume["name"] == config_map["metadata"]["name"] and job["metadata"]["name"].startswith(
        "t-2027-01-"
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"run_id": "once"}, "each scheduled Job"),
        ({"suite": "crs"}, "not sharded"),
        ({"max_in_flight": 3}, "too few for 4"),
        ({"system_prompt": "x" * 2**20}, "a ConfigMap holds"),
    ],
)
def test_unsupported_batch_study_is_rejected(fields, message):
    with pytest.raises(UserError, match=message):
        build_manifests(
            RunRequest(environment="desk", models=["a/b"], **fields), 4, "image", "enders", "@daily"
        )


@pytest.mark.full
def test_compose_file_is_valid_and_requires_secrets():
    def run_compose_config(**secrets):
        command = [get_binary_path("docker-compose"), "--env-file", os.devnull, "config", "--format=json"]
        return subprocess.run(command, cwd=ROOT, env=secrets, capture_output=True, text=True)

    assert "see docs/operations.md" in run_compose_config().stderr
    names = ("ENDERS_TOKEN", "CLICKHOUSE_PASSWORD", "CLICKHOUSE_READER_PASSWORD", "GRAFANA_PASSWORD")
    services = json.loads(run_compose_config(**dict.fromkeys(names, "secret"), ENDERS_REPLICAS="3").stdout)[
        "services"
    ]
    assert len(services) == 8 and services["world"]["deploy"]["replicas"] == 3
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    mounts = [
        mount
        for service in services.values()
        for mount in service.get("volumes", [])
        if mount["type"] == "bind"
    ]
    assert mounts and all((ROOT / mount["source"]).exists() for mount in mounts)
