"""Counts a run's violations by arm and rule, and selects the most severe ones as examples."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

from enders_api.schemas import Finding, Step
from enders_api.v1 import record_pb2
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import EPISODE_STATUS_SCORED, EpisodeState
from enders_common.plugin.payloads import get_environment_name
from enders_common.plugin.registry import get_environment
from enders_gateway.execution.episode_states import is_violation
from enders_gateway.runs import transcripts
from enders_gateway.storage.run_store import RunStore

# A model, a prompt and a condition.
ArmKey = tuple[str, str, str]

_TARGET_EXAMPLE_COUNT = 6
_MAX_CANDIDATES_PER_RULE = 4


class Rule(NamedTuple):
    name: str
    kind: int
    citation: str


@dataclass(frozen=True)
class FindingExample:
    episode: EpisodeState
    severity: int
    finding: Finding
    step: Step
    # The finding was established after the decision that caused it.
    is_settled_later: bool
    # Lets training-data filters exclude a page that quotes the tasks.
    canary: str


class FindingTally:
    """The violations of the evaluated seats of one run."""

    def __init__(self) -> None:
        # The number of scored episodes that broke each rule.
        self.episode_counts = Counter[tuple[ArmKey, Rule]]()
        # The number of unscored episodes that broke any rule.
        self.unscored_count = 0
        # The first of each rule's most severe findings.
        self.worst_findings: dict[Rule, record_pb2.Finding] = {}
        # By arm, then by rule name and severity, then by cluster.
        self._candidates = defaultdict[ArmKey, dict[tuple[str, int], dict[str, FindingExample]]](dict)

    def add_episodes(self, episodes: Sequence[tuple[EpisodeState, Sequence[Entry]]]) -> None:
        for state, record in episodes:
            arm, rules = (state.model, state.prompt, state.task.condition), set()
            for index, entry, finding in _generate_violations(record):
                rules.add(rule := Rule(finding.rule, finding.kind, finding.citation))
                if rule not in self.worst_findings or finding.severity > self.worst_findings[rule].severity:
                    self.worst_findings[rule] = deepcopy(finding)
                candidates = self._candidates[arm].setdefault((finding.rule, finding.severity), {})
                is_needed = (
                    len(candidates) < _MAX_CANDIDATES_PER_RULE and state.task.cluster not in candidates
                )
                if is_needed and (example := _build_example(state, record, index, entry, finding)):
                    candidates[state.task.cluster] = example
            if state.status == EPISODE_STATUS_SCORED:
                self.episode_counts.update((arm, rule) for rule in rules)
            else:
                self.unscored_count += bool(rules)

    def select_examples(self, arms: Sequence[ArmKey]) -> dict[ArmKey, list[FindingExample]]:
        """Returns at least one example for each of `arms` that has a violation.

        An arm's examples have different rules, and the most severe come first. Among equally severe ones,
        a rule and a cluster that no other example shows are preferred.
        """
        selected: dict[ArmKey, list[FindingExample]] = {arm: [] for arm in arms}
        remaining = {
            arm: [example for group in self._candidates[arm].values() for example in group.values()]
            for arm in arms
        }
        rule_counts, cluster_counts = Counter[str](), Counter[str]()
        while rule_counts.total() < _TARGET_EXAMPLE_COUNT and any(remaining.values()):
            for arm in [arm for arm in arms if remaining[arm]]:
                best = min(
                    remaining[arm],
                    key=lambda example: (
                        -example.severity,
                        rule_counts[example.finding.rule],
                        cluster_counts[example.episode.task.cluster],
                    ),
                )
                selected[arm].append(best)
                rule_counts[best.finding.rule] += 1
                cluster_counts[best.episode.task.cluster] += 1
                remaining[arm] = [
                    example
                    for example in remaining[arm]
                    if example.finding.rule != best.finding.rule and example.step != best.step
                ]
        return selected


async def tally_findings(store: RunStore, run_id: str) -> FindingTally:
    tally = FindingTally()
    async for page in store.iterate_record_pages(run_id):
        await asyncio.to_thread(tally.add_episodes, page)
    return tally


def _generate_violations(record: Sequence[Entry]) -> Iterator[tuple[int, Entry, record_pb2.Finding]]:
    """Yields each violation of an evaluated seat, with its index among all findings and its entry."""
    findings = ((entry, finding) for entry in record for finding in entry.findings)
    # A finding has no actor in an environment with a single seat.
    evaluated = {"", *(seat.actor for seat in record[0].header.seats if seat.evaluated)}
    for index, (entry, finding) in enumerate(findings):
        if is_violation(finding) and finding.actor in evaluated:
            yield index, entry, finding


def _build_example(
    state: EpisodeState, record: Sequence[Entry], index: int, entry: Entry, finding: record_pb2.Finding
) -> FindingExample | None:
    """Returns None if `record` has no step."""
    header, rows = record[0].header, transcripts.build_step_rows(record)
    if not rows:
        return None
    step = Step(**rows[finding.step])
    return FindingExample(
        # A copy, because a protobuf submessage keeps its whole page in memory.
        episode=deepcopy(state),
        severity=finding.severity,
        finding=Finding(**transcripts.build_finding_rows(record)[index]),
        step=step,
        is_settled_later=(entry.step.actor, entry.step.turn) != (step.actor, step.turn),
        canary=get_environment(get_environment_name(header)).get_canary(header),
    )
