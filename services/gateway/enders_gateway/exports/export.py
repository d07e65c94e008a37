"""A run's episodes, steps or findings in a file format, streamed page by page."""

import asyncio
import io
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, starmap
from typing import Any, Literal, Protocol

import orjson
from pydantic import BaseModel

from enders_api.schemas import EpisodeSummary, RunSummary, Step
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import EpisodeState
from enders_gateway.exports import flat_rows
from enders_gateway.exports.inspect_log import generate_inspect_log
from enders_gateway.runs import transcripts
from enders_gateway.runs.transcripts import Row
from enders_gateway.storage.run_store import RunStore

Table = Literal["episodes", "steps", "findings"]
Format = Literal["jsonl", "csv", "parquet", "inspect"]

MEDIA_TYPES = {
    "jsonl": "application/jsonl",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    # Not `application/json`, which the redaction middleware would buffer.
    "inspect": "application/octet-stream",
}


class _RowWriter(Protocol):
    def write_rows(self, rows: Iterable[Row]) -> bytes: ...

    def finish_file(self) -> bytes: ...


async def generate_export(
    store: RunStore, run: RunSummary, table: Table, file_format: Format, is_flat: bool = False
) -> AsyncIterator[bytes]:
    if file_format == "inspect":
        async for chunk in generate_inspect_log(store, run):
            yield chunk
        return
    columns, pages = await _open_table(store, run.run_id, table, is_flat)
    # In a thread, so that encoding overlaps the next read and does not stall live clocks.
    writer = await asyncio.to_thread(_create_writer, file_format, columns)
    async for rows in pages:
        yield await asyncio.to_thread(writer.write_rows, rows)
    yield writer.finish_file()


async def _open_table(
    store: RunStore, run_id: str, table: Table, is_flat: bool
) -> tuple[Mapping[str, Any], AsyncIterator[Iterator[Row]]]:
    """Returns the type of each column, and the pages of rows. The table `findings` is always flat."""
    if table == "findings":
        return flat_rows.FINDING_COLUMNS, _read_record_rows(store, run_id, flat_rows.generate_finding_rows)
    if table == "steps" and is_flat:
        return flat_rows.STEP_COLUMNS, _read_record_rows(store, run_id, flat_rows.generate_step_rows)
    if table == "steps":
        pages = _read_record_rows(store, run_id, lambda _, record: transcripts.build_step_rows(record))
        return _get_annotations(Step), pages
    if is_flat:
        metrics = await flat_rows.list_metric_columns(store, run_id)
        pages = _read_episode_rows(store, run_id, partial(flat_rows.build_episode_row, metrics=metrics))
        return flat_rows.get_episode_columns(metrics), pages
    return _get_annotations(EpisodeSummary), _read_episode_rows(store, run_id, transcripts.build_episode_row)


def _get_annotations(model: type[BaseModel]) -> dict[str, Any]:
    return {name: field.annotation for name, field in model.model_fields.items()}


def _create_writer(file_format: Format, columns: Mapping[str, Any]) -> _RowWriter:
    if file_format == "jsonl":
        return _JsonlWriter()
    # Arrow is slow to import.
    from enders_gateway.exports.tables import CsvWriter, ParquetWriter

    return CsvWriter(columns) if file_format == "csv" else ParquetWriter(columns)


async def _read_episode_rows(
    store: RunStore, run_id: str, build_row: Callable[[EpisodeState], Row]
) -> AsyncIterator[Iterator[Row]]:
    async for page in store.iterate_episode_pages(run_id, size=5_000):
        yield map(build_row, page)


async def _read_record_rows(
    store: RunStore, run_id: str, build_rows: Callable[[EpisodeState, list[Entry]], Iterable[Row]]
) -> AsyncIterator[Iterator[Row]]:
    async for page in store.iterate_record_pages(run_id):
        yield chain.from_iterable(starmap(build_rows, page))


class _JsonlWriter:
    def write_rows(self, rows: Iterable[Row]) -> bytes:
        lines = io.BytesIO()
        lines.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
        return lines.getvalue()

    def finish_file(self) -> bytes:
        return b""
