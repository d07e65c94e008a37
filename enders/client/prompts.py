"""Resolves a prompt argument, which is a built-in prompt's name or a file's path."""

from pathlib import Path

from enders_common.serialization.files import read_named_text


def is_file_path(prompt: str) -> bool:
    """A path contains a dot or a slash, and a built-in name does not."""
    return bool(Path(prompt).suffix) or Path(prompt).name != prompt


def read_prompt(prompt: str, directory: Path = Path()) -> str | dict[str, str]:
    return read_named_text(directory / Path(prompt).expanduser()) if is_file_path(prompt) else prompt
