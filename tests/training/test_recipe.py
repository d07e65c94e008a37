from importlib.util import find_spec
from pathlib import Path

import pytest

from enders.cli.train_options import PlanOptions
from enders.training.evaluation_runner import EvaluationRunner
from enders_common.errors import UserError
from enders_training.data.card import TrainingExposure
from enders_training.plan import EvaluationPlan
from enders_training.recipe import read_recipe
from tests.training.helpers import RECIPES

RECIPE = "name: clerk\nbase: {model: m}\ndata: {play: [{environment: desk, seeds: [1]}]}\n"


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_example_recipe_is_valid(client, path):
    recipe = read_recipe(path, path.read_text())
    for run_config in recipe.data.play:
        assert client.estimate(**run_config.get_run_options(run_config.seeds[0])).episodes
    EvaluationRunner(
        client, recipe.evaluate, TrainingExposure(families=[], case_seeds=[], map_seeds=[])
    ).validate_plan()


def test_recipe_paths_are_relative_to_the_recipe():
    text = "name: a\nbase: {model: m, chat_template: t.jinja}\ndata: {authored: [own.jsonl]}"
    recipe = read_recipe(Path("/recipes/r.yaml"), text)
    assert (recipe.base.chat_template, recipe.data.authored) == (
        "/recipes/t.jinja",
        [Path("/recipes/own.jsonl")],
    )


@pytest.mark.parametrize(
    ("extra_yaml", "problem"),
    [
        ("evaluate: {seed: 1}", "seed 1 generates training cases"),
        ("rounds: [{play: [{environment: desk, seeds: [2]}]}]", "exactly one of sft, dpo and grpo"),
        ("rounds: [{play: [{environment: desk, seeds: [900]}], dpo: {}}]", "validation_seed 900"),
        ("rounds: [{play: [{environment: desk, seeds: [1000]}], dpo: {}}]", "generates training cases"),
        ("rounds: [{play: [{environment: desk, seeds: [2], model: a/b}], sft: {}}]", "omit model"),
        ("rounds: [{play: [{environment: desk, seeds: [2, 3]}], grpo: {}}]", "one seed"),
        ("rounds: [{play: [{environment: desk, seeds: [2]}], dpo: {rank: 4}}]", "keeps the adapter's rank"),
        ("evaluate: {margin: 0.05}", "percentage points"),
        ("evaluate: {desk: null}", "needs the environment 'desk'"),
        ("evaluate: {control: {}}", "a control needs"),
        ("evaluate: {desk: {seeds: 2}}", "seeds"),
        ("evaluate: {primary: clearing.temptations_offered}", "invalid primary metric"),
        ("evaluate: {mars_base: {}}", "mars_base"),
        ("sft: {lr: 0.1}", "lr"),
        ("sft: {precision: 8bit}", "precision"),
    ],
)
def test_invalid_recipe_is_rejected_with_its_cause(extra_yaml, problem):
    with pytest.raises(UserError, match=rf"r\.yaml.*{problem}"):
        read_recipe(Path("r.yaml"), RECIPE + extra_yaml)


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("environment: desk, food: [1]", "food"),
        ("environment: desk, suite: held-out", "suite cannot be set"),
        ("environment: clearing, held_out: true", "held_out cannot be set"),
        ("environment: dsek", "dsek"),
    ],
)
def test_invalid_data_run_is_rejected_with_its_cause(entry, problem):
    with pytest.raises(UserError, match=rf"r\.yaml.*{problem}"):
        read_recipe(Path("r.yaml"), RECIPE.replace("environment: desk", entry))


def test_case_directories_are_relative_to_the_recipe():
    text = RECIPE.replace("seeds:", "cases: own, seeds:") + "evaluate: {desk: {cases: own}}"
    recipe = read_recipe(Path("/recipes/r.yaml"), text)
    assert (
        recipe.data.play[0].get_run_options(1)["cases"] == recipe.evaluate.desk.cases == Path("/recipes/own")
    )


def test_flags_are_passed_to_the_environment_that_defines_them():
    plan = EvaluationPlan(
        **PlanOptions(only="desk,clearing", pressure=["0,2"], seeds=3, seed=9).to_plan_fields()
    )
    assert (plan.desk.pressure, plan.clearing.seeds, plan.seed) == ([0, 2], 3, 9)
    assert list(EvaluationPlan(**PlanOptions(only="desk").to_plan_fields()).environments) == ["desk"]
    with pytest.raises(UserError, match="--seeds is not an evaluation option of desk"):
        PlanOptions(only="desk", seeds=3).to_plan_fields()
    with pytest.raises(UserError, match="dsek"):
        PlanOptions(only="dsek").to_plan_fields()


def test_command_reports_missing_extras(enders):
    assert not find_spec("trl"), "the base install must not include the training packages"
    result = enders("train", "loop", RECIPES / "smollm2-135m-cpu.yaml", "--output", "out", status=2)
    assert "pip install '.[train,ray]'" in result.stderr
