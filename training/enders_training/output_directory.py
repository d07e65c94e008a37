"""Validates an adapter's output directory, and finds the checkpoint to resume from."""

from pathlib import Path

from enders_common.errors import UserError
from enders_training.files import read_record
from enders_training.manifest import MANIFEST_FILE, TrainingSpec

CHECKPOINT_DIRECTORY = "checkpoints"
JOB_FILE = f"{CHECKPOINT_DIRECTORY}/job.json"
# Training resumes from checkpoints and deletes them. An adapter beside a config.json loads with that model.
_CONFLICTING_PATTERNS = ("adapter_*", f"{CHECKPOINT_DIRECTORY}/[!.]*", "config.json")


def validate_output_directory(spec: TrainingSpec, output: Path) -> None:
    """Require that `output` contains this same job, or no file that the job would read or delete."""
    spec_path = next((path for path in (output / MANIFEST_FILE, output / JOB_FILE) if path.exists()), None)
    if spec_path is None:
        if output.is_file() or any(
            path for pattern in _CONFLICTING_PATTERNS for path in output.glob(pattern)
        ):
            raise UserError(f"{output} is already in use; choose another --output")
        return
    previous = read_record(spec_path, TrainingSpec, "choose another --output")
    # A review that leaves train.jsonl unchanged does not affect the weights.
    if previous.data.sha256 == spec.data.sha256:
        previous.data = spec.data
    # The base's hash is checked last, with its own error message.
    fields = [(name, value) for name, value in spec if name != "base_sha256"]
    if changed := [name for name, value in fields if getattr(previous, name) != value]:
        raise UserError(
            f"{output} was started with different settings ({', '.join(changed)}); choose another --output"
        )
    previous.require_unchanged_base(spec.base_sha256 or spec.base.revision, output)


def find_latest_checkpoint(checkpoints: Path) -> str | None:
    """The trainer writes its state file last, so a checkpoint without one is incomplete."""
    complete = [state.parent for state in checkpoints.glob("checkpoint-*/trainer_state.json")]
    return (
        str(max(complete, key=lambda directory: int(directory.name.rpartition("-")[2]))) if complete else None
    )
