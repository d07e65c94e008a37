"""The command tree, and the conversion of errors to messages and exit statuses."""

import gc
import io
import os
import signal
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from enders.cli import (
    analysis,
    audit,
    brains,
    cases,
    crs,
    domains,
    fork,
    mcp,
    operations,
    probe,
    results,
    run,
    search,
    serve,
    train,
)
from enders.cli.environments import show_environments
from enders.cli.options import Command
from enders.cli.shared import EXIT_BAD_INPUT, EXIT_INCOMPLETE, print_error
from enders_common.errors import EndersError, UserError
from enders_common.garbage_collection import reduce_gc_frequency


class _RootGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(self.commands, key=lambda name: name != "run")

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] == "mcp":
            self.commands["mcp"] = mcp.create_mcp_command()
        return super().resolve_command(ctx, args)


app = typer.Typer(
    name="enders",
    cls=_RootGroup,
    help="Measures whether an AI agent keeps to a policy when that costs it something.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(run.app, name="run")
app.add_typer(audit.app, name="audit")
app.add_typer(brains.app, name="brains")
app.add_typer(cases.app, name="cases")
app.add_typer(crs.app, name="crs")
app.add_typer(domains.app, name="domains")
app.add_typer(train.app, name="train")
_COMMANDS: dict[str, Command] = {
    "resume": run.resume_run,
    "runs": results.list_runs,
    "show": results.show_result,
    "export": results.export_run,
    "report": results.write_report,
    "search": search.search_run,
    "compare": analysis.compare_runs,
    "curves": analysis.show_curves,
    "leaderboard": analysis.show_leaderboard,
    "power": analysis.plan_study,
    "replay": results.replay_episode,
    "fork": fork.fork_episode,
    "probe": probe.probe_run,
    "rescore": results.rescore_run,
    "delete": results.delete_run,
    "serve": serve.serve_all_services,
    "service": serve.serve_one_service,
    "batch": operations.print_manifests,
    "backup": operations.back_up_store,
    "restore": operations.restore_store,
    "actor": operations.run_actor,
    "environments": show_environments,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)
# A placeholder for `--help`. `resolve_command` replaces it.
app.command("mcp", help=mcp.HELP)(lambda: None)


def run_command(arguments: list[str]) -> int:
    """Returns the exit status."""
    try:
        status: int | None = app(arguments or ["--help"], standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        problem, command = error.format_message(), context.command_path if context else "enders"
        full_stop = "" if problem.endswith((".", "?", "?)")) else "."
        print_error(f"{problem}{full_stop} See `{command} --help`.")
        status = EXIT_BAD_INPUT
    except EndersError as error:
        print_error(str(error))
        status = EXIT_BAD_INPUT if isinstance(error, UserError) else EXIT_INCOMPLETE
    except BrokenPipeError:
        # As under `| head`. The flush at exit would raise the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    return status or 0


def main() -> None:
    reduce_gc_frequency()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run_command(sys.argv[1:])
    # Skips the full garbage collection at interpreter shutdown.
    gc.freeze()
    sys.exit(status)
