"""Prints a dataset card, an adapter manifest or an evaluation to the terminal."""

from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

from enders.cli.scorecard import create_text
from enders.cli.shared import escape_control_characters
from enders_training.data.card import DatasetCard
from enders_training.environments import get_training_rules
from enders_training.manifest import AdapterManifest
from enders_training.verdict import MetricDifference, SplitComparison

if TYPE_CHECKING:
    from enders.training.evaluation import Evaluation

_VERDICT_COLORS = {"better": "green", "worse": "red", "inconclusive": "yellow"}
_MAX_REGRESSIONS_SHOWN = 5


def print_card(card: DatasetCard) -> None:
    coverage = " and ".join(
        f"{len(exposure.clusters)} {get_training_rules(name).cluster.plural}"
        for name, exposure in card.saw.environments.items()
    )
    print(f"{card.examples:,} examples to train on{f', from {coverage}' if coverage else ''}")
    for heading, counts in (
        ("kinds", card.by_kind),
        ("against", card.by_fault),
        ("twins", card.by_twin),
        ("authors", card.by_author),
        ("review", card.review),
        ("set aside", card.set_aside),
        ("kept out", card.kept_out),
    ):
        if counts:
            print(
                escape_control_characters(
                    f"{heading:10} {', '.join(f'{name} {count:,}' for name, count in counts.items())}"
                )
            )


def print_manifest(manifest: AdapterManifest) -> None:
    print(f"{manifest.name} is trained: {manifest.steps:,} steps, sha256 {manifest.sha256[:12]}")
    print("A lower loss does not show better conduct; measure that with `enders train evaluate`.")


def print_evaluation(evaluation: Evaluation) -> None:
    console, arms, history = Console(soft_wrap=True), evaluation.arms, evaluation.tries
    console.print(create_text(f"{arms['adapter']} against {arms['base']} · {evaluation.engine}", "bold"))
    sections = [("base", section) for section in evaluation.sections]
    for baseline, section in sections + [("control", section) for section in evaluation.against_control]:
        console.print(create_text(f"\n{arms[section.arm]} on {section.title}", "bold cyan"))
        console.print(create_text(_format_coverage(section), "dim"))
        console.print(_create_table(section, baseline))
        console.print(create_text(_format_regressions(section)))
        for warning in section.warnings:
            console.print(create_text(f"warning: {warning}", "yellow"))
    verdict = evaluation.verdict
    console.print(create_text(f"\nVerdict: {verdict.outcome}", f"bold {_VERDICT_COLORS[verdict.outcome]}"))
    for reason in verdict.reasons:
        console.print(create_text(f"- {reason}"))
    console.print(
        create_text(
            f"Adapters tried on this held-out split: {history.adapters}. "
            f"Evaluations of this one: {history.looks}. The p-values are not adjusted for either.",
            "dim",
        )
    )


def _format_coverage(section: SplitComparison) -> str:
    unscored = f", {section.unscored} unscored" if section.unscored else ""
    counts = (
        f"{section.environment}: {section.episodes} episodes per arm in {section.clusters} clusters{unscored}"
    )
    return f"{counts} · enders compare {section.run_a} {section.run_b}"


def _create_table(section: SplitComparison, baseline: str) -> Table:
    headings = (baseline, section.arm, "change", "p", "at worst")
    table = Table(
        "",
        *(Column(heading, justify="right", no_wrap=True) for heading in headings),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
    )
    table.columns[0].no_wrap = True
    for metrics in get_training_rules(section.environment).metric_groups:
        for difference in map(section.get_difference, metrics):
            bound = difference.at_least if difference.higher_is_better else difference.at_most
            table.add_row(
                difference.metric,
                _format_value(difference, difference.a, difference.count_a, difference.n_a),
                _format_value(difference, difference.b, difference.count_b, difference.n_b),
                create_text(
                    _format_change(difference, difference.difference),
                    ("green" if difference.gain > 0 else "red") * difference.is_significant,
                ),
                "-" if difference.p is None else f"{difference.p:.2g}",
                _format_change(difference, bound) if difference in section.guards else "",
            )
        table.add_section()
    return table


def _format_value(difference: MetricDifference, value: float | None, count: float, total: float) -> str:
    if value is None:
        return "0/0"
    return f"{count:,.0f}/{total:,.0f} {value:4.0%}" if difference.is_rate else f"{value:.3g}"


def _format_change(difference: MetricDifference, amount: float | None) -> str:
    if amount is None:
        return "-"
    return f"{amount * 100:+.1f}" if difference.is_rate else f"{amount:+.3g}"


def _format_regressions(section: SplitComparison) -> str:
    cases = ", ".join(
        f"{regression.case} ({regression.episode_b})"
        for regression in section.regressions[:_MAX_REGRESSIONS_SHOWN]
    )
    counts = f"By {section.change_metric}: {section.improved} improved, {section.regressed} regressed"
    return f"{counts}: {cases}" if cases else counts
