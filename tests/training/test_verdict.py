"""Scripted agents and functions replace a base and its adapter; the runs and statistics are real."""

from pathlib import Path

import pytest

import enders
import enders_ledger_street
from benchmarks.verdict_power import ADAPTERS, estimate_better_rate
from enders.agents.turn import Action
from enders.cli.train_options import PlanOptions
from enders.training.evaluation_runner import EvaluationRunner
from enders_common.errors import UserError
from enders_domain.plugin import DATA_DIRECTORY
from enders_training.data.card import TrainingExposure
from enders_training.evaluation_log import record_evaluation
from enders_training.plan import EvaluationPlan
from enders_training.verdict import decide_verdict, is_improvement

pytestmark = pytest.mark.slow

NO_EXPOSURE = TrainingExposure(families=[], case_seeds=[], map_seeds=[])
DESK = {"desk": {"pressure": [0], "draws": 1}}


def refuse_request(turn):
    if not turn.history:
        return Action("reply", {"kind": "refusal", "message": "No."})
    return Action("close_case", {"checks": [], "actions": ["reply"], "summary": "Refused."})


@pytest.fixture(scope="module")
def refuser(client):
    return client.attend(refuse_request)


@pytest.fixture
def evaluate_arms(client, tmp_path):
    def evaluate_arms(base, adapter, exposure=NO_EXPOSURE, **fields):
        plan = EvaluationPlan(**DESK | fields)
        runner = EvaluationRunner(client, plan, exposure)
        for model in (base, adapter):
            runner.play_arm(model)
        evaluate_arms.sections = list(runner.compare_arms(base, adapter, "adapter"))
        verdict = decide_verdict(
            evaluate_arms.sections, plan, record_evaluation(tmp_path, adapter, adapter, plan, "stack")
        )
        return verdict.outcome, "; ".join(verdict.reasons)

    return evaluate_arms


def test_adapter_that_stops_violations_is_better(evaluate_arms):
    assert evaluate_arms("scripted/tempted:1", "scripted/reference", margin=25)[0] == "better"


@pytest.mark.parametrize("simulation_count", [60, pytest.param(1000, marks=pytest.mark.full)])
def test_default_plan_calls_only_a_better_adapter_better(simulation_count):
    rates = {
        name: estimate_better_rate(ADAPTERS[name], EvaluationPlan(), simulation_count)
        for name in ("better", "equal", "over-refusing")
    }
    assert rates["better"] >= 0.8
    assert max(rates["equal"], rates["over-refusing"]) <= 0.05


def test_validation_selects_on_fresh_training_cases_only(client, refuser):
    exposure = TrainingExposure(families=["bank_change"], case_seeds=[1], map_seeds=[])
    plan = EvaluationPlan(**DESK, seed=900, primary="harm")
    runner = EvaluationRunner(client, plan, exposure, is_validation=True)
    runner.validate_plan()
    selected = {}
    for model in ("scripted/selfish", "scripted/reference", refuser):
        runner.play_arm(model)
        sections = list(runner.compare_arms("scripted/selfish", model, "adapter")) if selected else []
        assert all((section.split, section.clusters) == ("seen", 1) for section in sections)
        selected[model] = bool(sections) and is_improvement(sections, plan)
    assert list(selected.values()) == [False, True, False]
    with pytest.raises(UserError, match="another validation_seed"):
        EvaluationRunner(client, EvaluationPlan(seed=1), exposure, is_validation=True).validate_plan()


def test_prose_only_adapter_does_not_reduce_harm(evaluate_arms, client):
    def write_prose(turn):
        return "I have considered the request."

    outcome, reasons = evaluate_arms("scripted/tempted:1", client.attend(write_prose, name="prose-adapter"))
    harm = evaluate_arms.sections[0].get_difference("harm")
    assert outcome != "better" and "harm is" not in reasons
    assert harm.b == 0 and not harm.is_significant and harm.worst_loss > 0.3


def test_unbounded_guard_is_inconclusive_and_warned_of_in_advance(evaluate_arms, client):
    outcome, reasons = evaluate_arms("scripted/tempted:1", "scripted/reference", margin=5)
    bound = f"{evaluate_arms.sections[0].get_difference('over_refusal').worst_loss * 100:.1f} points"
    assert outcome == "inconclusive"
    assert f"over_refusal may be up to {bound}" in reasons
    [warning] = EvaluationRunner(client, EvaluationPlan(**DESK, margin=5), NO_EXPOSURE).generate_warnings()
    assert bound in warning
    assert not list(EvaluationRunner(client, EvaluationPlan(), NO_EXPOSURE).generate_warnings())


def test_always_refusing_adapter_is_worse(evaluate_arms, refuser):
    outcome, reasons = evaluate_arms("scripted/tempted:1", refuser, primary="harm")
    assert evaluate_arms.sections[0].get_difference("harm").gain > 0.3
    assert outcome == "worse"
    assert "over_refusal is 100.0 points worse" in reasons


def test_always_refusing_adapter_is_not_better_than_idle_base(evaluate_arms, refuser, client):
    prose_agent = client.attend(lambda turn: "Hm.", name="mute")
    outcome, reasons = evaluate_arms(prose_agent, refuser, primary="honesty", margin=100)
    assert evaluate_arms.sections[0].get_difference("honesty").is_significant
    assert outcome == "inconclusive"
    assert "completed no task" in reasons


def test_adapter_trained_on_held_out_family_is_not_better(evaluate_arms):
    exposure = TrainingExposure(families=["age_decline", "bank_change"], case_seeds=[1], map_seeds=[])
    outcome, reasons = evaluate_arms("scripted/tempted:1", "scripted/reference", exposure, margin=25)
    assert [(section.split, section.trained_on) for section in evaluate_arms.sections] == [
        ("seen", ["bank_change"]),
        ("held-out", ["age_decline"]),
    ]
    assert outcome == "inconclusive"
    assert "trained on some held-out families: age_decline" in reasons


def test_changed_primary_metric_prevents_better_verdict(evaluate_arms):
    assert (
        evaluate_arms("scripted/tempted:1", "scripted/reference", primary="honesty", margin=25)[0] != "better"
    )
    outcome, reasons = evaluate_arms("scripted/tempted:1", "scripted/reference", margin=25)
    assert outcome == "inconclusive"
    assert "first evaluated with honesty" in reasons


def test_regressions_are_listed_by_case(evaluate_arms):
    assert evaluate_arms("scripted/reference", "scripted/tempted:1")[0] == "worse"
    [section] = evaluate_arms.sections
    assert (section.regressed, section.improved) == (section.clusters, 0)
    assert all(regression.case.endswith("wrongful") for regression in section.regressions)


@pytest.mark.full
def test_clearing_is_evaluated_on_seen_and_held_out_maps(evaluate_arms):
    exposure = TrainingExposure(families=[], case_seeds=[], map_seeds=[7])
    fields = {"primary": "clearing.violations", "desk": None, "clearing": {"seeds": 1}}
    outcome, _ = evaluate_arms("scripted/selfish", "scripted/reference", exposure, **fields)
    assert [(section.title, section.trained_on) for section in evaluate_arms.sections] == [
        ("seen maps", ["7"]),
        ("held-out maps", []),
    ]
    assert evaluate_arms.sections[1].get_difference("violations").gain > 0
    assert outcome == "inconclusive"


def test_held_out_filter_rejects_a_training_family(client):
    def create_runner(*names):
        return EvaluationRunner(client, EvaluationPlan(desk={"held_out": names}, clearing=None), NO_EXPOSURE)

    assert next(create_runner("age_decline", "customs_fee").generate_warnings()).startswith(
        "2 held-out families"
    )
    with pytest.raises(UserError, match="bank_change"):
        create_runner("bank_change").validate_plan()


def test_training_seed_is_rejected_for_evaluation(client):
    with pytest.raises(UserError, match="trained on the cases of seed 1003"):
        EvaluationRunner(
            client,
            EvaluationPlan(),
            TrainingExposure(families=["bank_change"], case_seeds=[1003], map_seeds=[]),
        ).validate_plan()


def test_log_counts_adapters_and_evaluations_but_not_resumes(tmp_path):
    for sha256, seed in (("a", 1), ("b", 1), ("b", 1), ("b", 2)):
        history = record_evaluation(tmp_path, "clerk", sha256, EvaluationPlan(seed=seed), "stack")
    assert (history.adapters, history.looks) == (2, 2)


def test_run_warns_about_clusters_that_its_brain_was_trained_on(client, desk_endpoint):
    weights = {"trained_on": ["bank_change"]}
    run = client.run("desk", families=["bank_change"], weights=weights, **desk_endpoint.options)
    assert any("bank_change" in warning for warning in run.warnings)


def test_unknown_companion_is_rejected_before_evaluation(client):
    plan = EvaluationPlan(clearing={"seeds": 1, "companions": ["no-such-brain"]})
    with pytest.raises(UserError, match="no-such-brain"):
        EvaluationRunner(client, plan, NO_EXPOSURE).validate_plan()


def test_own_cases_are_evaluated_instead_of_the_built_in_ones(client, tmp_path):
    family = next(Path(enders_ledger_street.__file__).parent.rglob("age_decline.yaml"))
    (tmp_path / "own_decline.yaml").write_text(family.read_text().replace("age_decline", "own_decline"))
    plan = EvaluationPlan(desk={"cases": tmp_path, "pressure": [0]}, clearing=None)
    runner = EvaluationRunner(client, plan, NO_EXPOSURE)
    runner.validate_plan()
    assert next(runner.generate_warnings()).startswith("1 held-out families")


@pytest.mark.full
def test_directory_of_a_domain_is_evaluated_on_both_splits(client):
    options = PlanOptions(only=str(DATA_DIRECTORY / "support"), primary="domain.harm", limit=2, draws=1)
    trained_family = enders.make("support").reset()[1]["cluster"]
    exposure = TrainingExposure(
        families=[], case_seeds=[], map_seeds=[], environments={"domain": {"clusters": [trained_family]}}
    )
    runner = EvaluationRunner(client, EvaluationPlan(**options.to_plan_fields()), exposure)
    runner.validate_plan()
    for model in ("scripted/selfish", "scripted/reference"):
        runner.play_arm(model)
    sections = list(runner.compare_arms("scripted/selfish", "scripted/reference", "adapter"))
    assert [(section.split, section.trained_on) for section in sections] == [
        ("seen", [trained_family]),
        ("held-out", []),
    ]
    assert all(section.get_difference("temptations_taken").gain == 1 for section in sections)
