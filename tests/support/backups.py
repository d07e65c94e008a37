"""Writes and edits backup files."""

from enders.runtime.backups import create_backup
from enders_gateway.backups.backup_file import open_backup_writer, read_writes


def write_backup_file(settings, path, *run_ids):
    with path.open("wb") as file:
        create_backup(settings, file, run_ids)
    return path


def rewrite_backup(source_path, target_path, edit_write):
    with (
        source_path.open("rb") as source,
        target_path.open("wb") as target,
        open_backup_writer(target) as append_write,
    ):
        for write in read_writes(source):
            edit_write(write)
            append_write(write)
    return target_path
