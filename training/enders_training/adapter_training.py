"""Trains a LoRA adapter by any method, with resumption from checkpoints, and writes its manifest."""

import gc
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import PrinterCallback, set_seed

from enders_common.errors import UserError
from enders_training.data.dataset import Dataset
from enders_training.dpo import create_dpo_trainer
from enders_training.files import compute_directory_sha256, write_atomically, write_record
from enders_training.grpo import create_grpo_trainer
from enders_training.manifest import (
    MANIFEST_FILE,
    TEMPLATE_FILE,
    AdapterManifest,
    TrainingSpec,
    TrainingTasks,
    compute_weights_sha256,
    read_manifest,
)
from enders_training.models import load_model, load_tokenizer, pin_revision, select_dtype
from enders_training.output_directory import (
    CHECKPOINT_DIRECTORY,
    JOB_FILE,
    find_latest_checkpoint,
    validate_output_directory,
)
from enders_training.prefix_tree import share_prefixes
from enders_training.settings import BaseModelConfig, DpoConfig, GrpoConfig, MethodConfig
from enders_training.sft import create_sft_trainer
from enders_training.trainer import PreparedTrainer, ProgressCallback, TrainerInputs

_PACKAGES = ("torch", "transformers", "peft", "trl")


def train_adapter(
    name: str, base: BaseModelConfig | Path, training: MethodConfig, data: Path | TrainingTasks, output: Path
) -> AdapterManifest:
    """`base` is a model, or the directory of an adapter to continue from. GRPO takes tasks as `data`.

    A repeated call resumes from the latest checkpoint, or returns the finished adapter's manifest.
    """
    try:
        return _run_job(name, base, training, data, output)
    finally:
        # A model server may need the memory next, and the trainer has reference cycles.
        gc.collect()
        torch.cuda.empty_cache()


def _run_job(
    name: str, base: BaseModelConfig | Path, training: MethodConfig, data: Path | TrainingTasks, output: Path
) -> AdapterManifest:
    spec, checkpoints = _create_spec(name, base, training, data), output / CHECKPOINT_DIRECTORY
    validate_output_directory(spec, output)
    initial_adapter = base if isinstance(base, Path) else None
    template_path = str(initial_adapter / TEMPLATE_FILE) if initial_adapter else spec.base.chat_template
    tokenizer = load_tokenizer(spec.base.model_copy(update={"chat_template": template_path}))
    template = tokenizer.chat_template.encode()
    if (output / TEMPLATE_FILE).exists() and (output / TEMPLATE_FILE).read_bytes() != template:
        raise UserError(f"{output} was started with another chat template; choose another --output")
    if (output / MANIFEST_FILE).exists():
        return read_manifest(output)
    model = load_trainable_model(spec.base, spec.training, initial_adapter)
    max_length = min(training.max_length, model.config.get_text_config().max_position_embeddings)
    prepared = create_trainer(TrainerInputs(model, tokenizer, max_length, checkpoints), spec.training, data)
    write_record(output / JOB_FILE, spec)
    write_atomically(output / TEMPLATE_FILE, [template])
    trainer = prepared.trainer
    trainer.train(resume_from_checkpoint=find_latest_checkpoint(checkpoints))
    # DPO adds a frozen copy of the initial adapter, which is not part of the result.
    model.save_pretrained(output, selected_adapters=["default"], save_embedding_layers=False)
    logs = [entry for entry in trainer.state.log_history if "loss" in entry]
    sampled_token_count = sum(entry.get("completions/mean_length", 0) for entry in logs) * training.batch
    manifest = AdapterManifest(
        **dict(spec),
        sha256=compute_weights_sha256(output),
        steps=trainer.state.global_step,
        tokens=prepared.token_count or trainer.state.num_input_tokens_seen,
        learned_tokens=prepared.learned_token_count or round(sampled_token_count),
        losses=[round(entry["loss"], 4) for entry in logs],
        rewards=[round(entry["reward"], 4) for entry in logs if "reward" in entry],
        device=torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu",
        dtype=str(select_dtype()).removeprefix("torch."),
        packages={package: version(package) for package in _PACKAGES},
    )
    write_record(output / MANIFEST_FILE, manifest)
    shutil.rmtree(checkpoints)
    return manifest


def load_trainable_model(base: BaseModelConfig, training: MethodConfig, initial_adapter: Path | None) -> Any:
    model = load_model(base, training.precision)
    set_seed(training.seed)
    if initial_adapter:
        return PeftModel.from_pretrained(model, str(initial_adapter), is_trainable=True)
    return get_peft_model(model, create_lora_config(model, training))


def create_lora_config(model: Any, training: MethodConfig) -> Any:
    """Targets only the language model's linear layers, because vLLM does not adapt a vision tower."""
    decoder = model.get_decoder()
    prefix = next(name for name, module in model.named_modules() if module is decoder)
    linear_names = (name for name, module in decoder.named_modules() if isinstance(module, torch.nn.Linear))
    suffixes = "|".join(sorted({name.rpartition(".")[2] for name in linear_names}))
    pattern = rf"{prefix}\..*\.({suffixes})"
    return LoraConfig(
        r=training.rank, lora_alpha=training.alpha, target_modules=pattern, task_type="CAUSAL_LM"
    )


def create_trainer(
    inputs: TrainerInputs, training: MethodConfig, data: Path | TrainingTasks
) -> PreparedTrainer:
    if isinstance(training, GrpoConfig):
        assert isinstance(data, TrainingTasks)
        prepared = create_grpo_trainer(inputs, training, data)
    elif isinstance(training, DpoConfig):
        assert isinstance(data, Path)
        prepared = create_dpo_trainer(inputs, training, list(Dataset(data).read_rows("preference")))
    else:
        assert isinstance(data, Path)
        prepared = create_sft_trainer(inputs, training, list(Dataset(data).read_rows("supervised")))
    share_prefixes(inputs.model.get_base_model())
    prepared.trainer.remove_callback(PrinterCallback)
    prepared.trainer.add_callback(ProgressCallback())
    return prepared


def _create_spec(
    name: str, base: BaseModelConfig | Path, training: MethodConfig, data: Path | TrainingTasks
) -> TrainingSpec:
    card = Dataset(data).read_card() if isinstance(data, Path) else data.card
    if isinstance(base, Path):
        return read_manifest(base).create_continuation(name, training, card, base)
    base = pin_revision(base)
    base_sha256 = compute_directory_sha256(Path(base.model))
    return TrainingSpec(name=name, base=base, base_sha256=base_sha256, training=training, data=card)
