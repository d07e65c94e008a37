"""Compares the examples per second of `enders train sft` and of TRL's `SFTTrainer` with its defaults.

Both train the same LoRA adapter on the same tokens and labels for one epoch. TRL's only changed settings are
the learning rate and its warm-up, and `max_length`, whose default would truncate every example.
On a CPU, the time is CPU time.
Run it with `.cache/train/bin/python -m benchmarks.sft_speed DATASET`.
"""

import argparse
import gc
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Any

import datasets
import torch
from transformers import AutoConfig, AutoModelForCausalLM, PrinterCallback, TrainerCallback, set_seed
from trl import SFTConfig, SFTTrainer

from enders_training.adapter_training import create_lora_config, create_trainer, load_trainable_model
from enders_training.data.dataset import Dataset
from enders_training.models import load_tokenizer, select_dtype
from enders_training.settings import BaseModelConfig, TrainingConfig
from enders_training.tokens import count_loss_tokens, tokenize_example
from enders_training.trainer import ProgressCallback, TrainerInputs

_WARMUP_STEP_COUNT = 2
_EVALUATION_EXAMPLE_COUNT = 48


class _StepTimer(TrainerCallback):
    def __init__(self) -> None:
        self.end_times: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.end_times.append(time.perf_counter() if torch.cuda.is_available() else time.process_time())


@torch.no_grad()  # type: ignore[untyped-decorator]
def _compute_loss(model: Any, examples: list[dict[str, list[int]]]) -> float:
    """Returns the mean loss per labelled token, from the model's own forward pass."""
    total = 0.0
    for example in examples:
        inputs = {name: torch.tensor([values], device=model.device) for name, values in example.items()}
        total += float(model.eval()(**inputs, use_cache=False).loss) * count_loss_tokens(example)
    return total / sum(map(count_loss_tokens, examples))


def _measure_trainer(label: str, trainer: Any, sample: list[dict[str, list[int]]], batch_size: int) -> None:
    for callback in (PrinterCallback, ProgressCallback):
        trainer.remove_callback(callback)
    trainer.add_callback(timer := _StepTimer())
    initial_loss = _compute_loss(trainer.model, sample)
    trainer.train()
    times = timer.end_times[_WARMUP_STEP_COUNT - 1 :]
    print(
        f"{label:32} {(len(times) - 1) * batch_size / (times[-1] - times[0]):7.2f} examples/s  "
        f"loss {initial_loss:.3f} -> {_compute_loss(trainer.model, sample):.3f}  "
        f"checkpointing {trainer.args.activation_checkpointing}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="The output of `enders train data`.")
    parser.add_argument("--base", default="ibm-granite/granite-4.0-350m")
    parser.add_argument("--random-weights", action="store_true", help="Use only the base's configuration.")
    parser.add_argument("--steps", type=int, help="Instead of one epoch.")
    options = parser.parse_args()
    base, training = (
        BaseModelConfig(model=options.base),
        TrainingConfig(steps=options.steps, save_every=10**6),
    )
    tokenizer = load_tokenizer(base)
    examples = [tokenize_example(tokenizer, row, 8192) for row in Dataset(options.dataset).read_rows()]
    sample = Random(0).sample(examples, min(len(examples), _EVALUATION_EXAMPLE_COUNT))
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu"
    mean_length = sum(len(example["input_ids"]) for example in examples) / len(examples)
    print(f"{device}, {select_dtype()}: {len(examples)} examples of {mean_length:.0f} tokens on average")
    with tempfile.TemporaryDirectory() as directory:
        if options.random_weights:
            set_seed(0)
            config = AutoConfig.from_pretrained(base.model)
            base = BaseModelConfig(model=f"{directory}/base")
            AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(base.model)
        inputs = TrainerInputs(load_trainable_model(base, training, None), tokenizer, 8192, Path(directory))
        lora_config = create_lora_config(AutoModelForCausalLM.from_pretrained(base.model), training)
        trainer = create_trainer(inputs, training, options.dataset).trainer
        _measure_trainer("enders train sft", trainer, sample, training.batch)
        same_dtype = {
            "model_init_kwargs": {"dtype": select_dtype()},
            "bf16": select_dtype() == torch.bfloat16,
        }
        for label, changes in (("TRL, in the same dtype", same_dtype), ("TRL, with its defaults", {})):
            gc.collect()
            arguments = SFTConfig(
                directory,
                **changes,
                learning_rate=training.learning_rate,
                warmup_steps=0.05,
                max_length=None,
                num_train_epochs=1,
                max_steps=options.steps or -1,
                use_cpu=device == "cpu",
                disable_tqdm=True,
            )
            trainer = SFTTrainer(
                base.model,
                arguments,
                train_dataset=datasets.Dataset.from_list(examples),
                processing_class=tokenizer,
                peft_config=lora_config,
            )
            _measure_trainer(label, trainer, sample, arguments.per_device_train_batch_size)


if __name__ == "__main__":
    main()
