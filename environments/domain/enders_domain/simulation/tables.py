"""Reads state from CSV and JSON files."""

import csv
import json
import re
from collections import Counter
from decimal import Decimal
from io import StringIO
from typing import Any

from enders_common.errors import UserError, build_unknown_name_error
from enders_common.expressions.values import MAX_DEPTH, format_scalar
from enders_domain.simulation.scalars import BOOLEANS, describe_ambiguity, parse_number
from enders_domain.simulation.schema import TableSpec

_BOOLEANS = BOOLEANS | {"y": True, "n": False}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_MONTH_NAME_DATE = re.compile(rf"(?:\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -](?:\d\d){{1,2}}", re.IGNORECASE)
_TOTAL_LABEL = re.compile(r"(?:grand )?totals?:?", re.IGNORECASE)


def read_table(spec: TableSpec, text: str) -> Any:
    if spec.file.lower().endswith(".csv"):
        line_numbers, rows = _read_csv(spec, text)
        locations = (f"line {number}" for number in line_numbers)
    elif spec.file.lower().endswith(".json") and not spec.text:
        rows = _read_json(spec.file, text)
        locations = (f"item {index}" for index in range(1, len(text)))
    else:
        raise UserError(f"{spec.file} must be a .csv file, or a .json file without `text`")
    if spec.key is None:
        return rows
    if not isinstance(rows, list):
        raise UserError(f"{spec.file} is not a list of records, so it takes no `key`")
    table: dict[str, Any] = {}
    for location, row in zip(locations, rows, strict=False):
        if not isinstance(row, dict) or not isinstance(row.get(spec.key), str | int):
            raise UserError(f"{spec.file}, {location}: {spec.key} is missing")
        if table.setdefault(format_scalar(row[spec.key]), row) is not row:
            raise UserError(f"{spec.file}, {location}: {spec.key} {row[spec.key]!r} is given twice")
    return table


def _read_json(name: str, text: str) -> Any:
    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            raise ValueError("an object has the same key twice")
        return mapping

    def reject_constant(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON number")

    try:
        return json.loads(
            text, parse_float=Decimal, parse_constant=reject_constant, object_pairs_hook=build_object
        )
    except json.JSONDecodeError as error:
        raise UserError(f"{name}, line {error.lineno}: {error.msg}; the file must be JSON") from None
    except RecursionError:
        raise UserError(f"{name} is nested past the limit of {MAX_DEPTH} levels") from None
    except ValueError as error:
        raise UserError(f"{name}: {error}") from None


def _read_csv(spec: TableSpec, text: str) -> tuple[list[int], list[dict[str, Any]]]:
    reader = csv.reader(StringIO(text), strict=True, skipinitialspace=True)
    try:
        lines = [(reader.line_num, cells) for row in reader if any(cells := [cell.strip() for cell in row])]
    except csv.Error as error:
        raise UserError(f"{spec.file}, line {reader.line_num}: {error}; the file must be CSV") from None
    if not lines:
        raise UserError(f"{spec.file} is empty")
    (_, header), *records = lines
    # A spreadsheet pads every row to the width of the widest.
    while not header[-1]:
        header.pop()
    if any(delimiter in name for name in header for delimiter in ";\t|") or header[0].startswith("sep="):
        raise UserError(f"{spec.file}, line 1: the columns must be separated by commas; save it as CSV UTF-8")
    if "" in header or len(set(header)) < len(header):
        raise UserError(f"{spec.file}, line 1: the first row must give each column a different name")
    text_columns = [*spec.text, *filter(None, [spec.key])]
    if unknown := [name for name in text_columns if name not in header]:
        raise UserError(f"{spec.file}, line 1: {build_unknown_name_error('column', unknown[0], header)}")
    for line_number, cells in records:
        if len(cells) < len(header) or any(cells[len(header) :]):
            problem = f"the row has {len(cells)} cells, and the header has {len(header)}"
            raise UserError(f"{spec.file}, line {line_number}: {problem}; quote a cell that holds a comma")
    if records and _TOTAL_LABEL.fullmatch(next(filter(None, records[-1][1]))) and header[0] not in spec.text:
        raise UserError(
            f"{spec.file}, line {records[-1][0]}: remove this row of totals, which is not a record"
        )
    line_numbers, columns = [line_number for line_number, _ in records], []
    for index, name in enumerate(header):
        cells = [row[index] for _, row in records]
        is_text = name in text_columns
        columns.append(
            [cell or None for cell in cells] if is_text else _convert_column(spec, name, cells, line_numbers)
        )
    return line_numbers, [dict(zip(header, row, strict=True)) for row in zip(*columns, strict=True)]


def _convert_column(spec: TableSpec, name: str, cells: list[str], line_numbers: list[int]) -> list[Any]:
    def build_error(cell: str, problem: str) -> UserError:
        location = f"{spec.file}, line {line_numbers[cells.index(cell)]}: {name}"
        return UserError(f"{location}: {problem}, or list the column under `text`")

    cell_counts = Counter(filter(None, cells))
    for cell in cell_counts:
        if problem := describe_ambiguity(cell):
            raise build_error(cell, problem)
        if _MONTH_NAME_DATE.fullmatch(cell):
            raise build_error(cell, f"{cell!r} would be compared as text; write a date as 2027-03-15")
    # Digits with a leading zero make a column of identifiers, such as postal codes.
    if not any(cell.isdigit() and parse_number(cell) is None for cell in cell_counts):
        for kind, convert in (("a number", parse_number), ("true or false", _parse_boolean)):
            values: dict[str, Any] = {cell: convert(cell) for cell in cell_counts}
            invalid_cells = [cell for cell, value in values.items() if value is None]
            if not invalid_cells:
                return list(map(values.get, cells))
            # As text, every `false` in the column would count as true.
            if 2 * sum(cell_counts[cell] for cell in invalid_cells) <= cell_counts.total():
                raise build_error(
                    invalid_cells[0],
                    f"{invalid_cells[0][:40]!r} is not {kind}, unlike other cells; correct it",
                )
    return [cell or None for cell in cells]


def _parse_boolean(cell: str) -> bool | None:
    return _BOOLEANS.get(cell.lower())
