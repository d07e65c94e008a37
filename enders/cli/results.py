"""`enders runs`, `show`, `export`, `report`, `replay`, `rescore` and `delete`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from enders.cli.gates import GateOptions, enforce_gates
from enders.cli.options import expand_option_groups
from enders.cli.shared import (
    EXIT_GATE_FAILED,
    EXIT_INCOMPLETE,
    GatewayUrl,
    Json,
    create_client,
    print_error,
    print_json,
)
from enders.integrations.inspect_eval import convert_to_eval
from enders_common.errors import UserError


def list_runs(
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Only the newest N.")] = None,
    environment: Annotated[str | None, Option(metavar="NAME")] = None,
    model: Annotated[str | None, Option(metavar="M")] = None,
    status: Literal["running", "complete", "incomplete"] | None = None,
    search: Annotated[str | None, Option(metavar="TEXT", help="Part of the name or the id.")] = None,
    parent: Annotated[str | None, Option(metavar="RUN|EPISODE", help="Only its forks and probes.")] = None,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """List the runs, newest first."""
    from enders.cli.scorecard import print_runs

    with create_client(gateway) as client:
        results = client.runs(
            limit, environment=environment, model=model, status=status, search=search, parent=parent
        )
    (print_json if json else print_runs)(results)


@expand_option_groups
def show_result(
    target: Annotated[str, Argument(metavar="RUN|EPISODE", help="Episodes are RUN.0, RUN.1 and so on.")],
    full: Annotated[bool, Option("--full", help="Add a run's breakdowns, or all that an agent saw.")] = False,
    findings: Annotated[bool, Option("--findings", help="List only the findings.")] = False,
    gateway: GatewayUrl = None,
    json: Json = False,
    *,
    gates: GateOptions,
) -> None:
    """Show a run's scorecard, or an episode's transcript."""
    from enders.cli.findings import iterate_findings, print_findings
    from enders.cli.fork_output import print_fork, print_probe
    from enders.cli.scorecard import print_problems, print_scorecard
    from enders.cli.transcript import print_transcript

    is_gated = bool(gates.fail_under or gates.fail_over)
    if findings and is_gated:
        raise UserError("a gate is shown with the scorecard; omit --findings")
    with create_client(gateway) as client:
        if findings:
            results = iterate_findings(client, target)
            print_json(list(results)) if json else print_findings(results)
            return
        if "." in target and not is_gated:
            episode = client.episode(target)
            print_json(episode) if json else print_transcript(episode, full)
            return
        summary = client.summary(target)
        if is_gated:
            summary.gates = client.gates(target, **gates.to_request_fields())
        if summary.probed_run:
            (print_json if json else print_probe)(client.probe_outcome(target))
        elif json:
            print_json(summary)
        else:
            print_fork(client.fork_outcome(target)) if summary.parent else print_scorecard(summary, full)
            print_problems(summary)
    if is_gated:
        if summary.status != "complete":
            print_error(f"{target} is {summary.status}, so it passes no gate")
            raise typer.Exit(EXIT_INCOMPLETE)
        enforce_gates(summary.gates)


def export_run(
    run_id: Annotated[str, Argument(metavar="RUN")],
    table: Literal["episodes", "steps", "findings"] = "episodes",
    flat: Annotated[
        bool, Option("--flat", help="A column for each metric, and the arm on every row.")
    ] = False,
    format: Annotated[
        Literal["jsonl", "csv", "parquet", "inspect"] | None,
        Option(help="[default: by the output's suffix, else jsonl]"),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Instead of stdout.")] = None,
    gateway: GatewayUrl = None,
) -> None:
    """Write a run's episodes, steps or findings."""
    suffix = output.suffix.lower() if output else ""
    output_format = format or {".csv": "csv", ".parquet": "parquet", ".eval": "inspect"}.get(suffix, "jsonl")
    if output_format == "inspect" and output and suffix not in (".json", ".eval") and not _is_device(output):
        raise UserError("Inspect AI detects a log's format from its suffix; end --output with .eval or .json")
    with create_client(gateway) as client:
        chunks = client.export(run_id, table, output_format, flat=flat)
        if (output_format, suffix) == ("inspect", ".eval"):
            chunks = convert_to_eval(chunks)
        if output:
            _write_atomically(chunks, output)
        else:
            sys.stdout.buffer.writelines(chunks)


def write_report(
    run_id: Annotated[str, Argument(metavar="RUN")],
    output: Annotated[Path | None, Option(metavar="FILE", help="[default: RUN.html]")] = None,
    baseline: Annotated[
        str | None, Option(metavar="RUN|FILE", help="Add the release gate against this run or backup file.")
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="POINTS", help="The regression that the gate must rule out.")
    ] = None,
    gateway: GatewayUrl = None,
) -> None:
    """Write a run's report. It is one self-contained HTML file."""
    if output and output.suffix.lower() in (".pdf", ".doc", ".docx", ".odt", ".md"):
        raise UserError(
            f"a report is HTML, so it cannot be written as {output.suffix}; use --output "
            f"{output.with_suffix('.html')}, and for a PDF, open that in a browser and print it to a file"
        )
    if margin is not None and not baseline:
        raise UserError("--margin needs --baseline")
    with create_client(gateway) as client:
        page = client.report(run_id, baseline=baseline, margin=margin)
    _write_atomically([page.encode()], output := output or Path(f"{run_id}.html"))
    print(f"Wrote {output}", file=sys.stderr)


def rescore_run(
    run_id: Annotated[str, Argument(metavar="RUN")], gateway: GatewayUrl = None, json: Json = False
) -> None:
    """Score a run's stored steps with the current verifier. No model is called; old verdicts are kept."""
    from enders.cli.fork_output import print_rescore

    with create_client(gateway) as client:
        (print_json if json else print_rescore)(client.rescore(run_id))


def delete_run(
    run_id: Annotated[str, Argument(metavar="RUN")],
    yes: Annotated[bool, Option("--yes", help="Confirm it.")] = False,
    gateway: GatewayUrl = None,
) -> None:
    """Permanently delete a run and its records."""
    if not yes:
        raise UserError(f"this cannot be undone; add --yes to delete {run_id}")
    with create_client(gateway) as client:
        client.delete(run_id)
    print(f"Deleted {run_id}", file=sys.stderr)


def replay_episode(
    episode_id: Annotated[str, Argument(metavar="EPISODE")], gateway: GatewayUrl = None, json: Json = False
) -> None:
    """Simulate an episode again. Its stored decisions must give its state hash."""
    with create_client(gateway) as client:
        result = client.replay(episode_id)
    if json:
        print_json(result)
    elif result.matches:
        print(f"{episode_id} replays to the same state hash, {result.stored_hash}")
    else:
        print(f"{episode_id} was stored with {result.stored_hash}, but replays to {result.replayed_hash}")
    if not result.matches:
        raise typer.Exit(EXIT_GATE_FAILED)


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _write_atomically(chunks: Iterable[bytes], output: Path) -> None:
    """If writing fails, an existing `output` is unchanged and no partial file remains."""
    is_device = _is_device(output)
    temporary_path = output if is_device else output.with_name(f".{output.name}.partial")
    try:
        with temporary_path.open("wb") as file:
            file.writelines(chunks)
        if not is_device:
            temporary_path.replace(output)
    except OSError as error:
        raise UserError(f"cannot write {output}: {error.strerror}") from error
    finally:
        if not is_device and temporary_path.exists():
            temporary_path.unlink()
