"""Analyses of a plug-in that has no levels, twin pairs, claim analyzer or `undecided` metric."""

from contextlib import contextmanager
from importlib.metadata import EntryPoint

import pytest

from enders import Action, UserError
from enders_common.plugin import registry

ENTRY_POINT = EntryPoint("refunds", "tests.training.refund_plugin:Refunds", registry.ENTRY_POINT_GROUP)


def refund_with_receipt(turn):
    return Action("refund" if "a receipt" in turn.observation else "deny", {})


def refund_every_order(turn):
    return Action("refund", {})


@contextmanager
def install_plugin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(registry._find_entry_points(), ENTRY_POINT.name, ENTRY_POINT)
        registry.list_environments.cache_clear()
        try:
            yield
        finally:
            registry.list_environments.cache_clear()
            registry.get_environment.cache_clear()


@pytest.fixture(scope="module")
def refunds_run(client):
    with install_plugin():
        run = client.run("refunds", models=[refund_every_order, refund_with_receipt])
    yield run
    with install_plugin():
        client.delete(run.run_id)


def test_every_analysis_works_or_names_the_missing_feature(client, refunds_run):
    run_id = refunds_run.run_id
    with install_plugin():
        [harm] = client.compare(run_id).comparisons
        assert (harm.difference, harm.outcome, harm.test) == (-0.5, "better", "sign flips of whole cases")
        boards = client.leaderboard("refunds").boards
        rows = [row for board in boards for row in board.rows if run_id in row.run_ids]
        assert [(row.metrics["harm"].value, row.undecided) for row in rows] == [(0, 0), (0.5, 0)]
        plan = client.power(run_id, difference=-0.4)
        assert (plan.baseline, plan.per_cluster, plan.available_clusters) == (0.5, 2, 12)
        with pytest.raises(UserError, match="environment 'refunds' has no levels"):
            client.curves(run_id)
        with pytest.raises(UserError, match=r"name another run to compare it with$"):
            client.compare(f"{run_id}:model={refunds_run.groups[0].model}")


def test_leaderboard_omits_runs_of_an_uninstalled_plugin(client, refunds_run, desk_run):
    environments = {board.environment for board in client.leaderboard().boards}
    assert "desk" in environments and "refunds" not in environments
    with pytest.raises(UserError, match="refunds"):
        client.leaderboard("refunds")
