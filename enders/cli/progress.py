"""Waits for a run, printing its progress to stderr, then prints the result and sets the exit status."""

import sys
import threading
import time
from collections.abc import Callable

import typer
from rich import progress as rich_progress
from rich.console import Console
from rich.markup import escape

from enders.agents.turn_queue import TurnQueue
from enders.cli.fork_output import print_fork, print_probe
from enders.cli.gates import enforce_gates
from enders.cli.scorecard import print_scorecard
from enders.cli.shared import EXIT_INCOMPLETE, escape_control_characters, print_error, print_json
from enders.cli.terminal_agent import run_terminal_agent
from enders.client import Client
from enders_api.schemas import Progress, RunSummary
from enders_common.errors import NotFoundError, UserError

# The interval between progress lines when stderr is not a terminal.
_LOG_INTERVAL_SECONDS = 30
_WARNING_DELAY_SECONDS = 12


def follow_run(
    client: Client,
    run_id: str,
    start: Callable[[], object],
    as_json: bool,
    turn_queue: TurnQueue | None = None,
    as_fork: bool = False,
) -> None:
    try:
        _start_with_delay_notice(start)
        if turn_queue:
            turn_queue.close_after(lambda: client.wait(run_id))
            run_terminal_agent(turn_queue)
        summary = wait_with_progress(client, run_id)
    except KeyboardInterrupt as interrupt:
        summary = cancel_on_interrupt(client, run_id, interrupt)
    if summary.probed_run:
        (print_json if as_json else print_probe)(client.probe_outcome(run_id))
    elif as_json:
        print_json(client.fork_outcome(run_id) if as_fork else summary)
    elif summary.parent:
        print_fork(client.fork_outcome(run_id))
    elif any(group.scored for group in summary.groups):
        print_scorecard(summary)
    if summary.status != "complete":
        cause = "; ".join(problem.rstrip(".") for problem in summary.problems) or "some episodes are unscored"
        if summary.needs_change:
            raise UserError(cause)
        print_error(f"{cause}. `enders resume {run_id}` continues the run")
        raise typer.Exit(EXIT_INCOMPLETE)
    enforce_gates(summary.gates)


def cancel_on_interrupt(
    client: Client, run_id: str, interrupt: KeyboardInterrupt, shard: str | None = None
) -> RunSummary:
    print(
        "stopping: storing the calls in flight; press Ctrl-C again to abandon them",
        file=sys.stderr,
        flush=True,
    )
    try:
        return client.cancel(run_id, shard)
    except NotFoundError:
        raise interrupt from None
    except KeyboardInterrupt:
        print_error(f"abandoned the calls in flight. `enders resume {run_id}` continues the run")
        raise typer.Exit(EXIT_INCOMPLETE) from None


def _start_with_delay_notice(start: Callable[[], object]) -> None:
    """Prints a notice if `start` blocks, as it does during an outage, before any progress exists."""
    notice = "waiting: the launch has not completed yet; a service or the store may be unreachable"
    timer = threading.Timer(_LOG_INTERVAL_SECONDS, print, [notice], {"file": sys.stderr})
    timer.start()
    try:
        start()
    finally:
        timer.cancel()


def wait_with_progress(client: Client, run_id: str, shard: str | None = None) -> RunSummary:
    console = Console(stderr=True)
    columns = (
        run_id,
        rich_progress.BarColumn(),
        rich_progress.MofNCompleteColumn(),
        "{task.description}",
        rich_progress.TimeRemainingColumn(),
    )
    next_log_time, reported_problems = 0.0, set[str]()
    start_time = time.monotonic()
    with rich_progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)

        def show_progress(progress: Progress) -> None:
            nonlocal next_log_time
            failed = f", {progress.provider_failures} provider failures" if progress.provider_failures else ""
            text = f"episodes, {progress.decisions:,} decisions{failed}"
            if progress.checking:
                text += f"; checking {', '.join(progress.checking)}"
            bar.update(task, completed=progress.scored, total=progress.episodes, description=escape(text))
            # A short run reports its problems only once, in the final error message.
            is_slow = time.monotonic() - start_time > _WARNING_DELAY_SECONDS
            for problem in [
                message
                for message in progress.problems
                if is_slow and progress.running and message not in reported_problems
            ]:
                reported_problems.add(problem)
                console.print(
                    f"warning: {escape_control_characters(problem)}",
                    markup=False,
                    highlight=False,
                    soft_wrap=True,
                )
            if (
                not console.is_terminal
                and (progress.decisions or is_slow)
                and time.monotonic() > next_log_time
            ):
                next_log_time = time.monotonic() + _LOG_INTERVAL_SECONDS
                print(f"{run_id} {progress.scored}/{progress.episodes} {text}", file=sys.stderr)

        return client.wait(run_id, show_progress, shard)
