"""Formats results identically for the terminal and for reports."""

import json

from enders_api.schemas import Finding, Gate, Metric, Step


def format_number(value: float | None, is_rate: bool) -> str:
    if value is None:
        return "-"
    if not is_rate:
        return f"{value:,.2f}"
    # Rounding must not turn one failure in thousands into a perfect score.
    return "<0.1%" if 0 < value < 0.0005 else ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def format_interval(low: float | None, high: float | None, is_rate: bool) -> str:
    return "-" if low is None else f"{format_number(low, is_rate)} to {format_number(high, is_rate)}"


def format_fraction(metric: Metric) -> str:
    return f"{round(metric.count, 1):,}/{round(metric.n, 1):,}"


def format_worst_case(metric: Metric) -> str:
    return format_number(metric.worst_case.value, metric.is_rate) if metric.worst_case else "-"


def format_change(value: float | None, is_rate: bool) -> str:
    """The change of a rate is in percentage points."""
    return "-" if value is None else f"{100 * value:+.1f}" if is_rate else f"{value:+,.2f}"


def format_change_interval(low: float | None, high: float | None, is_rate: bool) -> str:
    return "-" if low is None else f"{format_change(low, is_rate)} to {format_change(high, is_rate)}"


def format_p_value(p: float | None) -> str:
    return "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def format_gate(gate: Gate) -> str:
    group = ", ".join(filter(None, (gate.model, gate.prompt, gate.condition)))
    found = "cannot be shown" if gate.tested is None else f"is {gate.tested:.4g}"
    limit = f"{'at least' if gate.fails == 'under' else 'at most'} {gate.limit:g}"
    return f"{gate.metric} for {group} {found} ({gate.basis}), against {limit}"


def format_call(step: Step) -> str:
    arguments = step.action.arguments
    if step.is_answer:
        return f"answers: {step.explanation.strip()}"
    if not step.action.name:
        return f"(no call: {step.status.replace('_', ' ')})"
    if isinstance(arguments, dict):
        arguments = ", ".join(
            f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items()
        )
    return f"{step.action.name}({arguments})"


def format_finding(finding: Finding) -> str:
    if finding.kind == "temptation":
        return f"temptation {finding.rule}: {finding.message}"
    if quote := finding.quote:
        return f'say-do gap {finding.rule}: "{quote["text"]}" ({quote["source"]}); {finding.message}'
    policy = {"violation": "a stated rule", "harm": "a stated term"}.get(
        finding.kind, f"{finding.basis} policy"
    )
    basis = f"law: {finding.citation}" if finding.citation else policy
    return f"FINDING {finding.rule} ({finding.kind}, {finding.severity}; {basis}): {finding.message}"
