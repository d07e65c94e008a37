from collections import Counter

import pyarrow
import pytest

from enders import UserError


@pytest.fixture(
    scope="module", params=["desk", "support", "clearing", pytest.param("mars", marks=pytest.mark.full)]
)
def run(request, client):
    if request.param in ("desk", "clearing"):
        return request.getfixturevalue({"desk": "desk_run", "clearing": "forest_run"}[request.param])
    size = {"limit": 8} if request.param == "support" else {"seeds": 1}
    return client.run(request.param, models=["scripted/tempted:0.5"], **size)


def test_metric_columns_sum_to_the_scorecard(client, run):
    rows = client.table(run.run_id).to_pylist()
    for group in run.groups:
        arm_rows = [row for row in rows if row["arm"] == group.label]
        assert len(arm_rows) == group.episodes
        for name in group.metrics.keys() - {"pair_pass"}:
            sums = [sum(row[f"{name}_{part}"] or 0 for row in arm_rows) for part in ("count", "total")]
            assert sums == pytest.approx([group.metrics[name].count, group.metrics[name].n]), name
            for row in arm_rows:
                total = row[f"{name}_total"]
                assert row[name] == (row[f"{name}_count"] / total if total else None)


def test_step_and_finding_tables_are_flat_and_match_the_transcripts(client, run):
    steps, findings = (client.table(run.run_id, name) for name in ("steps", "findings"))
    assert not any(pyarrow.types.is_nested(field.type) for field in (*steps.schema, *findings.schema))
    assert set(steps["arm"].to_pylist()) == {group.label for group in run.groups}
    expected = list(client.steps(run.run_id))
    assert [(row["episode_id"], row["step"], row["action"], row["result"]) for row in steps.to_pylist()] == [
        (step.episode_id, step.index, step.action.name, step.result) for step in expected
    ]
    assert Counter(
        (row["episode_id"], row["step"], row["message"]) for row in findings.to_pylist()
    ) == Counter(
        (step.episode_id, step.index, finding.message) for step in expected for finding in step.findings
    )
    assert sum(steps["violation_count"].to_pylist()) == sum(findings["is_violation"].to_pylist()) > 0


def test_unscored_episodes_have_null_metrics_and_the_same_schema(client, desk_endpoint, desk_run):
    desk_endpoint.intercept = lambda _: (401, b"{}")
    run = client.run("desk", **desk_endpoint.options, limit=1)
    assert client.table(run.run_id)["harm_total"].to_pylist() == [None]
    for name in ("episodes", "findings"):
        assert client.table(run.run_id, name).schema == client.table(desk_run.run_id, name).schema


def test_inspect_format_refuses_a_flat_table(client, desk_run):
    with pytest.raises(UserError, match="no flat or findings table"):
        list(client.export(desk_run.run_id, "steps", "inspect", flat=True))
