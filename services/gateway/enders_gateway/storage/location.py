"""Finds the embedded store's directory, and moves into it a store that version 0.2.0 misplaced.

That version percent-encoded the path, so the store of `my data` is in `my%20data/clickhouse`. That is also
the correct path for a data directory named `my%20data`, so ownership is established before each move.
"""

import errno
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout

from enders_common.errors import UserError
from enders_common.settings import Settings

log = logging.getLogger(__name__)

_STORE_NAME, _LOCK_NAME = "clickhouse", "store.lock"
# A store that contains this file belongs to the data directory that contains it.
_MARKER_NAME = "in-data-directory"


def create_store_lock(home: Path) -> FileLock:
    return FileLock(home / _LOCK_NAME, thread_local=False, mode=0o600)


def prepare_store_directory(settings: Settings) -> Path:
    """Returns the store's directory, created or moved if necessary. The caller must hold the store lock."""
    with settings.translate_os_errors():
        _relocate_store(settings.home)
    return settings.get_directory(_STORE_NAME)


def _relocate_store(home: Path) -> None:
    target, encoded_home = home / _STORE_NAME, _encode_path(home)
    if decoded_home := _find_other_owner(home):
        # `target` holds the store of another data directory, which must get it back first.
        with _lock_other_home(decoded_home):
            _relocate_store(decoded_home)
    source, complete_copy = encoded_home / _STORE_NAME, target.with_suffix(".copied")
    if not complete_copy.exists() and _has_misplaced_store(home):
        source.chmod(0o700)
        if _contains_store(target):
            log.warning(
                "version 0.2.0 left a second store in %s; to add its runs, run `enders backup FILE` with "
                "ENDERS_HOME=%s, and then `enders restore FILE` as usual",
                source,
                encoded_home,
            )
        else:
            _rename_or_copy(source, target, complete_copy)
            _clean_up_encoded_home(encoded_home, home)
    if complete_copy.exists():
        if source.exists():
            shutil.rmtree(source)
        complete_copy.replace(target)
        _clean_up_encoded_home(encoded_home, home)
    if not (target / _MARKER_NAME).exists():
        target.mkdir(mode=0o700, exist_ok=True)
        (target / _MARKER_NAME).touch(0o600)


def _encode_path(path: Path) -> Path:
    return Path(quote(os.fsencode(path)))


def _contains_store(directory: Path) -> bool:
    return (directory / "metadata").exists()


def _find_other_owner(home: Path) -> Path | None:
    """Returns the data directory whose misplaced store is inside `home`, if there is one."""
    decoded_home = Path(unquote(str(home)))
    return decoded_home if _encode_path(decoded_home) == home and _has_misplaced_store(decoded_home) else None


def _has_misplaced_store(home: Path) -> bool:
    target, encoded_home = home / _STORE_NAME, _encode_path(home)
    source = encoded_home / _STORE_NAME
    if source.resolve() == target.resolve() or not _contains_store(source):
        return False
    if (source / _MARKER_NAME).exists() or not home.is_dir():
        return False
    if source.stat().st_uid not in (os.geteuid(), home.stat().st_uid):
        return False
    # Version 0.2.0 created `target` and left it empty, whenever it opened `source` instead.
    has_opened_source = target.is_dir() and (not any(target.iterdir()) or bool(_find_other_owner(home)))
    return has_opened_source or not (encoded_home / _LOCK_NAME).exists()


@contextmanager
def _lock_other_home(home: Path) -> Iterator[None]:
    try:
        with create_store_lock(home).acquire(blocking=False):
            yield
    except Timeout:
        raise UserError(
            f"{_encode_path(home)} contains the store of {home}, which another process has open; end it"
        ) from None


def _rename_or_copy(source: Path, target: Path, complete_copy: Path) -> None:
    """Between file systems, creates `complete_copy` instead of `target`, and only once it is durable."""
    (target / _MARKER_NAME).unlink(missing_ok=True)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        partial_copy = target.with_suffix(".partial")
        shutil.rmtree(partial_copy, ignore_errors=True)
        partial_copy.mkdir(mode=0o700)
        shutil.copytree(source, partial_copy, symlinks=True, dirs_exist_ok=True)
        os.sync()
        partial_copy.replace(complete_copy)
        os.sync()


def _clean_up_encoded_home(encoded_home: Path, home: Path) -> None:
    with suppress(OSError):
        if (encoded_home / _LOCK_NAME).exists():
            # It is a data directory too, and this is the evidence that `_has_misplaced_store` needs for it.
            (encoded_home / _STORE_NAME).mkdir(mode=0o700)
        for directory in (encoded_home, *encoded_home.parents):
            if home.is_relative_to(directory):
                break
            directory.rmdir()
