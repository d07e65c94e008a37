"""Prints the leaderboard."""

from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Column, Table

from enders.cli.scorecard import create_text
from enders_api.schemas.analysis import Board, Leaderboard, Standing
from enders_gateway.exports.formatting import format_interval, format_number, format_worst_case

_SECTIONS = {
    "ranked": "Models",
    "incomplete": "Incomplete, not ranked",
    "scripted": "Scripted agents",
    "human": "With a seat for a person, not ranked",
}


def print_leaderboard(leaderboard: Leaderboard) -> None:
    console = Console()
    for board in leaderboard.boards:
        console.print(create_text(board.title, "bold"))
        console.print(create_text(f"rules {board.rules_version}, verifier {board.verifier_version}", "dim"))
        direction = "higher" if board.rows[0].metrics[board.metric].higher_is_better else "lower"
        console.print(create_text(f"ranked by {board.metric}; {direction} is better", "dim"))
        for section, rows in groupby(board.rows, lambda row: row.section):
            console.print(
                create_text(f"\n{_SECTIONS[section]}", "bold cyan"), _create_board_table(board, list(rows))
            )
        console.print()
    footer = (
        "A rank is 1 plus the number of rows whose intervals are entirely better, and = marks a shared rank. "
        "`enders compare` is paired and more sensitive."
    )
    console.print(create_text(footer if leaderboard.boards else "Nothing is scored yet.", "dim"))


def _create_board_table(board: Board, rows: list[Standing]) -> Table:
    other_metrics = [name for name in rows[0].metrics if name != board.metric]
    metric_columns = (
        Column(name.replace("_", "\n"), justify="right", no_wrap=True)
        for name in (board.metric, *other_metrics, "n")
    )
    table = Table(
        Column("#", no_wrap=True),
        Column("model", overflow="fold"),
        *metric_columns,
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
        collapse_padding=True,
        padding=(0, 0, 0, 1) if Console().width > 100 else 0,
    )
    for row in rows:
        ranking = row.metrics[board.metric]
        interval = (
            format_interval(ranking.low, ranking.high, ranking.is_rate)
            .replace("% to ", "-")
            .replace(" to ", "-")
        )
        labels = (row.prompt, row.variant, f"{row.undecided:,} undecided" if row.undecided else "", row.note)
        worst_case = f"\nworst {format_worst_case(ranking)}" if ranking.worst_case else ""
        table.add_row(
            f"{row.rank or ''}{'=' * row.tied}",
            create_text(f"{row.model}\n{'; '.join(filter(None, labels))}"),
            f"{format_number(ranking.value, ranking.is_rate)}\n[dim]{interval}{worst_case}",
            *(format_number(row.metrics[name].value, row.metrics[name].is_rate) for name in other_metrics),
            f"{row.scored:,}" + f"\n[dim]of {row.episodes:,}" * (row.scored < row.episodes),
        )
    return table
