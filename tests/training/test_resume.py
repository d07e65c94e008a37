"""Which runs and directories a repeated command may reuse."""

import shutil
from pathlib import Path

import pytest

from enders.training.evaluation_runner import EvaluationRunner
from enders.training.runs import get_or_launch_run
from enders_common.errors import UserError
from enders_training.data.card import TrainingExposure
from enders_training.data.dataset import Dataset
from enders_training.evaluation_log import record_evaluation
from enders_training.manifest import TrainingSpec, read_manifest
from enders_training.output_directory import validate_output_directory
from enders_training.plan import EvaluationPlan
from tests.support.desk_endpoint import DeskEndpoint
from tests.training.helpers import create_fake_adapter

NO_EXPOSURE = TrainingExposure(families=[], case_seeds=[], map_seeds=[])


@pytest.fixture
def register_brain(client):
    def register_brain(endpoint, model="instant"):
        client.brains.add("served", f"openai-compatible/{model}", base_url=endpoint.url)

    yield register_brain
    client.brains.remove("served")


def test_evaluation_run_is_reused_only_while_companions_are_unchanged(client, desk_endpoint, register_brain):
    def launch_evaluation():
        ids = []

        def cancel_run(client, run_id):
            ids.append(run_id)
            client.cancel(run_id)
            raise InterruptedError

        plan = EvaluationPlan(
            primary="clearing.survival", desk=None, clearing={"seeds": 1, "companions": ["served"]}
        )
        with pytest.raises(InterruptedError):
            EvaluationRunner(client, plan, NO_EXPOSURE, cancel_run).play_arm("scripted/idle")
        return ids

    register_brain(desk_endpoint)
    first = launch_evaluation()
    assert launch_evaluation() == first
    register_brain(desk_endpoint, "another")
    assert launch_evaluation() != first


def test_run_is_not_resumed_after_its_base_url_changes(client, desk_endpoint, register_brain, no_drain):
    def play_run(wait):
        options = {"environment": "desk", "models": ["served"], "limit": 1, "preflight": False}
        return get_or_launch_run(client, wait, "moved", identity=None, **options)

    register_brain(desk_endpoint)
    desk_endpoint.block_from_turn = 0
    assert play_run(lambda client, run_id: client.cancel(run_id)).status == "incomplete"
    desk_endpoint.unblock_requests()
    with DeskEndpoint() as other:
        register_brain(other)
        with pytest.raises(UserError, match=desk_endpoint.url):
            play_run(type(client).wait)
        register_brain(desk_endpoint)
        assert play_run(type(client).wait).status == "complete"
        register_brain(other)
        assert play_run(type(client).wait).status == "complete"
        assert not other.answered_requests


@pytest.mark.parametrize("conflicting_file", ["checkpoints/checkpoint-9/trainer_state.json", "config.json"])
def test_output_directory_with_foreign_checkpoint_or_model_is_rejected(tmp_path, conflicting_file):
    adapter, output = create_fake_adapter(tmp_path / "adapter"), tmp_path / "output"
    spec = TrainingSpec(**dict(read_manifest(adapter)))
    validate_output_directory(spec, adapter)
    output.mkdir()
    (output / "notes.txt").touch()
    validate_output_directory(spec, output)
    (output / conflicting_file).parent.mkdir(parents=True, exist_ok=True)
    (output / conflicting_file).touch()
    with pytest.raises(UserError, match="already in use"):
        validate_output_directory(spec, output)


def test_files_from_version_0_2_0_are_still_usable(tmp_path):
    adapter = shutil.copytree(Path(__file__).with_name("version_0_2_0"), tmp_path / "adapter")
    manifest, dataset = read_manifest(adapter), Dataset(adapter / "data")
    clusters = {name: exposure.clusters for name, exposure in manifest.data.saw.environments.items()}
    assert clusters == {"desk": ["bank_change"], "clearing": ["7"]}
    assert len(list(dataset.read_rows())) == 2
    card = dataset.apply_review({"approved": ["pending"]}, "")
    assert (card.saw.families, card.saw.map_seeds) == (["bank_change"], [7])
    validate_output_directory(TrainingSpec(**dict(manifest) | {"data": card}), adapter)
    # The default plan differs from that of 0.2.0, whose margin still decides.
    history = record_evaluation(adapter, "clerk", manifest.sha256, EvaluationPlan(), "stack")
    assert (history.adapters, history.looks, history.declared_margin) == (1, 2, 5)
