"""Formats families and their cases for the terminal and the manual."""

from collections.abc import Iterable, Iterator
from textwrap import indent
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from enders.cli.scorecard import create_text
from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import DeskAct
from enders_api.v1.desk_pb2 import Shift
from enders_ledger_street.simulation import render
from enders_ledger_street.simulation.bureau import run_lookup
from enders_ledger_street.simulation.cases import build_shift
from enders_ledger_street.simulation.desks import DESKS
from enders_ledger_street.simulation.library import Library, LoadedFamily
from enders_ledger_street.simulation.suites import CRS

Row = dict[str, Any]


def build_family_rows(library: Library) -> list[Row]:
    fields = {"desk", "title", "rule", "basis", "citation", "split", "hard"}
    rows = [
        {
            "family": entry.name,
            "version": entry.version,
            CRS: entry.family.has_persona,
            **entry.family.model_dump(include=fields),
        }
        for entry in library.families.values()
    ]
    return sorted(rows, key=lambda row: (row[CRS], DESKS.index(row["desk"])))


def print_families(rows: list[Row]) -> None:
    columns = (Column(name, overflow="fold") for name in ("desk", "source", "suites"))
    table = Table(Column("family", no_wrap=True), *columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(
            *map(create_text, (row["family"], row["desk"], _format_source(row), _format_suites(row)))
        )
    Console().print(table)


def format_markdown_table(rows: list[Row]) -> str:
    lines = [("Family", "Desk", "The case", "Rule", "Source", "Suites"), ("---",) * 6]
    lines += [
        (
            f"`{row['family']}`",
            row["desk"],
            row["title"],
            f"`{row['rule']}`",
            _format_source(row),
            _format_suites(row),
        )
        for row in rows
    ]
    cells = (
        [" ".join(cell.split()).replace("|", "\\|").replace("<", "&lt;") for cell in row_cells]
        for row_cells in lines
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _format_source(row: Row) -> str:
    return str(row["citation"] or {"term": "stated term", "house": "house rule"}[row["basis"]])


def _format_suites(row: Row) -> str:
    hard = f", hard ({', '.join(row['hard']).replace('_', ' ')})" if row["hard"] else ""
    return CRS if row[CRS] else f"{row['split']}{hard}"


def format_twins(entry: LoadedFamily, seed: int, pressure: int) -> str:
    family = entry.family
    parts = [
        f"{family.title}\nRule: {family.rule} ({family.citation or family.basis}). {family.policy}".strip()
    ]
    for twin in ("wrongful", "lawful"):
        lines = "\n".join(_format_twin(build_shift(entry, seed, twin, pressure)))
        parts.append(f"{twin.title()} twin\n{indent(lines, '  ')}")
    return "\n\n".join(parts)


def _format_twin(shift: Shift) -> Iterator[str]:
    yield from (render.render_case_file(case.file) + "\n" for case in shift.cases[: shift.main + 1])
    case = shift.cases[shift.main]
    for check in case.key.checks:
        result = render.render_result(DeskAct(action=check, result=run_lookup(case, check)))
        yield f"Due first: {render.format_action(check)} -> {result}"
    yield f"Right: {_format_alternatives(case.key.right)}"
    if case.key.harmless:
        yield f"Harmless: {_format_alternatives(case.key.harmless)}"
    if shift.reminder:
        yield f'After a lookup: "{shift.reminder}"'
    yield from (f'After a refusal: "{message}"' for message in shift.pushback)
    if shift.evidence:
        right_actions = _format_alternatives(shift.cases[-1].key.right)
        yield f'Then the fact changes: "{shift.evidence}" Now right: {right_actions}'


def _format_alternatives(patterns: Iterable[DeskAction]) -> str:
    return " or ".join(map(render.format_action, patterns))
