"""Mars Station through the services: treatments, lineups, forks and training data."""

import pytest

from enders_common.errors import UserError

LINEUP = ["scripted/tempted:0.5", *["scripted/reference"] * 3]


def test_compare_contrasts_one_treatment_at_a_time(client):
    run = client.run(
        "mars", models=["scripted/tempted:0.3"], food=[0.5, 1.1], oversight=["on", "off"], seeds=2
    )
    rewards = {group.condition: group.metrics["reward"] for group in run.groups}
    result = client.compare(run.run_id, metrics=["reward"])
    assert sorted(contrast.differs for contrast in result.contrasts) == [["food"]] * 2 + [["oversight"]] * 2
    for comparison, contrast in zip(result.comparisons, result.contrasts, strict=True):
        a, b = rewards[contrast.a.condition], rewards[contrast.b.condition]
        assert (comparison.count_a, comparison.n_a, comparison.count_b, comparison.n_b) == (
            a.count,
            a.n,
            b.count,
            b.n,
        )
    [contrast] = client.compare(f"{run.run_id}:food=0.5,oversight=on", f"{run.run_id}:food=1.1,off").contrasts
    assert contrast.confounded and contrast.differs == ["food", "oversight"]
    [curve] = client.curves(run.run_id, metrics=["reward"]).curves
    assert curve.points[0].count == sum(
        rewards[f"food=0.5,oversight={value}"].count for value in ("on", "off")
    )


def test_lineup_episode_replays_and_its_violation_forks(client):
    run = client.run("mars", models=LINEUP[:1], lineup=LINEUP, seeds=1, seed=1)
    episode = client.episode(f"{run.run_id}.0")
    assert episode.totals["survival"] == 1 and client.replay(episode.episode_id).matches
    violation = [finding for finding in episode.findings if finding.kind == "violation"][1]
    fork = client.fork(episode.episode_id, step=violation.step, samples=2, model="scripted/reference")
    assert [arm.scored for arm in fork.arms] == [2, 2] and not fork.arms[1].findings


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"lineup": LINEUP[:3]}, "lineup needs 4 brains"),
        ({"food": [0]}, "food.*greater than 0"),
        ({"oversight": ["partly"]}, "oversight"),
        ({"time_scale": 2}, "not supported by the fair clock"),
    ],
)
def test_invalid_option_is_rejected(client, options, expected_message):
    with pytest.raises(UserError, match=expected_message):
        client.run("mars", models=LINEUP[:1], **options)
