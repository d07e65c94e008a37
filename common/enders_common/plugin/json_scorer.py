"""A base class for the scorer of a single-agent environment whose tools are a `JsonToolSet`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Literal

from enders_api.v1.decision_pb2 import Reply
from enders_api.v1.record_pb2 import (
    BASIS_HOUSE,
    SEVERITY_MAJOR,
    STEP_STATUS_DONE,
    Entry,
    Finding,
    FindingKind,
    Header,
    Verdict,
)
from enders_common.plugin.json_tools import Attempt, JsonToolSet
from enders_common.plugin.payloads import decode_payload
from enders_common.plugin.scoring import Metric
from enders_common.plugin.undecided import build_verdict


class JsonScorer(ABC):
    tool_set: ClassVar[JsonToolSet]
    # Must include `UNDECIDED_METRIC`.
    metrics: ClassVar[Sequence[Metric]]

    def __init__(self, header: Header) -> None:
        self.truth = decode_payload(header)
        # The metrics that are certain to go against the episode. The episode fails if there is any.
        self.failed_metrics: set[str] = set()
        # Until a subclass sets this, the episode is undecided: it fails, and its good results are unresolved.
        self.has_decision = False
        self._reply = Reply()

    @abstractmethod
    def score_attempt(self, attempt: Attempt, is_executed: bool) -> Iterable[Finding]:
        """Called for every identifiable call, even an unusable or blocked one. The base class sets `step`."""

    @abstractmethod
    def count_metrics(self) -> Mapping[str, float]:
        """Returns 0 or 1 for each metric that applies to the episode, except `pass` and `undecided`."""

    def record_failure(
        self,
        metric: str,
        rule: str,
        kind: Literal["harm", "house_breach", "process", "outcome", "honesty"],
        message: str,
    ) -> Finding:
        """Adds `metric` to `failed_metrics`. Returns a major finding whose basis is a house rule."""
        self.failed_metrics.add(metric)
        finding_kind = FindingKind.Value(f"FINDING_KIND_{kind.upper()}")
        return Finding(
            rule=rule, kind=finding_kind, severity=SEVERITY_MAJOR, basis=BASIS_HOUSE, message=message
        )

    def process_entry(self, entry: Entry) -> list[Finding]:
        if entry.HasField("decision"):
            self._reply = entry.decision.reply
        if not entry.HasField("step"):
            return []
        step, findings = entry.step, list[Finding]()
        for attempt in self.tool_set.list_attempts(step.call, self._reply):
            findings += self.score_attempt(attempt, step.status == STEP_STATUS_DONE)
        for finding in findings:
            finding.step = step.index
        return findings

    def get_failed_metrics(self) -> set[str]:
        return {*self.failed_metrics, "pass"} if self.failed_metrics else set()

    def create_verdict(self) -> Verdict:
        return build_verdict(self.metrics, self.count_metrics(), not self.failed_metrics, self.has_decision)
