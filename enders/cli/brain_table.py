"""Prints the brains and their health statistics as a table."""

from rich.console import Console
from rich.table import Column, Table

from enders.cli.scorecard import create_text
from enders_api.schemas import Brain


def print_brains(brains: list[Brain]) -> None:
    console = Console()
    if not brains:
        console.print("No brains yet. Try `enders brains add mine openai-compatible/NAME --base-url URL`.")
        return
    text_columns = (Column(heading, overflow="fold") for heading in ("brain", "model"))
    numeric_columns = (
        Column(heading, justify="right", no_wrap=True) for heading in ("replies", "p50", "p90", "p99")
    )
    table = Table(
        *text_columns, *numeric_columns, Column("failed attempts", overflow="fold"), box=None, pad_edge=False
    )
    for brain in brains:
        table.add_row(*map(create_text, (brain.name, _format_model(brain), *_format_health(brain))))
    console.print(table)
    for brain in brains:
        if brain.health and brain.health.problem:
            console.print(create_text(f"failing: {brain.health.problem}", "yellow"))


def _format_model(brain: Brain) -> str:
    if not brain.registered:
        return "(not registered)"
    model, address = "{provider}/{model_id}".format_map(brain.settings), brain.settings.get("base_url")
    return f"{model} at {address}" if address else model


def _format_health(brain: Brain) -> list[str]:
    if not (health := brain.health):
        return ["-"] * 5
    latencies = (health.p50_seconds, health.p90_seconds, health.p99_seconds)
    failures = ", ".join(f"{count} {kind}" for kind, count in sorted(health.failures.items()))
    return [
        f"{health.replies:,}",
        *("-" if latency is None else f"{latency:.2f} s" for latency in latencies),
        failures or "0",
    ]
