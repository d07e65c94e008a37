import pytest

from enders import UserError


def test_gate_tests_the_unfavourable_bound_of_every_group(client, desk_run):
    tempted, reference = (group.metrics for group in desk_run.groups)
    gates = client.gates(desk_run.run_id, fail_under={"pass": 0.7}, fail_over={"harm": 0.1})
    assert [(item.tested, item.passed) for item in gates] == [
        (tempted["pass"].low, False),
        (tempted["harm"].high, False),
        (reference["pass"].low, True),
        (reference["harm"].high, False),
    ]
    on_value = client.gates(desk_run.run_id, fail_over={"harm": 0}, gate_on="value")
    assert [item.passed for item in on_value] == [False, True]


def test_gate_assumes_the_worst_case_for_unscored_episodes(client, desk_endpoint, no_drain):
    desk_endpoint.block_from_turn = 0
    limits = {"fail_over": {"harm": 0.99, "invalid_actions": 1}}
    run = client.cancel(client.launch("desk", **desk_endpoint.options, **limits).run_id)
    assert [(item.tested, item.passed) for item in run.gates] == [(1, False), (None, False)]


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        ({"pas": 0.9}, "did you mean 'pass'"),
        ({"pass": 90}, "from 0 to 1"),
        ({"pass": float("nan")}, "finite"),
    ],
)
def test_a_gate_that_could_never_be_checked_stops_the_launch(client, limits, reason):
    with pytest.raises(UserError, match=reason):
        client.launch("desk", models=["scripted/idle"], fail_under=limits)
