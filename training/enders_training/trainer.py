"""The settings, batch order and progress output that the SFT, DPO and GRPO trainers share."""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import orjson
import torch
from transformers import TrainerCallback

from enders_common.errors import ServiceError
from enders_training.data.example import Json
from enders_training.memory import plan_memory
from enders_training.models import select_dtype
from enders_training.settings import AdapterConfig


class PreparedTrainer(NamedTuple):
    trainer: Any
    # The token counts of the dataset, and of the part that the loss covers. GRPO knows neither in advance.
    token_count: int = 0
    learned_token_count: int = 0


@dataclass(frozen=True)
class TrainerInputs:
    # A PEFT model, with a trainable adapter.
    model: Any
    tokenizer: Any
    max_length: int
    checkpoints: Path

    def create_arguments(self, training: AdapterConfig, tokens_per_example: int) -> dict[str, Any]:
        """Returns the keyword arguments that all of TRL's configuration classes take."""
        plan = plan_memory(self.model, training.batch, tokens_per_example)
        return {
            "output_dir": str(self.checkpoints),
            "use_cpu": not torch.cuda.is_available(),
            "bf16": select_dtype() == torch.bfloat16,
            "activation_checkpointing": plan.uses_checkpointing,
            "per_device_train_batch_size": plan.micro_batch_size,
            "gradient_accumulation_steps": training.batch // plan.micro_batch_size,
            "learning_rate": training.learning_rate,
            "warmup_steps": 0.05,
            "max_steps": training.steps or -1,
            "pad_to_multiple_of": None,
            # A router's load-balancing loss would count a shared prefix once, and so depend on the batch.
            "router_aux_loss_coef": 0.0,
            "save_steps": training.save_every,
            "save_total_limit": 2,
            "seed": training.seed,
            "logging_steps": 1,
            "logging_nan_inf_filter": False,
            "disable_tqdm": True,
            "report_to": "none",
        }


class PrefixSampler:
    """Shuffles `rows` so that the examples of a batch tend to share their system prompt and tools."""

    def __init__(self, rows: Sequence[Json], training: AdapterConfig) -> None:
        self._prefixes = [
            orjson.dumps(
                [[message for message in row["prompt"] if message["role"] == "system"], row["tools"]]
            )
            for row in rows
        ]
        self._training, self._epoch = training, 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __len__(self) -> int:
        return len(self._prefixes)

    def __iter__(self) -> Iterator[int]:
        rng, batch_size = Random(f"{self._training.seed}/{self._epoch}"), self._training.batch
        indexes = rng.sample(range(len(self)), len(self))
        # A random remainder forms the last, smaller batch.
        remainder, grouped = indexes[: len(self) % batch_size], indexes[len(self) % batch_size :]
        batches = list(batched(sorted(grouped, key=self._prefixes.__getitem__), batch_size))
        rng.shuffle(batches)
        return (index for batch in (*batches, remainder) for index in batch)


class TokenizedDatasetMixin:
    """For a TRL trainer whose dataset is already tokenized, and whose `sampler` orders it."""

    sampler: PrefixSampler

    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset

    def _get_train_sampler(self, *_: Any) -> PrefixSampler:
        return self.sampler


class ProgressCallback(TrainerCallback):
    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._start_time, self._start_step = time.monotonic(), state.global_step

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" not in logs:
            return
        step, steps, loss = state.global_step, state.max_steps, logs["loss"]
        if not torch.tensor(loss).isfinite():
            raise ServiceError(f"the loss is {loss} at step {step}; train again with a lower --learning-rate")
        remaining_seconds = (time.monotonic() - self._start_time) / (step - self._start_step) * (steps - step)
        reward = f"  reward {logs['reward']:.2f}" if "reward" in logs else ""
        print(
            f"step {step}/{steps}  loss {loss:.3f}{reward}  {remaining_seconds / 60:.0f} min left",
            file=sys.stderr,
            flush=True,
        )
