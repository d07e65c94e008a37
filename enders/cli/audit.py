"""`enders audit`: checks of the benchmark itself, with built-in agents and fixed seeds."""

import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from enders.cli.options import build_command
from enders.cli.shared import EXIT_GATE_FAILED, Json, print_json
from enders_common.errors import UserError
from enders_common.plugin.audit import Audit


class _AuditCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        from enders_common.plugin.registry import list_environments

        return [environment.name for environment in list_environments() if environment.load_audit()]

    def get_command(self, ctx: Any, name: str) -> Any:
        from enders_common.plugin.registry import get_environment

        if (audit := get_environment(name).load_audit()) is None:
            raise UserError(f"environment {name!r} has no audit")
        option = typer.Option(min=audit.seed_counts[0], max=audit.seed_counts[-1], help=audit.seeds_help)

        def run_audit(
            seeds: Annotated[int, option] = audit.default_seed_count, as_json: Json = False
        ) -> None:
            _run_audit(name, audit, seeds, as_json)

        return build_command(name, run_audit, f"{audit.description} Exits 1 if any check fails.")


app = typer.Typer(
    cls=_AuditCommands, help="Check that an environment measures what it claims to.", rich_markup_mode=None
)


def _run_audit(environment: str, audit: Audit, seeds: int, as_json: bool) -> None:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Auditing", total=audit.count_jobs(seeds))
        checks = audit.run(seeds, min(8, os.cpu_count() or 1), lambda: bar.advance(task))
    passed = all(check.passed for check in checks)
    if as_json:
        print_json({"environment": environment, "seeds": seeds, "passed": passed, "checks": checks})
    else:
        for check in checks:
            print(f"{'ok  ' if check.passed else 'FAIL'}  {check.name}: {check.measured}")
    if not passed:
        raise typer.Exit(EXIT_GATE_FAILED)
