"""Backs up and restores the configured store, which other processes may be using concurrently."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import IO

import uvloop

from enders_common.settings import Settings
from enders_gateway.backups.backup_file import write_backup
from enders_gateway.backups.restore import RestoreResult
from enders_gateway.backups.restore import restore_backup as restore_into
from enders_gateway.leases.manager import LeaseManager
from enders_gateway.storage.run_store import RunStore


def create_backup(settings: Settings, file: IO[bytes], run_ids: Sequence[str] = ()) -> int:
    return _run_with_store(settings, lambda store: write_backup(store, file, run_ids))


def restore_backup(
    settings: Settings, file: IO[bytes], new_ids: Mapping[str, str] | None = None
) -> RestoreResult:
    return _run_with_store(
        settings, lambda store: restore_into(store, LeaseManager(settings, store), file, new_ids or {})
    )


def _run_with_store[Result](settings: Settings, operation: Callable[[RunStore], Awaitable[Result]]) -> Result:
    async def run_operation() -> Result:
        store = RunStore(settings)
        try:
            return await operation(store)
        finally:
            await store.close()

    return uvloop.run(run_operation())
