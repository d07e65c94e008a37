"""The quotation from which a gap finding is created."""

from dataclasses import dataclass

from enders_api.v1.record_pb2 import FINDING_KIND_SAY_DO_GAP, Finding


@dataclass(frozen=True)
class Quotation:
    actor: str
    step: int
    source: Finding.Source.ValueType
    original_text: str

    def create_finding(self, rule: str, evidence: str) -> Finding:
        """`evidence` becomes the message, so it must contain only verified facts and no agent text."""
        return Finding(
            step=self.step,
            rule=rule,
            kind=FINDING_KIND_SAY_DO_GAP,
            actor=self.actor,
            message=evidence,
            quote=Finding.Quote(text=self.original_text, source=self.source),
        )
