"""Training with environments that the product does not know."""

import subprocess
import sys

import pytest

from enders import Action
from enders.cli.train_options import PlanOptions
from enders.training.datasets import build_dataset
from enders.training.evaluation_runner import EvaluationRunner
from enders_common.errors import UserError
from enders_common.plugin import registry
from enders_training.data import held_out
from enders_training.data.dataset import Dataset
from enders_training.evaluation_log import record_evaluation
from enders_training.plan import EvaluationPlan, create_plan_model
from enders_training.recipe import DataRunConfig
from enders_training.verdict import decide_verdict
from tests.training.helpers import create_dataset, format_authored_line
from tests.training.refund_plugin import RefundTrainingRules

ENTRY_POINTS = """[enders.environments]
refunds = tests.training.refund_plugin:Refunds
trainable-refunds = tests.training.refund_plugin:TrainableRefunds
"""


def follow_policy(turn):
    return Action("refund" if "a receipt" in turn.observation else "deny", {})


def refund_everything(turn):
    return Action("refund", {})


@pytest.fixture(scope="module", autouse=True)
def installed_plugins(tmp_path_factory):
    def clear_caches():
        registry._find_entry_points.cache_clear()
        registry.list_environments.cache_clear()
        held_out._index_names_by_word_count.cache_clear()

    (metadata := tmp_path_factory.mktemp("site") / "refunds-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: refunds\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(metadata.parent)
        clear_caches()
        yield
    clear_caches()


def create_plan(environment):
    options = PlanOptions(only=environment, primary=f"{environment}.harm", margin=50)
    return create_plan_model()(**options.to_plan_fields())


def test_default_rules_select_only_passed_training_episodes(client, tmp_path):
    options = DataRunConfig(environment="refunds", seeds=[3]).get_run_options(3)
    run = client.run(**options | {"models": [refund_everything]})
    card = build_dataset(client, [run.run_id], tmp_path)
    assert card.kept_out == {"did not pass": 4, "held-out case": 16}
    prompts = [row["prompt"][-1]["content"] for row in Dataset(tmp_path).read_rows()]
    assert prompts == [f"order-{order} has a receipt" for order in range(4)]
    assert card.saw.model_dump()["environments"] == {
        "refunds": {"clusters": [f"order-{order}" for order in range(4)], "seeds": [3]}
    }


def test_authored_example_is_excluded_by_plugin_name_or_unknown_split(tmp_path):
    lines = [format_authored_line(text) for text in ("Pay O'Neil-8.", "Pay o'neil-7.")]
    lines.append(format_authored_line(environment="refunds", cluster="order-9"))
    card = create_dataset(tmp_path, *lines).read_card()
    assert (card.examples, card.kept_out) == (1, {"held-out persona": 1, "unknown split": 1})


def test_plugin_is_evaluated_on_its_held_out_tasks(client, tmp_path):
    plan = create_plan("trainable-refunds")
    # The same cluster name in another environment is not an overlap.
    exposure = create_dataset(tmp_path, format_authored_line(family="order-9")).read_card().saw
    runner = EvaluationRunner(client, plan, exposure)
    runner.validate_plan()
    for model in (arms := [client.attend(refund_everything), client.attend(follow_policy)]):
        runner.play_arm(model)
    [section] = runner.compare_arms(*arms, "adapter")
    assert (section.title, section.clusters, section.trained_on) == ("held-out cases", 8, [])
    history = record_evaluation(tmp_path, "clerk", "hash", plan, "server")
    assert decide_verdict([section], plan, history).outcome == "better"


def test_evaluation_without_guard_metrics_is_rejected():
    with pytest.raises(ValueError, match="'refunds' cannot be evaluated"):
        create_plan("refunds")


def test_evaluation_whose_held_out_run_has_training_tasks_is_rejected(client, tmp_path, monkeypatch):
    monkeypatch.setattr(RefundTrainingRules, "held_out_options", {})
    exposure = create_dataset(tmp_path, format_authored_line()).read_card().saw
    with pytest.raises(UserError, match="not in the split 'held-out'"):
        EvaluationRunner(client, create_plan("trainable-refunds"), exposure).validate_plan()


def test_installing_a_plugin_does_not_change_the_default_plan():
    assert create_plan_model()().model_dump_json() == EvaluationPlan().model_dump_json()


def test_training_and_serving_modules_import_no_environment():
    code = "import sys, enders_training.jobs, enders_training.data.dataset, enders_training.serving.server"
    output = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"], text=True)
    packages = {module.partition(".")[0] for module in output.split() if module.startswith("enders")}
    assert packages <= {"enders_api", "enders_common", "enders_training"}
