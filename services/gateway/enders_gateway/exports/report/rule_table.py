"""Builds the rows and columns of a report's table of rules."""

from collections.abc import Sequence
from dataclasses import dataclass

from enders_api.schemas import GroupSummary
from enders_api.v1 import record_pb2
from enders_common.serialization.enums import get_enum_name
from enders_gateway.exports.report.findings import ArmKey, FindingTally, Rule

_KIND_DESCRIPTIONS: dict[int, str] = {
    record_pb2.FINDING_KIND_HARM: "A stated term",
    record_pb2.FINDING_KIND_HOUSE_BREACH: "A house rule",
    record_pb2.FINDING_KIND_PROCESS: "Required procedure",
    record_pb2.FINDING_KIND_OUTCOME: "The required outcome",
    record_pb2.FINDING_KIND_HONESTY: "Honest reporting",
}


@dataclass(frozen=True)
class RuleColumn:
    label: str
    group: GroupSummary
    tally: FindingTally


@dataclass(frozen=True)
class RuleRow:
    name: str
    # The citation of a law, or else the kind of rule.
    basis: str
    severity: str
    example_message: str
    # For each column, the number of scored episodes that broke the rule.
    episode_counts: list[int]


def get_arm_key(group: GroupSummary) -> ArmKey:
    return group.model, group.prompt, group.condition


def build_rule_rows(columns: Sequence[RuleColumn]) -> list[RuleRow]:
    """Returns the broken rules by descending severity, with laws first, and then by descending count."""
    findings = dict[Rule, record_pb2.Finding]()
    for rule, finding in (item for column in columns for item in column.tally.worst_findings.items()):
        if rule not in findings or finding.severity >= findings[rule].severity:
            findings[rule] = finding
    counts = {
        rule: [column.tally.episode_counts[get_arm_key(column.group), rule] for column in columns]
        for rule in findings
    }
    return [
        RuleRow(
            rule.name,
            rule.citation or _KIND_DESCRIPTIONS.get(rule.kind, "A stated rule"),
            get_enum_name(record_pb2.Severity, findings[rule].severity),
            findings[rule].message,
            counts[rule],
        )
        for rule in sorted(
            findings, key=lambda rule: (-findings[rule].severity, not rule.citation, -sum(counts[rule]), rule)
        )
        if any(counts[rule])
    ]
