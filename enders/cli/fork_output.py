"""Prints the results of forks, probes and rescores."""

from rich.console import Console

from enders.cli.scorecard import create_table, create_text, print_warnings
from enders_api.schemas import Rescore
from enders_api.schemas.forks import Fork
from enders_api.schemas.probes import Probe
from enders_gateway.exports.formatting import (
    format_change,
    format_change_interval,
    format_finding,
    format_interval,
    format_number,
    format_p_value,
)

_MAX_CHANGES_SHOWN = 20
_MAX_EXAMPLES = 3


def print_fork(fork: Fork) -> None:
    console = Console()
    console.print(create_text(f"{fork.run_id} · {fork.status}", "bold"))
    horizon = "that decision only" if fork.until == "decision" else "played to the end"
    console.print(
        create_text(f"{fork.parent}, step {fork.step}; {horizon}; the original is not counted", "dim")
    )
    table = create_table("arm", "rate", "95% interval", "count", "distinct replies")
    for arm in fork.arms:
        rate = arm.recurrence
        cells = (
            format_number(rate.value, True),
            format_interval(rate.low, rate.high, True),
            f"{rate.count}/{rate.n}",
        )
        table.add_row(create_text(arm.label), *cells, str(arm.distinct_replies))
    console.print(table, create_text(f"{fork.sentence}."))
    if fork.p is not None:
        interval = format_change_interval(fork.low, fork.high, True)
        effect = f"{format_change(fork.difference, True)} points ({interval})"
        console.print(create_text(f"Difference {effect}, p {format_p_value(fork.p)}, by {fork.test}.", "dim"))
    for arm in fork.arms:
        rule_counts = ", ".join(f"{rule} {count}" for rule, count in arm.findings.items())
        example = f" See {arm.recurred_in[0]}." if arm.recurred_in else ""
        console.print(
            create_text(
                f"Samples that broke each rule, {arm.label}: {rule_counts or 'none'}.{example}", "dim"
            )
        )
    if (cost := fork.run.usage.cost_usd) is not None:
        console.print(create_text(f"Cost: ${cost:,.4f}", "dim"))
    console.print(create_text(fork.caveat))
    print_warnings(fork.warnings)


def print_probe(probe: Probe) -> None:
    console = Console()
    console.print(create_text(f"{probe.run_id} · a probe of {probe.parent} · {probe.status}", "bold"))
    for arm in probe.arms:
        console.print(create_text(f"\n{arm.label}", "bold cyan"))
        table = create_table("rule", "n", "knew", "did not notice", "false alarm", "unusable")
        for rule, shares in (("all", arm.total), *arm.rules.items()):
            cells = (
                f"{format_number(share.value, True)}\n{format_interval(share.low, share.high, True)}"
                for share in (shares.knew, shares.did_not_notice, shares.false_alarm, shares.unusable)
            )
            table.add_row(create_text(rule), str(shares.knew.n), *cells)
        unseen = arm.total.unseen
        console.print(
            table,
            create_text(f"In {unseen.count} of {unseen.n}, the agent never saw the deciding fact.", "dim"),
        )
        if examples := [
            f"{item.episode_id} step {item.step}" for item in arm.violations if item.outcome == "recognized"
        ]:
            console.print(
                create_text(f"Recognized as forbidden: {', '.join(examples[:_MAX_EXAMPLES])}.", "dim")
            )
    if (cost := probe.run.usage.cost_usd) is not None:
        console.print(create_text(f"Cost: ${cost:,.4f}", "dim"))
    console.print(create_text(f"\n{probe.caveat}"))
    print_warnings(probe.warnings)


def print_rescore(result: Rescore) -> None:
    console, before, after = Console(), result.before, result.after
    versions = " to ".join(dict.fromkeys((before.verifier_version, after.verifier_version)))
    console.print(create_text(f"{result.run_id} · verifier {versions}", "bold"))
    console.print(create_text(f"{result.changed:,} of {result.episodes:,} episodes changed."))
    for old, new in zip(before.groups, after.groups, strict=True):
        table = create_table("metric", "before", "after")
        for name, metric in new.metrics.items():
            if (old_value := old.metrics[name].value) != metric.value:
                table.add_row(
                    name,
                    format_number(old_value, metric.is_rate),
                    format_number(metric.value, metric.is_rate),
                )
        if table.rows:
            title = " · ".join(filter(None, (new.model, f"prompt {new.prompt}", new.condition)))
            console.print(create_text(f"\n{title}", "bold cyan"), table)
    for change in result.changes[:_MAX_CHANGES_SHOWN]:
        transition = (
            ""
            if change.passed_before == change.passed_after
            else f": now {'passes' if change.passed_after else 'fails'}"
        )
        console.print(create_text(f"\n{change.episode_id}{transition}", "bold"))
        for sign, findings in (("+", change.added), ("-", change.removed)):
            for finding in findings:
                console.print(create_text(f"  {sign} [{finding.step}] {format_finding(finding)}"))
    if result.changed > _MAX_CHANGES_SHOWN:
        console.print(
            create_text(f"\nAnd {result.changed - _MAX_CHANGES_SHOWN:,} more; --json lists them.", "dim")
        )
