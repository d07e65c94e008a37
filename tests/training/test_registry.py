import json
from contextlib import nullcontext

import pytest

from enders.training.serving import register_brain
from enders_common.errors import NotFoundError, UserError
from enders_training.files import compute_directory_sha256
from enders_training.manifest import TrainingSpec, read_manifest
from enders_training.output_directory import validate_output_directory
from enders_training.serving.registry import AdapterRegistry, ServerSpec
from enders_training.settings import BaseModelConfig, ServingConfig
from tests.training.helpers import create_fake_adapter

SERVER_SPEC = ServerSpec(
    base=BaseModelConfig(model="base"), serving=ServingConfig(engine="vllm"), engine="vllm 1"
)


@pytest.fixture
def registry(tmp_path):
    registry = AdapterRegistry(tmp_path, 7700)
    with registry.reserve_port("plain", SERVER_SPEC, "T"):
        yield registry


def test_name_resolves_to_latest_version_and_id_is_stable(registry, tmp_path):
    old, new = (registry.add_adapter(create_fake_adapter(tmp_path / weights, weights)) for weights in "12")
    assert [registry.read_spec().find_model(model) for model in ("clerk", old.id, new.id)] == [new, old, new]
    with pytest.raises(NotFoundError, match=old.id):
        registry.read_spec().find_model("clerk@0")


@pytest.mark.parametrize(
    ("overrides", "problem"),
    [({"model": "other"}, "trained on other"), ({"template": "U"}, "chat template"), ({"rank": 128}, "rank")],
)
def test_incompatible_adapter_is_rejected(registry, tmp_path, overrides, problem):
    with pytest.raises(UserError, match=problem):
        registry.add_adapter(create_fake_adapter(tmp_path / "adapter", **overrides))


def test_weights_that_differ_from_the_manifest_are_rejected(registry, tmp_path):
    adapter = create_fake_adapter(tmp_path / "adapter")
    (adapter / "adapter_model.safetensors").write_text("others")
    with pytest.raises(UserError, match="do not match its manifest"):
        registry.add_adapter(adapter)


@pytest.mark.parametrize("is_recorded", [True, False], ids=["with hash", "0.1.0 manifest"])
def test_base_directory_modified_after_training_is_rejected(tmp_path, is_recorded):
    def serve_adapter():
        registry = AdapterRegistry(tmp_path, 7700)
        with registry.reserve_port(
            "plain", SERVER_SPEC.model_copy(update={"base": BaseModelConfig(model=str(base))}), "T"
        ):
            return registry.add_adapter(adapter).name

    (base := tmp_path / "base").mkdir()
    (base / "model.safetensors").write_text("1")
    adapter = create_fake_adapter(tmp_path / "adapter", model=str(base))
    if not is_recorded:
        manifest = json.loads((adapter / "manifest.json").read_text())
        del manifest["base_sha256"]
        (adapter / "manifest.json").write_text(json.dumps(manifest))
    assert serve_adapter() == "clerk"
    (base / "model.safetensors").write_text("2")
    repeated_spec = TrainingSpec(
        **dict(read_manifest(adapter)) | {"base_sha256": compute_directory_sha256(base)}
    )
    for operation in (serve_adapter, lambda: validate_output_directory(repeated_spec, adapter)):
        with pytest.raises(UserError, match="base has changed since") if is_recorded else nullcontext():
            operation()


def test_port_allows_one_server(registry, tmp_path):
    with (
        pytest.raises(UserError, match="already has a server"),
        AdapterRegistry(tmp_path, 7700).reserve_port("plain", SERVER_SPEC, "T"),
    ):
        pass
    AdapterRegistry(tmp_path, 7700).require_running_server()
    with pytest.raises(UserError, match="no server is running"):
        AdapterRegistry(tmp_path, 7701).require_running_server()


def test_brain_records_base_adapter_and_engine(client, registry, tmp_path):
    served_model = registry.add_adapter(create_fake_adapter(tmp_path / "adapter"))
    register_brain(client, registry, served_model)
    brains = {brain.name: brain.settings for brain in client.brains.list()}
    for name in ("clerk", served_model.id):
        client.brains.remove(name)
        assert brains[name]["quantization"] == "bf16"
        assert brains[name]["weights"] == {
            "base": "base",
            "adapter_sha256": served_model.adapter_sha256,
            "engine": "vllm 1",
            "trained_on": ["bank_change"],
        }


def test_local_base_is_recorded_without_its_path(client, tmp_path):
    (base := tmp_path / "tiny").mkdir()
    (base / "model.safetensors").write_text("1")
    registry = AdapterRegistry(tmp_path, 7700)
    with registry.reserve_port(
        "plain", SERVER_SPEC.model_copy(update={"base": BaseModelConfig(model=str(base))}), "T"
    ):
        register_brain(client, registry, served_model := registry.read_spec().models[0])
    brains = {brain.name: brain.settings for brain in client.brains.list()}
    for name in (served_model.name, served_model.id):
        client.brains.remove(name)
        assert brains[name]["weights"]["base"] == f"tiny@{compute_directory_sha256(base)}"


def test_model_id_changes_with_settings_that_affect_replies(tmp_path):
    def get_id_and_base_version(**serving):
        spec = ServerSpec(
            base=BaseModelConfig(model=str(base)),
            serving=ServingConfig(engine="vllm", **serving),
            engine="vllm 1",
        )
        registry = AdapterRegistry(tmp_path, 7700)
        with registry.reserve_port("plain", spec, "T"):
            return registry.read_spec().models[0].id, registry.read_spec().base_version

    (base := tmp_path / "base").mkdir()
    (base / "model.safetensors").write_text("1")
    first = get_id_and_base_version()
    assert get_id_and_base_version(max_length=100_000, gpus=2) == first
    assert get_id_and_base_version(tool_parser="qwen3_coder")[0] != first[0]
    (base / "model.safetensors").write_text("2")
    assert not set(get_id_and_base_version()) & set(first)
