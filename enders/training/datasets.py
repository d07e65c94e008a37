"""Builds a dataset from stored runs and authored files."""

from collections.abc import Sequence
from pathlib import Path

from enders.client import Client
from enders_common.errors import UserError
from enders_common.plugin.training import SeatRecord
from enders_common.serialization.files import read_text
from enders_training.data.authored import parse_authored_examples
from enders_training.data.card import DatasetCard, DatasetKind, DatasetProvenance, RunSource
from enders_training.data.dataset import Dataset
from enders_training.files import compute_sha256


def build_dataset(
    client: Client,
    run_ids: Sequence[str],
    output: Path,
    authored: Sequence[Path] = (),
    approved_only: bool = False,
    kind: DatasetKind = "supervised",
    corrections: bool = False,
    lawful_limit: int | None = None,
) -> DatasetCard:
    """A preference dataset always uses corrections."""
    if authored and kind == "preference":
        raise UserError("authored examples are supervised; omit them, or use --kind supervised")
    authored_examples = [
        example for path in authored for example in parse_authored_examples(path.name, read_text(path))
    ]
    runs = [client.summary(run_id) for run_id in dict.fromkeys(run_ids)]
    provenance = DatasetProvenance(
        runs=[
            RunSource(
                **run.model_dump(exclude={"models"}),
                models=[model["name"] for model in run.models],
                is_fork=bool(run.parent),
            )
            for run in runs
        ],
        authored_files={path.name: compute_sha256(path) for path in authored},
        approved_only=approved_only,
        kind=kind,
        lawful_limit=lawful_limit,
    )
    seats = (
        seat
        for run in runs
        for seat in client.conversations(run.run_id, SeatRecord, corrections or kind == "preference")
    )
    return Dataset(output).build_files(seats, authored_examples, provenance)
