"""Settings for loading, training and serving a model, shared by recipes and the command line."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from enders_common.plugin.training import Count
from enders_training.files import StrictModel

# The transformers engine generates at most this many replies at a time.
MAX_BATCHED_REQUESTS = 16

LearningRate = Annotated[float, Field(gt=0, le=1)]
Precision = Literal["bf16", "4bit"]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _validate_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,47}", name):
        raise ValueError("use up to 48 ASCII letters, digits, dots, dashes and underscores, as in clerk-v2")
    return name


Name = Annotated[Text, AfterValidator(_validate_name)]


class BaseModelConfig(StrictModel):
    model: Text = Field(description="A Hugging Face id, or a directory.")
    revision: str = Field(default="", description="A branch, tag or commit. Recorded as a commit.")
    chat_template: str = Field(default="", description="A .jinja file, or a TRL template's name.")

    def resolve_paths(self, directory: Path) -> Self:
        """Return a copy whose local paths are absolute, resolved against `directory`."""
        is_path = {
            "model": (directory / self.model).is_dir(),
            "chat_template": self.chat_template.endswith(".jinja"),
        }
        paths = {name: str((directory / getattr(self, name)).resolve()) for name in is_path if is_path[name]}
        return self.model_copy(update=paths)


class AdapterConfig(StrictModel):
    """The settings of every training method."""

    precision: Precision = "bf16"
    rank: Annotated[int, Field(ge=1, le=512)] = 16
    alpha: Count = 32
    learning_rate: LearningRate = 2e-4
    steps: Count | None = Field(default=None, description="Overrides `epochs`.")
    batch: Count = Field(default=8, description="Examples per step.")
    max_length: Count = Field(default=8192, description="In tokens. A longer example is an error.")
    save_every: Count = 25
    seed: Seed = 0


class TrainingConfig(AdapterConfig):
    method: Literal["sft"] = "sft"
    epochs: Count = 1


class DpoConfig(AdapterConfig):
    method: Literal["dpo"] = "dpo"
    learning_rate: LearningRate = 5e-5
    epochs: Count = 1
    beta: Annotated[float, Field(gt=0)] = 0.1
    sft_weight: Annotated[float, Field(ge=0)] = Field(default=1, description="Of the loss on chosen turns.")


class GrpoConfig(AdapterConfig):
    method: Literal["grpo"] = "grpo"
    learning_rate: LearningRate = 2e-5
    steps: Count = 100
    batch: Count = Field(default=16, description="Episodes per step.")
    generations: Annotated[int, Field(ge=2)] = Field(default=8, description="Episodes per task.")
    temperature: Annotated[float, Field(gt=0, le=2)] = 1
    max_tokens: Count = Field(default=512, description="Per reply.")
    reward_weights: dict[str, float] = Field(default={})

    @model_validator(mode="after")
    def _validate_batch(self) -> Self:
        if self.batch % self.generations:
            raise ValueError(f"batch ({self.batch}) must be a multiple of generations ({self.generations})")
        return self


MethodConfig = TrainingConfig | DpoConfig | GrpoConfig


class ServingConfig(StrictModel):
    engine: Literal["auto", "transformers", "vllm"] = Field(default="auto", description="vLLM on a GPU.")
    precision: Precision = "bf16"
    gpus: Annotated[int, Field(ge=1, le=64)] = Field(default=1, description="For vLLM's tensor parallelism.")
    max_length: Count = Field(default=8192, description="Prompt and reply together, in tokens.")
    max_rank: Annotated[int, Field(ge=1, le=512)] = Field(default=64, description="vLLM's maximum LoRA rank.")
    tool_parser: Text = Field(default="hermes", description="vLLM's parser for the chat template's calls.")
    vllm_options: list[str] = Field(default=[], description="Passed to `vllm serve`.")
