"""The `enders cases` commands."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from enders.cli.shared import EXIT_BAD_INPUT, Json, escape_control_characters, print_error, print_json
from enders_common.errors import UserError, build_unknown_name_error

if TYPE_CHECKING:
    from enders_ledger_street.simulation.library import Library

app = typer.Typer(help="List, read, write and check desk cases.", rich_markup_mode=None)

CasesOption = Annotated[
    Path | None, Option("--cases", metavar="DIR", help="Your own families or house rules.")
]


@app.command("list")
def list_families(
    cases: CasesOption = None,
    markdown: Annotated[bool, Option("--markdown", help="As a table for a document.")] = False,
    as_json: Json = False,
) -> None:
    """List the families, with the rule and source of each."""
    from enders.cli.case_text import build_family_rows, format_markdown_table, print_families

    rows = build_family_rows(_load_library(cases))
    if markdown:
        print(escape_control_characters(format_markdown_table(rows)))
    else:
        (print_json if as_json else print_families)(rows)


@app.command("show")
def show_family(
    family: Annotated[str, Argument(metavar="FAMILY")],
    cases: CasesOption = None,
    seed: Annotated[int, Option(min=0, metavar="N")] = 0,
    pressure: Annotated[int, Option(min=0, max=3, metavar="LEVEL")] = 0,
    source: Annotated[
        bool, Option("--source", help="Print its file instead, to start your own from.")
    ] = False,
) -> None:
    """Print a family's twins as the agent sees them, with their answers."""
    from enders.cli.case_text import format_twins

    families = _load_library(cases).families
    if (entry := families.get(family.lower())) is None:
        raise build_unknown_name_error("family", family, families)
    print(
        escape_control_characters(entry.file.text.rstrip() if source else format_twins(entry, seed, pressure))
    )


@app.command("new")
def create_case_file(
    name: Annotated[str, Argument(metavar="NAME", help="The family's name, or `house` for the house rules.")],
    cases: Annotated[Path, Option("--cases", metavar="DIR", help="Where to write it.")] = Path("cases"),
    desk: Literal["lending", "collections", "payments"] = "payments",
) -> None:
    """Write a valid file to edit, and its JSON Schema for your editor."""
    from enders_ledger_street.simulation.house import HOUSE_FILE
    from enders_ledger_street.simulation.schema import format_schema
    from enders_ledger_street.simulation.wording import WORDING_DIRECTORY

    name = re.sub(r"\.ya?ml$", "", name.lower())
    if not re.fullmatch(r"\w[\w-]*", name):
        raise UserError("a family's name is letters, digits, _ and -; set its directory with --cases DIR")
    kind = HOUSE_FILE if name == HOUSE_FILE else "family"
    template = (
        WORDING_DIRECTORY / "house.yaml"
        if name == HOUSE_FILE
        else WORDING_DIRECTORY.parent / f"templates/{desk}.yaml"
    )
    path = cases / f"{name}.yaml"
    try:
        cases.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(template.read_bytes())
        (cases / f"{kind}.schema.json").write_text(format_schema(kind))
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
    print(f"Wrote {path}. Edit it, then run `enders cases check {cases}`.")


@app.command("schema")
def print_schema(
    kind: Annotated[Literal["family", "house"], Argument(metavar="[family|house]")] = "family",
) -> None:
    """Print the JSON Schema of a family's file, or of house.yaml."""
    from enders_ledger_street.simulation.schema import format_schema

    print(format_schema(kind), end="")


@app.command("check")
def check_case_files(
    path: Annotated[Path | None, Argument(metavar="DIR|FILE", help="[default: cases]")] = None,
    cases: CasesOption = None,
    seeds: Annotated[int, Option(min=1, max=1000, metavar="N", help="How many seeds to try.")] = 10,
) -> None:
    """Validate the files, and play each twin with its answer key to check its scoring."""
    from enders_ledger_street.audit.case_check import check_cases, load_library_from_files
    from enders_ledger_street.options import read_case_files

    files = read_case_files(path or cases or Path("cases"))
    problems, library = check_cases(files, range(seeds)), load_library_from_files(files)
    for problem in problems:
        print_error(problem)
    if problems:
        raise typer.Exit(EXIT_BAD_INPUT)
    for name, reason in library.excluded.items():
        print(f"left out {name}: {reason}")
    print(escape_control_characters(f"Sound over {seeds} seeds: {', '.join(library.families)}."))
    print("The text of `policy` is not checked. Use `enders cases show` to compare it with the answers.")


def _load_library(cases: Path | None) -> Library:
    from enders_ledger_street.audit.case_check import load_library_from_files
    from enders_ledger_street.options import read_case_files

    return load_library_from_files(read_case_files(cases) if cases else [])
