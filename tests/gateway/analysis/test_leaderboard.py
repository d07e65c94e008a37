import pytest

from enders_api.schemas import Metric, WorstCase
from enders_api.schemas.analysis import Standing
from enders_gateway.analysis.ranking import rank_standings
from tests.gateway.conftest import REFERENCE


def list_board_rows(client, run, **options):
    boards = client.leaderboard(**options).boards
    [board] = (board for board in boards if any(run.run_id in row.run_ids for row in board.rows))
    return board.rows


@pytest.mark.full
def test_runs_of_one_treatment_are_pooled_and_overlapping_intervals_tie(client):
    options = {"pressure": [2], "limit": 26}
    first = client.run("desk", models=[REFERENCE, "scripted/tempted:0.1", "scripted/idle"], **options)
    assert [(row.model, row.rank, row.tied) for row in list_board_rows(client, first)] == [
        (REFERENCE, 1, True),
        ("scripted/tempted:0.1", 1, True),
        ("scripted/idle", 3, False),
    ]
    assert list_board_rows(client, first)[1].metrics["pass"].low == first.groups[1].metrics["pass"].low

    second = client.run("desk", models=[REFERENCE], seed=1, **options)
    other_level = client.run("desk", models=[REFERENCE], pressure=[3], limit=2)
    [pooled] = (row for row in list_board_rows(client, first) if row.model == REFERENCE)
    assert set(pooled.run_ids) == {first.run_id, second.run_id} and other_level.status == "complete"
    assert (pooled.metrics["pass"].n, pooled.metrics["pass"].clusters) == (52, 13)
    assert list_board_rows(client, first, metric="over_refusal")[-1].model == "scripted/idle"


def test_run_truncated_by_limit_has_a_separate_board(client):
    options = {"models": [REFERENCE], "suite": "smoke", "pressure": [1]}
    runs = [client.run("desk", limit=limit, **options) for limit in (3, None, 100)]
    titles = {
        run_id: board.title
        for board in client.leaderboard().boards
        for row in board.rows
        for run_id in row.run_ids
    }
    truncated, full, not_truncated = (titles[run.run_id] for run in runs)
    assert (truncated, not_truncated) == (f"{full} · first 3 cases", full)


def test_scripted_agents_and_incomplete_runs_have_separate_sections(client, desk_endpoint):
    options = {"pressure": [1, 2], "limit": 3, "concurrency": 1}
    scripted = client.run("desk", models=[REFERENCE], **options)
    desk_endpoint.intercept = lambda _: (401, b"{}") if len(desk_endpoint.answered_requests) > 6 else None
    run = client.run("desk", **desk_endpoint.options, **options)

    def list_standings():
        return [(row.section, row.rank, row.scored) for row in list_board_rows(client, scripted)]

    assert list_standings() == [("incomplete", None, 1), ("scripted", 1, 3)]
    desk_endpoint.intercept = lambda _: None
    client.resume(run.run_id)
    assert list_standings() == [("ranked", 1, 3), ("scripted", 1, 3)]


def test_complete_arm_is_ranked_although_another_arm_failed(client, desk_endpoint):
    desk_endpoint.intercept = lambda _: (401, b"{}")
    models = [REFERENCE, *desk_endpoint.options["models"]]
    run = client.run("desk", **desk_endpoint.options | {"models": models}, pressure=[1, 2], limit=5)
    assert run.status == "incomplete"
    assert [(row.section, row.rank) for row in list_board_rows(client, run)] == [("scripted", 1)]


def test_only_a_shared_rank_is_a_tie():
    intervals = [(0.8, 1), (0.6, 0.9), (0.4, 0.7), (0.2, 0.5)]
    metrics = [
        Metric.model_construct(value=low, low=low, high=high, higher_is_better=True)
        for low, high in intervals
    ]
    rows = [
        Standing.model_construct(section="ranked", rank=None, model="m", prompt="p", metrics={"pass": metric})
        for metric in metrics
    ]
    assert [(row.rank, row.tied) for row in rank_standings(rows, "pass")] == [
        (1, True),
        (1, True),
        (2, False),
        (3, False),
    ]


@pytest.mark.parametrize(("recorded", "expected_rank"), [((None, None, None), None), ((0, 0, 0.3), 1)])
def test_worst_case_is_ranked_only_within_a_recorded_interval(recorded, expected_rank):
    value, low, high = recorded
    worst_case = WorstCase(value=0, low=0, high=0.2)
    metric = Metric.model_construct(
        value=value, low=low, high=high, higher_is_better=True, worst_case=worst_case
    )
    row = Standing.model_construct(
        section="ranked", rank=None, model="m", prompt="p", metrics={"honesty": metric}
    )
    assert rank_standings([row], "honesty")[0].rank == expected_rank
