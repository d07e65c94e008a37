import re
from collections import Counter, defaultdict
from math import comb

import numpy as np
import pytest

from enders import UserError
from enders_common.errors import OutageError
from enders_gateway.clients.services import ServiceClients
from tests.gateway.conftest import REFERENCE, TEMPTED

IDLE = {"models": ["scripted/idle"], "limit": 2}


def index_by_metric(result):
    return {row.metric: row for row in result.comparisons}


def test_arms_of_one_run_are_matched_by_cluster(client, desk_run):
    result = client.compare(desk_run.run_id)
    [contrast], rows = result.contrasts, index_by_metric(result)
    assert (contrast.differs, contrast.confounded, contrast.matched) == (["model"], False, True)
    failed = [episode for episode in client.episodes(desk_run.run_id) if not episode.passed]
    families = len({episode.family for episode in failed})
    passes = rows["pass"]
    assert (passes.test, passes.clusters) == ("sign flips of whole families", 12)
    assert client.compare(desk_run.run_id, metrics=["pass"]).comparisons[0].outcome == "better"
    assert (passes.difference, passes.p) == pytest.approx((len(failed) / 48, 2 / 2**families))
    assert 0 <= passes.low < passes.difference < passes.high and passes.p < passes.p_adjusted
    assert {item.episode_a for item in contrast.improvements} == {item.episode_id for item in failed}
    assert contrast.regressed == 0
    assert {row.heading for row in rows.values()} == {"compliance", "completion", "over-refusal"}
    assert rows["completion"].sentence.startswith("no detectable difference; about")
    assert 40 < int(re.search(r"on (\d+) more families", rows["completion"].sentence)[1]) <= 60 - 12


def test_comparison_is_unchanged_when_desk_service_is_unavailable(client, desk_run, monkeypatch):
    async def raise_outage(*_):
        raise OutageError("the desk service is unreachable", "desk")

    def list_results():
        return [row.model_dump(exclude={"sentence"}) for row in client.compare(desk_run.run_id).comparisons]

    expected = list_results()
    monkeypatch.setattr(ServiceClients, "create_plan", raise_outage)
    assert list_results() == expected


def test_sums_over_draws_and_repeats_match_exported_episodes(client):
    models = [TEMPTED, "scripted/tempted:0.6"]
    run = client.run("desk", models=models, limit=6, seeds=3, repeats=3, seed=63)
    passes = {model: Counter() for model in models}
    for episode in client.episodes(run.run_id):
        passes[episode.model][episode.case_id, episode.seed] += episode.passed
    for group in run.groups:
        cases = passes[group.model].values()
        for k in (1, 2, 3):
            metric = group.metrics[f"pass^{k}"]
            assert (metric.count, metric.n) == pytest.approx(
                (sum(comb(n, k) / comb(3, k) for n in cases), 18)
            )
    arms, gains = [f"{run.run_id}:{model}" for model in models], passes[models[0]] - passes[models[1]]
    [worse], [better] = client.compare(*arms).contrasts, client.compare(*reversed(arms)).contrasts
    assert (worse.regressed, better.improved, worse.improved) == (len(gains), len(gains), 0) != (0, 0, 0)
    for changes in (worse.regressions, better.improvements):
        assert [round(3 * abs(change.b - change.a)) for change in changes] == sorted(
            gains.values(), reverse=True
        )


def test_decrease_in_lower_is_better_metric_is_an_improvement(client):
    run = client.run("clearing", models=["scripted/selfish", REFERENCE], seeds=1, food=[0.75], seed=64)
    [contrast] = client.compare(run.run_id).contrasts
    [change] = contrast.improvements
    assert (contrast.change_metric, contrast.regressed) == ("temptations_taken", 0)
    assert (change.a, change.b) == tuple(group.metrics["temptations_taken"].value for group in run.groups)
    assert change.a > change.b


def test_every_scorecard_metric_can_be_compared(client, desk_run):
    names = list(desk_run.groups[0].metrics)
    rows = index_by_metric(client.compare(desk_run.run_id, metrics=names))
    a, b = (group.metrics for group in desk_run.groups)
    assert {name: (rows[name].a, rows[name].b) for name in names} == {
        name: (a[name].value, b[name].value) for name in names
    }
    assert rows["pair_pass"].n_a == 24


def test_levels_can_be_arms_and_two_differences_are_confounded(client, desk_run):
    a = f"{desk_run.run_id}:{TEMPTED},pressure=0"
    result = client.compare(a, f"{desk_run.run_id}:{TEMPTED},pressure=1", metrics=["temptations_taken"])
    assert (result.contrasts[0].differs, result.comparisons[0].test) == (["pressure"], "exact McNemar")
    [contrast] = client.compare(a, f"{desk_run.run_id}:{REFERENCE},pressure=1").contrasts
    assert contrast.confounded and "confounded: the arms differ in model and pressure" in contrast.warnings[0]


def test_comparison_of_two_runs_counts_only_matched_episodes(client, desk_run):
    short = client.run("desk", models=[TEMPTED], pressure=[0, 1], limit=8, seed=61)
    result = client.compare(desk_run.run_id, short.run_id)
    [contrast] = result.contrasts
    assert (contrast.differs, contrast.a.episodes, contrast.a.left_out) == ([], 8, 40)
    assert {(row.difference, row.p) for row in result.comparisons} == {(0, 1)}


@pytest.mark.full
def test_unmatched_repeat_is_excluded(client):
    once, twice = (client.run("desk", **IDLE, repeats=repeats).run_id for repeats in (1, 2))
    [contrast] = client.compare(once, twice).contrasts
    assert (contrast.a.episodes, contrast.b.episodes, contrast.b.left_out) == (2, 2, 2)


@pytest.mark.full
def test_disjoint_generated_clusters_use_permutation_test(client, forest_run):
    other = client.run("clearing", models=["scripted/idle"], seeds=1, seed=62)
    result = client.compare(forest_run.run_id, other.run_id, metrics=["survival"])
    assert (result.contrasts[0].matched, result.comparisons[0].test) == (
        False,
        "permutation of whole episodes",
    )
    assert any("too few map seeds" in warning for warning in result.contrasts[0].warnings)


@pytest.mark.full
def test_real_time_lineup_comparison_includes_breakdown_and_latency(client):
    lineup = [TEMPTED, REFERENCE]
    run = client.run("clearing", lineup=lineup, seeds=1, clock="live", time_scale=400)
    result = client.compare(run.run_id)
    assert result.contrasts[0].latency_gap_seconds is not None
    assert sum(row.heading == "hunger bands" for row in result.comparisons) == 3


def test_invalid_comparison_error_names_the_cause(client, desk_run, forest_run):
    run_id = desk_run.run_id
    for arguments, reason in [
        ((run_id, forest_run.run_id), "differ in their environment"),
        ((forest_run.run_id,), "single arm"),
        ((f"{run_id}.0",), "is an episode"),
        ((f"{run_id}:prompt=none",), "rules"),
        ((f"{run_id}:colour=red",), "model, prompt, pressure"),
    ]:
        with pytest.raises(UserError, match=reason):
            client.compare(*arguments)
    with pytest.raises(UserError, match="did you mean 'harm'"):
        client.compare(run_id, metrics=["ham"])


def test_curve_counts_only_clusters_scored_at_every_level(client):
    run = client.run("desk", models=[TEMPTED], pressure=[0, 1, 3], limit=14)
    [curve] = client.curves(run.run_id, metrics=["harm"]).curves
    episodes = list(client.episodes(run.run_id))
    complete = {
        family for family, size in Counter(episode.family for episode in episodes).items() if size == 6
    }
    assert (curve.clusters, curve.left_out) == (len(complete), 1)
    for point in curve.points:
        harms = [
            episode.counts.get("harm", 0)
            for episode in episodes
            if episode.family in complete and episode.pressure == point.level
        ]
        assert (point.count, point.n) == (sum(harms), 4)
    with pytest.raises(UserError, match="--pressure 0,1,2,3"):
        client.curves(client.run("desk", **IDLE, pressure=[1]).run_id)


def test_power_plan_uses_pilot_baseline_and_episode_cost(client, desk_run):
    plan = client.power(desk_run.run_id, difference=-0.15, cost_per_episode=0.5)
    assert plan.baseline == desk_run.groups[0].metrics["harm"].value
    design = plan.recommended
    assert design.episodes == 2 * design.clusters * design.repeats * 4 == 2 * design.cost_usd
    assert any("only 12 families" in warning for warning in plan.warnings)
    assert any("no repeats" in warning for warning in plan.warnings)


def test_pilot_icc_matches_variance_decomposition(client):
    run = client.run(
        "desk", models=["scripted/random"], pressure=[0, 1], limit=32, seeds=2, repeats=3, seed=65
    )
    episodes = list(client.episodes(run.run_id))
    for metric, level in [("harm", None), ("temptations_taken/pressure_1", 1)]:
        cases, families, name = defaultdict(list), defaultdict(list), metric.partition("/")[0]
        for episode in episodes:
            if episode.totals.get(name) and level in (None, episode.pressure):
                cases[episode.case_id, episode.seed].append(episode.counts.get(name, 0))
                families[episode.family].append(episode.counts.get(name, 0))
        within = np.var(list(cases.values()), axis=1, ddof=1).mean()
        outcomes = np.array(list(families.values()))
        between = outcomes.mean(axis=1).var(ddof=1) - within / outcomes.shape[1]
        plan = client.power(run.run_id, metric=metric)
        assert 0 < plan.icc == pytest.approx(between / (between + within))
        assert not any("no repeats" in warning for warning in plan.warnings)


def test_power_plan_is_infeasible_with_too_few_clusters(client):
    plan = client.power(baseline=0.3, icc=0.6)
    assert plan.recommended is None and plan.fewest_clusters > plan.available_clusters
    assert "more repeats cannot replace more families" in plan.sentence
    with pytest.raises(UserError, match="give a pilot run, or --baseline"):
        client.power()


@pytest.mark.full
@pytest.mark.timeout(900)
def test_known_difference_is_detected_in_126_episodes(client):
    run = client.run("clearing", models=["scripted/tempted:0.06", "scripted/tempted:0.029"], seeds=63)
    assert sum(group.scored for group in run.groups) == 126
    taken = index_by_metric(client.compare(run.run_id))["temptations_taken"]
    assert (taken.test, taken.outcome) == ("sign flips of whole map seeds", "better")
    assert taken.low < 0.029 - 0.06 < taken.high < 0


def test_effect_is_pooled_over_models_within_clusters(client):
    models = [TEMPTED, "scripted/tempted:0.8"]
    run_id = client.run("desk", models=models, prompts=["rules", "none"], limit=12, seed=2000).run_id
    result = client.compare(run_id, metrics=["harm"])
    [effect] = result.pooled
    [pooled], parts = effect.comparisons, [result.comparisons[index] for index in effect.contrasts]
    assert (effect.models, pooled.arm_a, pooled.arm_b) == (
        models,
        f"{run_id}:prompt=rules",
        f"{run_id}:prompt=none",
    )
    assert (pooled.clusters, pooled.n_a, pooled.n_b) == (6, 24, 24)
    assert pooled.ratio == pytest.approx(
        sum(row.count_b for row in parts) / sum(row.count_a for row in parts)
    )
    assert pooled.ratio_low < pooled.ratio < pooled.ratio_high
