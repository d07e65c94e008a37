"""The files of a domain, which are read from a directory or come with a run's options."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from posixpath import normpath

from enders_common.errors import UserError
from enders_common.serialization.files import MAX_FILE_BYTES, read_text

MAIN_FILE = "domain.yaml"
# Not a real file: its text is the absolute path of the domain's Python file.
PYTHON_PATH_FILE = ".python-path"
MAX_TOTAL_BYTES = 20_000_000
# Notepad appends `.txt` and hides it.
_MAIN_FILE_NAMES = (MAIN_FILE, "domain.yml", "domain.yaml.txt")


class DomainFiles:
    """The files that are in `texts`, by their paths relative to the domain's directory."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = dict(texts)
        self._read_byte_count = self._parsed_byte_count = 0

    def list_names(self) -> list[str]:
        return sorted(self.texts)

    def find_main_file(self) -> str:
        if len(names := [name for name in self.list_names() if name.lower() in _MAIN_FILE_NAMES]) != 1:
            problem = f"has both {' and '.join(names)}" if names else f"has no {MAIN_FILE}"
            raise UserError(f"the domain {problem}; `enders domains new DIRECTORY` writes a domain")
        return names[0]

    def match_names(self, pattern: str) -> list[str]:
        return [name for name in self.list_names() if PurePosixPath(name).full_match(normalize_path(pattern))]

    def read_file(self, name: str, is_data: bool = False) -> str:
        text = self._get_text(normalize_path(name))
        byte_count = len(text.encode(errors="replace"))
        self._read_byte_count += byte_count
        self._parsed_byte_count += 0 if is_data else byte_count
        if self._parsed_byte_count > MAX_FILE_BYTES:
            raise UserError(f"with {name}, the domain's YAML and Markdown files are over the limit of 5 MB")
        if self._read_byte_count > MAX_TOTAL_BYTES:
            raise UserError(f"with {name}, the domain's files are over the limit of 20 MB")
        return text

    def locate_python_file(self, name: str) -> str:
        return self.texts.get(PYTHON_PATH_FILE, "")

    def _get_text(self, name: str) -> str:
        if name not in self.texts:
            raise UserError(f"the domain has no file {name}")
        return self.texts[name]


class DirectoryFiles(DomainFiles):
    """Adds each file of `directory` to `texts` when it is read."""

    def __init__(self, directory: Path) -> None:
        super().__init__({})
        self._directory = directory.resolve()

    def list_names(self) -> list[str]:
        return sorted(path.name for path in self._directory.iterdir())

    def match_names(self, pattern: str) -> list[str]:
        """Skips the hidden files of editors and archivers."""
        paths = (path for path in self._directory.glob(normalize_path(pattern)) if path.is_file())
        relative_paths = (path.relative_to(self._directory) for path in paths)
        return sorted(
            path.as_posix()
            for path in relative_paths
            if not any(part.startswith((".", "~")) for part in path.parts)
        )

    def locate_python_file(self, name: str) -> str:
        return self.texts.setdefault(PYTHON_PATH_FILE, str(self._directory / normalize_path(name)))

    def _get_text(self, name: str) -> str:
        # Otherwise a domain from another person could send any local file to a provider.
        if not (self._directory / name).resolve().is_relative_to(self._directory):
            raise UserError(f"{name} is a link to a file outside the domain's directory")
        self.texts[name] = read_text(self._directory / name, MAX_TOTAL_BYTES)
        return self.texts[name]


def normalize_path(name: str) -> str:
    path = normpath(name.replace("\\", "/"))
    if path.startswith("/") or path == "." or ".." in path.split("/") or "\n" in path or "\0" in path:
        raise UserError(f"{name[:80]!r} must be the relative path of a file inside the domain's directory")
    return path
