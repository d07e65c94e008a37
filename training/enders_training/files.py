"""Reads, writes and hashes the files of datasets and adapters."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from enders_common.errors import UserError, format_first_error


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def read_record[Record: BaseModel](path: Path, schema: type[Record], remedy: str) -> Record:
    try:
        return schema.model_validate_json(path.read_bytes())
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}; {remedy}") from error
    except ValidationError as error:
        raise UserError(f"{path} is damaged ({format_first_error(error.errors())}); {remedy}") from None


def write_record(path: Path, record: BaseModel) -> None:
    write_atomically(path, [record.model_dump_json(indent=2).encode(), b"\n"])


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """Write to a temporary file and rename it, so that readers never see a partial file."""
    temporary_path = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary_path.open("wb") as file:
            file.writelines(chunks)
        temporary_path.replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error


def compute_sha256(*paths: Path) -> str:
    """Hash the concatenated files, like `cat PATHS | sha256sum`."""
    digest = hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        except OSError as error:
            raise UserError(f"cannot read {path}: {error.strerror}") from error
    return digest.hexdigest()


def compute_directory_sha256(directory: Path) -> str:
    """Hash the directory's top-level, non-hidden files. Returns "" for a non-directory, such as a Hub id."""
    return (
        compute_sha256(*sorted(filter(Path.is_file, directory.glob("[!.]*")))) if directory.is_dir() else ""
    )
