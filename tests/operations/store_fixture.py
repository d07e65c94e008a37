"""Writes the fixture of one store format: a data directory, its backup, and the results that both hold.

Run `make store-fixture` in a checkout of the version that defines the format.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from hashlib import sha256
from pathlib import Path

from enders import Client
from enders.runtime.backups import create_backup
from enders_common.settings import Settings
from enders_gateway.storage.schema import MIGRATIONS
from tests.support.desk_endpoint import DeskEndpoint

FIXTURE_DIRECTORY = Path(__file__).with_name("stores")
FILTERED = 400, json.dumps({"error": {"code": "content_filter", "message": "flagged"}}).encode()
PRICES = {"input": 1, "output": 4}
# The name of a run that is deleted before the fixture is written.
DELETED_TEXT = b"name-of-a-deleted-run"


def filter_late_reply(body):
    """Fails the fourth call of two of the `smoke` suite's episodes."""
    return FILTERED if b"has not applied" in body and body.count(b'"tool_call_id"') == 3 else None


def read_results(client):
    """Returns the results that every later version must read unchanged. Intervals are excluded."""
    brains = {
        brain.name: brain.model_dump(include={"registered", "settings"}) for brain in client.brains.list()
    }
    registered = {name: brain for name, brain in brains.items() if brain["registered"]}
    return {"brains": registered, "runs": {run.run_id: _read_run(client, run) for run in client.runs()}}


def _read_run(client, run):
    steps = list(client.steps(run.run_id))
    metrics = {"metrics": {"__all__": {"value", "count", "n"}}}
    group_fields = dict.fromkeys(("model", "episodes", "scored", "failures", "decisions"), True) | metrics
    episode_fields = {"episode_id", "status", "passed", "state_hash", "counts", "totals"}
    return run.model_dump(include={"status", "parent", "usage", "rules_version", "verifier_version"}) | {
        "groups": [group.model_dump(include=group_fields) for group in run.groups],
        "episodes": [episode.model_dump(include=episode_fields) for episode in client.episodes(run.run_id)],
        "actions": sha256(" ".join(step.action.name for step in steps).encode()).hexdigest(),
        "findings": " ".join(finding.rule for step in steps for finding in step.findings),
    }


def _create_runs(client, endpoint, cases_directory):
    client.run("desk", run_id="desk", models=["scripted/tempted:0.5"], suite="smoke", limit=4)
    lineup = ["scripted/selfish", "scripted/idle"]
    client.run("clearing", run_id="clearing", lineup=lineup, models=lineup[:1], seeds=1)
    client.fork("desk.0", 1, run_id="fork", samples=2, model="scripted/reference")
    create_family = [sys.executable, "-m", "enders", "cases", "new", "mine", "--cases", cases_directory]
    subprocess.run(create_family, check=True)
    client.run("desk", run_id="own", models=["scripted/tempted:0.5"], cases=cases_directory, limit=2)

    client.brains.add("mine", "openai-compatible/instant", base_url=endpoint.url, prices=PRICES)
    options = {"models": ["mine"], "suite": "smoke", "preflight": False}
    endpoint.intercept = filter_late_reply
    client.run("desk", run_id="incomplete", **options)
    client.run("desk", run_id="resumed", **options)
    endpoint.intercept = lambda body: None
    client.resume("resumed")
    client.run("desk", run_id="deleted", models=["scripted/idle"], limit=1, name=DELETED_TEXT.decode())
    client.delete("deleted")


def _anonymize_member(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    name = FIXTURE_DIRECTORY / f"format-{len(MIGRATIONS)}"
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory, "home")
        with Client(home=home) as client, DeskEndpoint() as endpoint:
            _create_runs(client, endpoint, Path(directory, "cases"))
            name.with_suffix(".json").write_text(json.dumps(read_results(client), sort_keys=True) + "\n")
            with name.with_suffix(".backup").open("wb") as file:
                create_backup(Settings(home=home), file)
        with tarfile.open(name.with_suffix(".tar.xz"), "w:xz") as archive:
            archive.add(home / "clickhouse", "clickhouse", filter=_anonymize_member)
