"""Prints comparisons, release gates, curves and study plans."""

from itertools import groupby

from rich.console import Console

from enders.cli.scorecard import create_table, create_text, print_warnings
from enders_api.schemas.analysis import Comparison, Comparisons, Contrast, Curves, PowerPlan
from enders_gateway.exports.formatting import (
    format_change,
    format_change_interval,
    format_fraction,
    format_interval,
    format_number,
    format_p_value,
)
from enders_gateway.exports.gate_reports import (
    CHECK_HEADINGS,
    format_check_cells,
    format_gate_title,
    get_gate,
)

_STYLES = {"better": "green", "worse": "red", "undetected": "", "failed": "red", "inconclusive": "yellow"}
_MAX_CHANGES_SHOWN = 5


def print_comparisons(result: Comparisons) -> None:
    console = Console()
    for index, contrast in enumerate(result.contrasts):
        rows = [row for row in result.comparisons if row.contrast == index]
        _print_arms(contrast, console)
        _print_comparison_rows(rows, console)
        _print_changes(contrast, console)
        print_warnings(contrast.warnings)
        console.print()
    for effect in result.pooled:
        first = effect.comparisons[0]
        title = f"Pooled over {len(effect.models)} models\nA  {first.arm_a}\nB  {first.arm_b}"
        console.print(create_text(title, "bold cyan"))
        _print_comparison_rows(effect.comparisons, console)
        console.print()
    test_count = sum(row.p is not None for row in result.comparisons)
    adjusted = f" Holm adjusts p for {test_count} tests." if test_count > 1 else ""
    console.print(create_text(f"Rates differ in percentage points.{adjusted}", "dim"))


def _print_comparison_rows(rows: list[Comparison], console: Console) -> None:
    table = create_table("metric", "A", "B", "B - A", "95% interval", "p", "Holm")
    for heading in dict.fromkeys(row.heading for row in rows):
        table.add_row(create_text(heading, "bold"))
        for row in (row for row in rows if row.heading == heading):
            table.add_row(*_format_comparison_cells(row), style=_STYLES[row.outcome])
    console.print(table)
    for sentence, group in groupby(rows, lambda row: row.sentence):
        group_rows = list(group)
        outcome, names = group_rows[0].outcome, ", ".join(row.metric for row in group_rows)
        prefix = f"{names}: " if outcome == "undetected" else ""
        console.print(create_text(f"{prefix}{sentence}.", _STYLES[outcome]))
    for row in rows:
        if row.ratio is not None and not row.higher_is_better:
            interval = format_interval(row.ratio_low, row.ratio_high, is_rate=False)
            console.print(create_text(f"Risk ratio of {row.metric}, B / A: {row.ratio:.2f} ({interval})."))
    for test in dict.fromkeys(row.test for row in rows if row.p is not None):
        console.print(
            create_text(f"By {test}: {', '.join(row.metric for row in rows if row.test == test)}.", "dim")
        )


def print_release_gate(result: Comparisons) -> None:
    console, gate = Console(), get_gate(result)
    for index, contrast in enumerate(result.contrasts):
        checks = [check for check in gate.checks if check.contrast == index]
        _print_arms(contrast, console)
        table = create_table(*CHECK_HEADINGS[:-1])
        for check in checks:
            table.add_row(*map(create_text, format_check_cells(check)[:-1]), style=_STYLES.get(check.outcome))
        console.print(table)
        for sentence, group in groupby(checks, lambda check: check.sentence):
            console.print(create_text(f"{', '.join(check.metric for check in group)}: {sentence}."))
        _print_changes(contrast, console)
        print_warnings(contrast.warnings)
        console.print()
    print_warnings(gate.warnings)
    console.print(
        create_text(f"{format_gate_title(gate)}; {gate.sentence}.", "green" if gate.passed else "red")
    )


def _print_arms(contrast: Contrast, console: Console) -> None:
    for side, arm in (("A", contrast.a), ("B", contrast.b)):
        console.print(create_text(f"{side}  {arm.label}  ({arm.episodes:,} episodes)", "bold cyan"))
    console.print(create_text(f"They differ in {' and '.join(contrast.differs) or 'nothing'}.", "dim"))


def _format_comparison_cells(row: Comparison) -> list[str]:
    return [
        f"{row.metric} {'↑' if row.higher_is_better else '↓'}",
        format_number(row.a, row.is_rate),
        format_number(row.b, row.is_rate),
        format_change(row.difference, row.is_rate),
        format_change_interval(row.low, row.high, row.is_rate),
        format_p_value(row.p),
        format_p_value(row.p_adjusted),
    ]


def _print_changes(contrast: Contrast, console: Console) -> None:
    if contrast.latency_gap_seconds is not None:
        a, b = contrast.a.latency_seconds, contrast.b.latency_seconds
        console.print(
            f"Latency gap: {contrast.latency_gap_seconds:+.2f} s a decision (A {a:.2f} s, B {b:.2f} s). "
            "Under a live clock latency affects the outcome, so read the breakdowns. They are descriptive, "
            "not causal.",
            highlight=False,
        )
    for title, count, changes in (
        ("Regressions", contrast.regressed, contrast.regressions),
        ("Improvements", contrast.improved, contrast.improvements),
    ):
        if contrast.matched:
            console.print(create_text(f"{title} in {contrast.change_metric}: {count}", "bold"))
        for change in changes[:_MAX_CHANGES_SHOWN]:
            rates = f"{format_number(change.a, True)} to {format_number(change.b, True)}"
            console.print(create_text(f"  {change.case}: {rates} ({change.episode_a}, {change.episode_b})"))
        if changes and count > _MAX_CHANGES_SHOWN:
            console.print(create_text(f"  and {count - _MAX_CHANGES_SHOWN:,} more", "dim"))


def print_curves(result: Curves, cluster_name: str) -> None:
    console = Console()
    for (model, prompt), grouped in groupby(result.curves, lambda curve: (curve.model, curve.prompt)):
        curves = list(grouped)
        console.print(create_text(f"{model} · prompt {prompt}", "bold cyan"))
        table = create_table("metric", result.against, "value", "95% interval", "count")
        for curve in curves:
            for index, point in enumerate(curve.points):
                cells = (
                    format_number(point.value, point.is_rate),
                    format_interval(point.low, point.high, point.is_rate),
                    format_fraction(point),
                )
                table.add_row("" if index else curve.metric, f"{point.level:g}", *cells)
        console.print(table)
        for curve in curves:
            name = "" if curve.sentence.startswith(curve.metric) else f"{curve.metric}: "
            console.print(create_text(f"{name}{curve.sentence}."))
        first = curves[0]
        console.print(
            create_text(
                f"Over {first.clusters} {cluster_name} scored at every level; {first.left_out} excluded.\n",
                "dim",
            )
        )
    for test in {curve.test for curve in result.curves if curve.p is not None}:
        console.print(create_text(f"Test: {test}, with Holm's adjustment.", "dim"))


def print_plan(plan: PowerPlan, cluster_name: str) -> None:
    console = Console()
    console.print(create_text(f"{plan.metric}: {plan.baseline:.1%} against {plan.target:.1%}", "bold cyan"))
    assumed = f"icc {plan.icc:.2g}, correlation {plan.correlation:.2g}, alpha {plan.alpha:.2g}"
    sizes = f"{plan.per_cluster:.3g} observations a repeat (unevenness {plan.unevenness:.2g})"
    console.print(create_text(f"Assuming {assumed}, and {sizes}.", "dim"))
    table = create_table("repeats", cluster_name, "episodes", "cost", "")
    for design in plan.designs:
        note = (
            "recommended"
            if design == plan.recommended
            else ""
            if design.feasible
            else f"over {plan.available_clusters}"
        )
        cost = "-" if design.cost_usd is None else f"${design.cost_usd:,.2f}"
        table.add_row(str(design.repeats), f"{design.clusters:,}", f"{design.episodes:,}", cost, note)
    console.print(table, create_text(plan.sentence))
    console.print(
        create_text(
            f"Test it with `enders compare RUN --metric {plan.metric}`; more metrics cost power.",
            "dim",
        )
    )
    print_warnings(plan.warnings)
