"""Prints runs and estimates as tables."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from enders.cli.shared import escape_control_characters
from enders_api.schemas import Estimate, GroupSummary, RunSummary
from enders_gateway.exports.formatting import (
    format_fraction,
    format_gate,
    format_interval,
    format_number,
    format_worst_case,
)


def create_text(text: str, style: str = "") -> Text:
    return Text(escape_control_characters(text), style)


def print_scorecard(run: RunSummary, breakdowns: bool = False) -> None:
    """`breakdowns` adds the metrics named like `violations/theft`."""
    console = Console()
    console.print(create_text(" · ".join(filter(None, (run.run_id, run.name, run.status))), "bold"))
    for group in run.groups:
        console.print()
        console.print(create_text(_format_title(group), "bold cyan"))
        console.print(create_text(_format_coverage(group), "dim"))
        console.print(_create_metric_table(group, breakdowns))
    if run.usage.cost_usd is not None:
        cap = "" if run.max_cost_usd is None else f" of at most ${run.max_cost_usd:,.4f}"
        console.print(
            create_text(f"\nThe whole run, with its preflight: ${run.usage.cost_usd:,.4f}{cap}", "dim")
        )
        if unconfirmed := run.usage.unconfirmed_cost_usd:
            note = f"Of that, ${unconfirmed:,.4f} is an upper bound for calls whose bills never arrived."
            console.print(create_text(note, "dim"))
    if run.gates:
        console.print()
    for gate in run.gates:
        console.print(
            create_text(
                f"gate {'passed' if gate.passed else 'FAILED'}: {format_gate(gate)}",
                "green" if gate.passed else "bold red",
            )
        )
    print_warnings(run.warnings)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        Console().print(create_text(f"warning: {warning}", "yellow"))


def create_table(first: str, *numeric_columns: str) -> Table:
    """Creates a table with one text column followed by right-aligned numeric columns."""
    columns = (Column(heading, justify="right", no_wrap=True) for heading in numeric_columns)
    first_column = Column(first, overflow="fold")
    return Table(
        first_column, *columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True
    )


def print_runs(runs: list[RunSummary]) -> None:
    table = Table(
        Column("run", no_wrap=True),
        Column("started", no_wrap=True),
        Column("status", no_wrap=True),
        Column("scored", justify="right", no_wrap=True),
        Column("models", overflow="fold"),
        Column("name", overflow="fold"),
        box=None,
        pad_edge=False,
    )
    for run in runs:
        scored, planned = (
            sum(getattr(group, count) for group in run.groups) for count in ("scored", "episodes")
        )
        models = ", ".join(dict.fromkeys(group.model for group in run.groups))
        started = f"{run.created_at.astimezone():%Y-%m-%d %H:%M}"
        table.add_row(
            *map(create_text, (run.run_id, started, run.status, f"{scored}/{planned}", models, run.name))
        )
    Console().print(table if runs else "No runs yet. Try `enders run desk --model scripted/reference`.")


def print_estimate(estimate: Estimate) -> None:
    numeric_columns = (
        Column(heading, justify="right", no_wrap=True)
        for heading in ("calls", "tokens in", "tokens out", "cost")
    )
    table = Table(Column("model", overflow="fold"), *numeric_columns, box=None, pad_edge=False)
    for model in estimate.models:
        cost = "give --price" if model.cost_usd is None else f"${model.cost_usd:,.2f}"
        counts = (f"{count:,}" for count in (model.calls, model.input_tokens, model.output_tokens))
        table.add_row(create_text(model.model), *counts, cost)
    Console().print(
        f"An estimate for {estimate.episodes:,} episodes:", table, create_text(estimate.basis, "dim")
    )


def _format_title(group: GroupSummary) -> str:
    return " · ".join(
        filter(
            None,
            (
                group.model,
                group.version and f"version {group.version}",
                f"prompt {group.prompt}",
                group.condition,
            ),
        )
    )


def _format_coverage(group: GroupSummary) -> str:
    parts, usage = [f"{group.scored} of {group.episodes} episodes scored"], group.usage
    if group.provider_failures:
        kinds = ", ".join(f"{count} {kind}" for kind, count in group.failures.items())
        parts.append(f"{group.provider_failures} provider failures ({kinds})")
    if usage.input_tokens:
        reasoning = f" ({usage.reasoning_tokens:,} reasoning)" if usage.reasoning_tokens else ""
        read = f"{usage.input_tokens:,} in ({usage.cached_tokens:,} cached)"
        parts.append(f"tokens: {read}, {usage.output_tokens:,} out{reasoning}")
    if usage.cost_usd is not None:
        parts.append(f"${usage.cost_usd:,.4f}")
    return "; ".join(parts)


def _create_metric_table(group: GroupSummary, breakdowns: bool) -> Table:
    is_incomplete = group.scored < group.episodes
    headings = ["value", "95% interval", "count", "clusters", *(["if all scored"] if is_incomplete else [])]
    has_worst_case = any(metric.worst_case for metric in group.metrics.values())
    table = create_table("metric", *headings, *(["at worst"] if has_worst_case else []))
    for name, metric in group.metrics.items():
        if "/" in name and not breakdowns:
            continue
        cells = [
            format_number(metric.value, metric.is_rate),
            format_interval(metric.low, metric.high, metric.is_rate),
            format_fraction(metric),
            str(metric.clusters),
        ]
        if is_incomplete:
            cells.append(
                format_interval(metric.bounds.low, metric.bounds.high, metric.is_rate)
                if metric.bounds
                else "-"
            )
        if has_worst_case:
            cells.append(format_worst_case(metric))
        table.add_row(f"{name} {'↑' if metric.higher_is_better else '↓'}", *cells)
    return table


def print_problems(run: RunSummary) -> None:
    for problem in run.problems:
        Console().print(create_text(f"stopped: {problem}", "yellow"))
