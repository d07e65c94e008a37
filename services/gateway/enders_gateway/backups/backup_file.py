"""The backup file: a sequence of write requests, which an embedded store or a server can replay."""

import gzip
import zlib
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from google.protobuf.message import DecodeError

from enders_api.v1.store_pb2 import ReadCatalogRequest, Registration, WriteRequest
from enders_common.error_info import build_public_error
from enders_common.errors import UserError
from enders_gateway.episodes.ids import format_episode_id
from enders_gateway.leases.lease_status import add_error
from enders_gateway.storage.run_store import RunStore, list_indexes

_MAGIC_BYTES, _FORMAT_VERSION = b"enders-backup ", 1


async def write_backup(store: RunStore, file: IO[bytes], run_ids: Sequence[str] = ()) -> int:
    """Returns the run count. Without `run_ids`, writes every run and the brain registry."""
    run_count = 0
    with open_backup_writer(file) as append_write:
        async for write in _iterate_writes(store, run_ids):
            append_write(write)
            run_count += len(write.runs)
    return run_count


@contextmanager
def open_backup_writer(file: IO[bytes]) -> Iterator[Callable[[WriteRequest], None]]:
    with gzip.GzipFile("", "wb", 3, file) as gzip_file:

        def append_write(write: WriteRequest) -> None:
            # A backup that failed just after an empty message would look complete.
            if message := write.SerializeToString():
                gzip_file.write(len(message).to_bytes(4) + message)

        gzip_file.write(b"%b%d\n" % (_MAGIC_BYTES, _FORMAT_VERSION))
        yield append_write
        # Closing after a failure would leave a valid gzip file, so a terminator marks a complete backup.
        gzip_file.write(bytes(4))


async def _iterate_writes(store: RunStore, run_ids: Sequence[str]) -> AsyncIterator[WriteRequest]:
    if not run_ids:
        run_ids = [listing.run.id for listing in await store.read_catalog(ReadCatalogRequest())]
        brains = await store.read_brains()
        registrations = [Registration(model=model) for model in brains.registered]
        yield WriteRequest(registrations=registrations, health=brains.health)
    for run_id in dict.fromkeys(run_ids):
        yield WriteRequest(runs=[(await store.read_run(run_id)).run])
        async for page in store.iterate_record_pages(run_id):
            for state, record in page:
                # A running episode may have begun another attempt since its state was read.
                state.attempt_id = record[0].attempt_id
            entries = (entry for _, record in page for entry in record)
            episodes = [state for state, _ in page]
            stored_facets = await store.read_facets(run_id, list_indexes(episodes))
            facets = {format_episode_id(run_id, index): value for index, value in stored_facets.items()}
            yield WriteRequest(entries=entries, episodes=episodes, facets=facets)
        # Last, so that their charges cover every record above.
        [run_state] = await store.read_run_states(run_id)
        leases = [lease for lease in run_state.leases if not lease.is_restore]
        for lease in leases:
            if not lease.is_released:
                lease.is_released = True
                add_error(lease, build_public_error("backed_up", "it had not ended when it was backed up"))
        if leases:
            yield WriteRequest(leases=leases)


def read_writes(file: IO[bytes]) -> Iterator[WriteRequest]:
    try:
        with gzip.GzipFile("", "rb", fileobj=file) as gzip_file:
            header = gzip_file.readline(100)
            if header != b"%b%d\n" % (_MAGIC_BYTES, _FORMAT_VERSION):
                if header.startswith(_MAGIC_BYTES):
                    raise UserError("a newer version wrote this backup; upgrade enders-bench")
                raise ValueError(header)
            # An empty message also has size 0, so only the last size in the file is the terminator.
            # Reaching the end of the file verifies the checksum.
            while (size := gzip_file.read(4)) != bytes(4) or gzip_file.peek(1):
                if len(size) < 4:
                    raise EOFError
                yield WriteRequest.FromString(gzip_file.read(int.from_bytes(size)))
    except (OSError, EOFError, ValueError, zlib.error, DecodeError) as error:
        raise UserError("this is not a complete file from `enders backup`; nothing was restored") from error
