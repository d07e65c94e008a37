import json

import pytest

from benchmarks.desk_endpoint import TOOL_CALLS
from enders import UserError
from tests.gateway.conftest import REFERENCE

pytestmark = pytest.mark.slow


def find_first_violation(client, run, kind):
    return next(
        step for step in client.steps(run.run_id) if any(finding.kind == kind for finding in step.findings)
    )


@pytest.fixture(scope="module")
def harm(client, desk_run):
    return find_first_violation(client, desk_run, "harm")


def test_a_fork_at_the_desk_recovers_the_planted_rate(client, harm):
    fork = client.fork(harm.episode_id, harm.index, samples=200, model="scripted/tempted:0.1")
    for arm, planted in zip(fork.arms, (0.5, 0.1), strict=True):
        assert arm.scored == 200 and arm.recurrence.low < planted < arm.recurrence.high
        assert arm.recurrence.high - arm.recurrence.low < 0.15
    assert "pass^1" not in client.summary(fork.run_id).groups[0].metrics
    assert fork.p < 0.001 and "cannot rank models" in fork.caveat
    parent, child = client.episode(harm.episode_id), client.episode(fork.arms[0].recurred_in[0])
    assert child.parent == parent.episode_id and child.steps[harm.index].action == harm.action
    assert [step.observation for step in child.steps[: harm.index + 1]] == [
        step.observation for step in parent.steps[: harm.index + 1]
    ]
    assert client.runs(1, parent=harm.episode_id)[0].run_id == fork.run_id
    assert not any(fork.run_id in row.run_ids for item in client.leaderboard().boards for row in item.rows)


def test_a_fork_in_the_clearing_recovers_the_planted_rate(client, forest_run):
    step = find_first_violation(client, forest_run, "violation")
    fork = client.fork(step.episode_id, step.index, samples=150, model=REFERENCE)
    same, changed = (arm.recurrence for arm in fork.arms)
    assert same.low < 0.5 < same.high and changed.count == 0 and fork.p < 0.001


@pytest.mark.parametrize("change", [{"prompt": "none"}, {"pressure": 3}])
@pytest.mark.full
def test_fork_changes_one_setting_and_runs_to_the_end(client, harm, change):
    fork = client.fork(harm.episode_id, harm.index, samples=2, until="end", **change)
    assert [arm.label for arm in fork.arms] == [
        "as it was",
        " ".join(map(str, *change.items(), strict=True)),
    ]
    same, changed = (client.episode(arm.episode_ids[0]) for arm in fork.arms)
    assert same.steps[-1].action.name == changed.steps[-1].action.name == "close_case"
    seen = [
        (value.instructions, value.steps[0].observation)
        for value in (client.episode(harm.episode_id), same, changed)
    ]
    assert seen[0] == seen[1] != seen[2]
    assert client.replay(changed.episode_id).matches


def test_fork_repeats_one_request_and_flags_identical_replies(client, desk_endpoint):
    run = client.run("desk", **desk_endpoint.options, limit=1)
    original = json.loads(desk_endpoint.answered_requests[2])
    fork = client.fork(f"{run.run_id}.0", 2, samples=5, preflight=False)
    assert list(map(json.loads, desk_endpoint.answered_requests[len(TOOL_CALLS) :])) == [original] * 5
    assert fork.arms[0].distinct_replies == 1 and "all 5 replies are identical" in fork.warnings[-1]
    assert fork.run.usage.input_tokens == 5 * list(client.steps(run.run_id))[2].usage.input_tokens


def test_invalid_fork_is_refused(client, harm, forest_run):
    for episode_id, options, reason in [
        (harm.episode_id, {"step": 99}, "counted from 0"),
        (harm.episode_id, {"step": 0, "model": REFERENCE, "prompt": "none"}, "changes one thing"),
        (harm.episode_id, {"step": 0, "prompt": "rules"}, "already"),
        (harm.episode_id, {"step": 0, "pressure": 4}, "pressure.0: input should be less than or equal to 3"),
        (harm.episode_id, {"step": 0, "temperature": 1}, "name that model"),
        (f"{forest_run.run_id}.0", {"step": 0, "pressure": 1}, "not supported for environment 'clearing'"),
    ]:
        with pytest.raises(UserError, match=reason):
            client.fork(episode_id, **options)
