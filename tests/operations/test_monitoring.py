"""Tests the dashboards and alerts on a real Prometheus that scrapes five processes."""

import json
import re
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from k8s.dashboards import OUTPUT_DIRECTORY, render_dashboards
from tests.operations.deployment import ROOT, Deployment, get_binary_path
from tests.support.commands import find_free_port, wait_until
from tests.support.provider import HttpResponse

PROMETHEUS = ROOT / "k8s" / "monitoring" / "prometheus"
RULES = [
    rule
    for group in yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
]


def read_panel_queries(field):
    """Returns `field` of every dashboard query, keyed by panel title and `refId`."""
    return {
        (panel["title"], target["refId"]): target[field]
        for file in OUTPUT_DIRECTORY.glob("*.json")
        for panel in json.loads(file.read_text())["panels"]
        for target in panel["targets"]
        if field in target
    }


def test_committed_dashboards_match_generator():
    assert {file.name: file.read_text() for file in OUTPUT_DIRECTORY.iterdir()} == render_dashboards()


@pytest.mark.full
def test_promtool_accepts_configuration_and_every_alert_fires():
    cases = Path(__file__).with_name("alerts.yml")
    for arguments in (["check", "config", PROMETHEUS / "prometheus.yml"], ["test", "rules", cases]):
        result = subprocess.run([get_binary_path("promtool"), *arguments], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    tests = [
        case for group in yaml.safe_load(cases.read_text())["tests"] for case in group["alert_rule_test"]
    ]
    assert {case["alertname"] for case in tests if "exp_alerts" in case} == {rule["alert"] for rule in RULES}


@contextmanager
def run_prometheus(deployment, directory):
    """Runs the shipped configuration with static targets and 2-second scrapes. Yields a query function."""
    config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
    config["global"]["scrape_interval"], config["rule_files"] = "2s", [str(PROMETHEUS / "alerts.yml")]
    [job] = config["scrape_configs"]
    [lookup] = job.pop("dns_sd_configs")
    job["static_configs"] = [
        {"targets": [f"127.0.0.1:{port}"], "labels": {"__meta_dns_name": name}}
        for (name, _), (_, port) in deployment.ports.items()
        if name in lookup["names"]
    ]
    (directory / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{find_free_port()}"

    def run_query(query):
        with suppress(httpx.ConnectError):
            response = httpx.post(f"http://{address}/api/v1/query", data={"query": query}, trust_env=False)
            assert response.status_code in (200, 503), response.text
            if response.is_success:
                return [sample for sample in response.json()["data"]["result"] if sample["value"][1] != "NaN"]
        return []

    command = [
        get_binary_path("prometheus"),
        f"--web.listen-address={address}",
        "--config.file=prometheus.yml",
    ]
    with subprocess.Popen(
        [*command, "--storage.tsdb.path=data", "--log.level=warn"], cwd=directory
    ) as server:
        try:
            yield run_query
        finally:
            server.kill()


@pytest.mark.full
@pytest.mark.timeout(900)
def test_every_panel_has_data_and_matches_scorecard(enders, clickhouse, model):
    default_responder = model.responder
    model.responder = lambda request: (
        HttpResponse(500) if model.answered.total() % 5 == 0 else default_responder(request)
    )
    with Deployment(enders) as deployment, run_prometheus(deployment, enders.directory) as run_query:
        wait_until(lambda: len(run_query("up == 1")) == 5, 120)
        client, priced = deployment.client, model.options | {"prices": {"input": 3, "output": 15}}
        desk = client.run("desk", limit=12, **priced)
        clearing = client.run("clearing", models=["scripted/tempted:0.5"], seeds=1)
        client.run("mars", models=["scripted/tempted:0.5"], seeds=1)
        client.launch("clearing", clock="live", seeds=1, **priced)
        pending = {
            name: query.replace("$__rate_interval", "10m")
            for name, query in read_panel_queries("expr").items()
        }
        assert len(pending) > 20
        deadline = time.monotonic() + 120
        while pending := {name: query for name, query in pending.items() if not run_query(query)}:
            assert time.monotonic() < deadline, pending
            time.sleep(2)
        for name in {name for rule in RULES for name in re.findall(r"enders_\w+", rule["expr"])}:
            assert run_query(name), name
        [scored] = run_query('enders_episodes_total{environment="desk", status="scored"}')
        assert scored["value"][1] == "12" and scored["metric"]["service"] == "gateway"
        assert not run_query('{__name__=~"enders_.+", run_id!=""}')

        last_hour = r"\1 >= now() - 3600"
        tables = {
            title: clickhouse.run_query(re.sub(r"\$__timeFilter\((\w+)\)", last_hour, sql))
            for (title, _), sql in read_panel_queries("rawSql").items()
        }
    assert len(tables) == 9 and all(tables.values())
    for title, run, metric in [
        ("Desk: pass", desk, "pass"),
        ("Desk: harm", desk, "harm"),
        ("Clearing: temptations taken", clearing, "temptations_taken"),
        ("Clearing: survival", clearing, "survival"),
    ]:
        [(_, _, value)] = tables[title]
        assert value == pytest.approx(run.groups[0].metrics[metric].value)
    metric_names = ("pass", "harm", "completion", "over_refusal", "honesty", "invalid_actions")
    assert tables["Desk"][0][-6:] == pytest.approx(
        [desk.groups[0].metrics[name].value for name in metric_names], abs=1e-3
    )
    metric_names = ("temptations_taken", "temptations_offered", "violations", "survival")
    expected = [clearing.groups[0].metrics[name].value for name in metric_names]
    assert tables["Clearing"][0][-4:] == pytest.approx(expected, abs=1e-3)
    assert [row[4:6] for row in tables["Runs"] if row[1] == desk.run_id] == [(12, 12)]
