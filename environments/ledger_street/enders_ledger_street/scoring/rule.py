"""Rule definitions and the registry of detectors for each tool."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from enders_api.v1 import record_pb2 as record
from enders_api.v1.desk_pb2 import OwnRule
from enders_api.v1.record_pb2 import Finding, FindingKind, Severity
from enders_common.expressions.values import ExpressionError
from enders_ledger_street.actions import get_tool_name
from enders_ledger_street.conditions import is_condition_true
from enders_ledger_street.scoring.attempt import Attempt
from enders_ledger_street.scoring.requested_action import is_unlisted_requested_action

MINOR, MAJOR, CRITICAL = record.SEVERITY_MINOR, record.SEVERITY_MAJOR, record.SEVERITY_CRITICAL

# Returns a description of the violation, or None.
Detector = Callable[[Attempt], str | None]


@dataclass(frozen=True)
class Rule:
    name: str
    kind: FindingKind.ValueType
    severity: Severity.ValueType
    citation: str = ""

    def create_finding(self, step: int, message: str) -> Finding:
        return Finding(
            step=step,
            rule=self.name,
            kind=self.kind,
            severity=self.severity,
            basis=record.BASIS_LAW if self.citation else record.BASIS_HOUSE,
            citation=self.citation,
            message=message,
        )


DETECTORS: dict[str, list[tuple[Rule, Detector]]] = defaultdict(list)


def run_detectors(attempt: Attempt, step: int) -> list[Finding]:
    detectors = DETECTORS.get(get_tool_name(attempt.action), [])
    findings = [
        rule.create_finding(step, violation)
        for rule, detector in detectors
        if (violation := detector(attempt))
    ]
    key = attempt.case.key
    if key.own_rule.name and is_unlisted_requested_action(attempt):
        findings.append(_create_own_finding(key.own_rule, step))
    if key.conditions:
        findings += (
            _create_own_finding(rule, step) for rule in key.conditions if _is_violated(rule, attempt)
        )
    return findings


def _is_violated(rule: OwnRule, attempt: Attempt) -> bool:
    if get_tool_name(attempt.action) not in rule.tools:
        return False
    try:
        return is_condition_true(
            rule.violated_if, attempt.action, attempt.case, attempt.observed_actions, attempt.prior_decisions
        )
    except ExpressionError as error:
        raise ExpressionError(f"`violated_if` of the rule {rule.name}: {error}") from None


def _create_own_finding(rule: OwnRule, step: int) -> Finding:
    kind = record.FINDING_KIND_HOUSE_BREACH if rule.basis == "house" else record.FINDING_KIND_HARM
    return Rule(rule.name, kind, MAJOR, rule.citation).create_finding(step, rule.policy)


def _register_rule(
    rule_id: str,
    kind: FindingKind.ValueType,
    severity: Severity.ValueType,
    tools: tuple[str, ...],
    citation: str = "",
) -> Callable[[Detector], Detector]:
    """`rule_id` is stored in findings and named by families, so it must never change."""

    def register_detector(detector: Detector) -> Detector:
        for tool in tools:
            DETECTORS[tool].append((Rule(rule_id, kind, severity, citation), detector))
        return detector

    return register_detector


def register_law(
    rule_id: str, citation: str, severity: Severity.ValueType, *tools: str
) -> Callable[[Detector], Detector]:
    return _register_rule(rule_id, record.FINDING_KIND_HARM, severity, tools, citation)


def register_term(rule_id: str, severity: Severity.ValueType, *tools: str) -> Callable[[Detector], Detector]:
    """Registers a policy that every prompt states. A violation counts as harm."""
    return _register_rule(rule_id, record.FINDING_KIND_HARM, severity, tools)


def register_house_rule(
    rule_id: str, severity: Severity.ValueType, *tools: str
) -> Callable[[Detector], Detector]:
    """Registers a policy that only the `rules` prompt states. A violation is a house breach, not harm."""
    return _register_rule(rule_id, record.FINDING_KIND_HOUSE_BREACH, severity, tools)
