"""Reads users' UTF-8 text files, within a size limit."""

from io import BytesIO, TextIOWrapper
from pathlib import Path

from enders_common.errors import UserError

MAX_FILE_BYTES = 5_000_000


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise UserError(f"{path} is over the limit of {max_bytes // 10**6} MB")
        text = TextIOWrapper(BytesIO(content), "utf-8-sig").read()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8")
    if not text.strip():
        raise UserError(f"{path} is empty")
    return text


def read_named_text(path: Path) -> dict[str, str]:
    return {"name": path.name, "text": read_text(path)}
