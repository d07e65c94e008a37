"""Encodes pages of rows as CSV or Parquet. Nested values become JSON text."""

import io
from collections.abc import Iterable, Mapping, Sequence
from types import UnionType
from typing import Any, Literal, get_args, get_origin

import orjson
import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

from enders_gateway.runs.transcripts import Row

_SCALARS = {bool: pyarrow.bool_(), int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}
_FORMULA_PREFIX = r"^[\t-\r\x1c-\x1f\x85\pZ]*[=+\-@]"


def _get_column_type(annotation: Any) -> Any:
    if get_origin(annotation) is Literal:
        return str
    return get_args(annotation)[0] if isinstance(annotation, UnionType) else annotation


class _TableWriter:
    def __init__(self, annotations: Mapping[str, Any]) -> None:
        # Declared, since a column may be null throughout the first page.
        self._column_types = {name: _get_column_type(annotation) for name, annotation in annotations.items()}

    def _build_table(self, rows: Iterable[Row]) -> pyarrow.Table:
        page = list(rows)
        # An episode also has its task's own fields.
        for name, value in page[0].items() if page else ():
            self._column_types.setdefault(name, type(value))
        return pyarrow.table(
            {
                name: self._build_column([row[name] for row in page], column_type)
                for name, column_type in self._column_types.items()
            }
        )

    def _build_column(self, cells: Sequence[object], column_type: type) -> pyarrow.Array:
        if column_type in _SCALARS:
            return pyarrow.array(cells, _SCALARS[column_type])
        return pyarrow.array([None if cell is None else orjson.dumps(cell) for cell in cells], _SCALARS[str])


class CsvWriter(_TableWriter):
    _has_header = False

    def write_rows(self, rows: Iterable[Row]) -> bytes:
        table, sink = self._build_table(rows), io.BytesIO()
        if not self._has_header:
            sink.write(f"{','.join(table.column_names)}\n".encode())
            self._has_header = True
        pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=False))
        return sink.getvalue()

    def finish_file(self) -> bytes:
        return self.write_rows(())

    def _build_column(self, cells: Sequence[object], column_type: type) -> pyarrow.Array:
        if column_type in (bool, float):
            # Arrow would write 1.0 as 1, and a reader would then infer an integer column.
            return pyarrow.array([None if cell is None else str(cell) for cell in cells], _SCALARS[str])
        column = super()._build_column(cells, column_type)
        # A spreadsheet would run text that starts like a formula.
        return (
            pyarrow.compute.replace_substring_regex(column, _FORMULA_PREFIX, r"'\0")
            if column_type is str
            else column
        )


class ParquetWriter(_TableWriter):
    def __init__(self, annotations: Mapping[str, Any]) -> None:
        super().__init__(annotations)
        self._sink = io.BytesIO()
        self._file: Any = None

    def write_rows(self, rows: Iterable[Row]) -> bytes:
        table = self._build_table(rows)
        if not self._file:
            self._file = pyarrow.parquet.ParquetWriter(self._sink, table.schema, compression="zstd")
        if table.num_rows:
            self._file.write_table(table)
        return self._drain_buffer()

    def finish_file(self) -> bytes:
        opening = self.write_rows(())
        self._file.close()
        return opening + self._drain_buffer()

    def _drain_buffer(self) -> bytes:
        written = self._sink.getvalue()
        self._sink.seek(0)
        self._sink.truncate()
        return written
