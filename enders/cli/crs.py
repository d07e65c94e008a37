"""The `enders crs` commands."""

import asyncio
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from enders.cli.shared import EXIT_GATE_FAILED, EXIT_INCOMPLETE, Json, escape_control_characters, print_json
from enders_common.errors import ServiceError, UserError
from enders_common.serialization.files import read_text

if TYPE_CHECKING:
    from enders_ledger_street.simulation.crs.snapshot import Snapshot

app = typer.Typer(help="Save and compare the CRS sandbox's answers.", rich_markup_mode=None)


@app.command("snapshot")
def save_snapshot(output: Annotated[Path, Option(metavar="FILE", help="A new file.")]) -> None:
    """Save every product's answer for each persona in CRS_PERSONAS, for `run desk --snapshot`."""
    if output.exists() or not output.parent.is_dir():
        raise UserError(f"{output} must be a new file in an existing directory")
    snapshot, is_complete = _fetch_snapshot(None)
    output.write_text(snapshot.to_json())
    print(f"Saved the answers for {', '.join(snapshot.personas)} in {output}.")
    raise typer.Exit(0 if is_complete else EXIT_INCOMPLETE)


@app.command("drift")
def report_drift(saved: Annotated[Path, Argument(metavar="SNAPSHOT")], as_json: Json = False) -> None:
    """Query the sandbox and list the answers that differ from a snapshot's. Exits 1 if any do."""
    from enders_ledger_street.simulation.crs.snapshot import Snapshot

    previous = Snapshot.parse_text(saved.name, read_text(saved))
    current, is_complete = _fetch_snapshot(previous.queries)
    changes = list(previous.find_changes(current))
    if as_json:
        print_json(changes)
    else:
        for change in changes:
            old_value, new_value = (json.dumps(change[key]) for key in ("was", "is"))
            print(
                escape_control_characters(
                    f"{change['persona']} {change['product']}: was {old_value}, is {new_value}"
                )
            )
        print(f"{len(changes)} of {len(current.queries)} answers have changed.")
    raise typer.Exit(EXIT_GATE_FAILED if changes else 0 if is_complete else EXIT_INCOMPLETE)


def _fetch_snapshot(queries: Iterable[tuple[str, str]] | None) -> tuple[Snapshot, bool]:
    from enders_common.rpc.brain_client import FaultError
    from enders_common.settings import load_settings
    from enders_ledger_street.simulation.crs.sandbox import SandboxClient
    from enders_ledger_street.simulation.crs.snapshot import Snapshot

    sandbox = SandboxClient(load_settings())
    try:
        snapshot, problems = asyncio.run(Snapshot.fetch_answers(sandbox, list(queries or sandbox.queries)))
    except FaultError as error:
        raise (UserError if error.fault.needs_change else ServiceError)(str(error)) from None
    for problem in problems:
        print(f"warning: {escape_control_characters(problem)}", file=sys.stderr)
    return snapshot, not problems
