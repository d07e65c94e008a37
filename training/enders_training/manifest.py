"""The adapter manifest: its base model, training settings, training data and weight hash."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from enders_common.errors import UserError
from enders_training.data.card import DatasetCard
from enders_training.files import compute_directory_sha256, compute_sha256, read_record
from enders_training.settings import BaseModelConfig, MethodConfig, Name

MANIFEST_FILE = "manifest.json"
TEMPLATE_FILE = "chat_template.jinja"
WEIGHT_FILES = ("adapter_config.json", "adapter_model.safetensors")


@dataclass(frozen=True)
class TrainingTasks:
    # Returns a new environment with the interface of `enders.make`.
    create_environment: Callable[[], Any]
    # The argument of `reset` for each task, in the order in which they are served.
    episode_indexes: Sequence[int]
    card: DatasetCard


class TrainingSpec(BaseModel):
    """All inputs that determine the adapter's weights."""

    name: Name
    base: BaseModelConfig
    base_sha256: str = Field(default="", description="Of a local base model. Absent in 0.1.0 manifests.")
    initial_adapter: str = Field(default="", description="The hash of the adapter that training began with.")
    training: MethodConfig
    data: DatasetCard = Field(description="Its `saw` includes the data of the initial adapter.")

    def require_unchanged_base(self, version: str, directory: Path) -> None:
        """`version` is the base directory's current SHA-256, or the base's commit on the Hub."""
        if (trained_version := self.base_sha256 or self.base.revision) and trained_version != version:
            raise UserError(
                f"{self.base.model} has changed since {directory} was trained on it "
                f"({trained_version[:12]} then, {version[:12] or 'missing'} now); "
                "restore its files, or train again with another --output"
            )


class AdapterManifest(TrainingSpec):
    sha256: str = Field(description="Of adapter_config.json followed by adapter_model.safetensors.")
    steps: int
    tokens: int = Field(description="The token count of the dataset.")
    learned_tokens: int = Field(description="The number of tokens that the loss covers.")
    losses: list[float] = Field(description="The training loss at each step.")
    rewards: list[float] = Field(default=[], description="For GRPO, the mean reward at each step.")
    device: str = ""
    dtype: str = Field(default="bfloat16", description="The type in which the model computed.")
    packages: dict[str, str]

    def create_continuation(
        self, name: str, training: MethodConfig, card: DatasetCard, directory: Path
    ) -> TrainingSpec:
        """Returns the spec of a job that starts from this adapter, which is in `directory`."""
        base_version = compute_directory_sha256(Path(self.base.model)) or self.base.revision
        self.require_unchanged_base(base_version, directory)
        shape = self.training.model_dump(include={"rank", "alpha"})
        for key, value in shape.items():
            if key in training.model_fields_set and getattr(training, key) != value:
                raise UserError(f"{directory} has {key} {value}, which further training keeps; omit --{key}")
        return TrainingSpec(
            name=name,
            base=self.base,
            base_sha256=self.base_sha256,
            initial_adapter=self.sha256,
            training=training.model_copy(update=shape),
            data=card.model_copy(update={"saw": self.data.saw.merge_exposure(card.saw)}),
        )


def compute_weights_sha256(directory: Path) -> str:
    return compute_sha256(*(directory / name for name in WEIGHT_FILES))


def read_manifest(directory: Path) -> AdapterManifest:
    manifest = read_record(
        directory / MANIFEST_FILE, AdapterManifest, "give the output of `enders train sft`"
    )
    if compute_weights_sha256(directory) != manifest.sha256:
        raise UserError(f"the weights in {directory} do not match its manifest; train it again")
    return manifest
