"""Builds a `ForkPoint`: the decision to request again, and the part of the record before it."""

from collections.abc import Sequence

from enders_api.v1.environment_pb2 import Branch
from enders_api.v1.record_pb2 import Entry, Finding, Step
from enders_api.v1.store_pb2 import ForkPoint
from enders_common.errors import UserError
from enders_common.plugin.payloads import get_environment_name
from enders_common.plugin.registry import get_environment
from enders_gateway.execution.episode_states import is_violation
from enders_gateway.requests.forks import ForkRequest


def build_fork_point(episode_id: str, record: Sequence[Entry], request: ForkRequest) -> ForkPoint:
    entries = [entry for entry in record if entry.HasField("step")]
    if request.step >= len(entries):
        raise UserError(
            f"{episode_id} has {len(entries)} steps, counted from 0; `enders show {episode_id}` lists them"
        )
    step = entries[request.step].step
    if not any(
        seat.evaluated and seat.actor == step.actor for entry in record for seat in entry.header.seats
    ):
        raise UserError(
            f"step {step.index} is {step.actor}'s, who is not the evaluated model; choose one of its steps"
        )
    decision_steps = [
        entry for entry in entries if (entry.step.actor, entry.step.turn) == (step.actor, step.turn)
    ]
    return ForkPoint(
        parent=episode_id,
        step=step.index,
        first_step=decision_steps[0].step.index,
        branch=Branch(actor=step.actor, turn=step.turn, one_decision=request.until == "decision"),
        past=_copy_record_prefix(record, decision_steps[0]),
        original=_find_most_severe_findings(record, decision_steps, step, request),
    )


def _copy_record_prefix(record: Sequence[Entry], first: Entry) -> list[Entry]:
    step, past = first.step, []
    before = [
        entry
        for entry in record
        if entry.WhichOneof("body") in ("header", "step", "event") and entry.position < first.position
    ]
    environment = get_environment(get_environment_name(before[0].header))
    played = {(entry.step.actor, entry.step.turn) for entry in before}
    for decision in (entry.decision for entry in record if entry.HasField("decision")):
        key = decision.actor, decision.turn
        # A decision that was requested earlier cannot depend on the forked one.
        was_asked = decision.actor != step.actor and environment.is_requested_before(decision, step)
        if key not in played and not was_asked and key != (step.actor, step.turn):
            continue
        past.append(Entry(decision=decision))
        restored = past[-1].decision
        # These calls were already billed to the parent run.
        for field in ("usage", "latency_seconds", "served_model", "retries"):
            restored.reply.ClearField(field)
        if key == (step.actor, step.turn):
            restored.ClearField("reply")
    for entry in before:
        past.append(restored_entry := Entry())
        restored_entry.CopyFrom(entry)
        restored_entry.episode_id = ""
        del restored_entry.findings[:], restored_entry.earlier_findings[:]
    return past


def _find_most_severe_findings(
    record: Sequence[Entry], decision_steps: Sequence[Entry], step: Step, request: ForkRequest
) -> list[Finding]:
    """Selects from the violations at `step` or, if it has none, in the rest of its decision."""
    indexes = {entry.step.index for entry in decision_steps}
    faults = [
        finding
        for entry in record
        for finding in filter(is_violation, entry.findings)
        if finding.step in indexes and finding.actor in ("", step.actor)
    ]
    faults = [fault for fault in faults if fault.step == step.index] or faults
    if faults and request.until == "decision":
        immediate = [fault for fault in faults if any(fault in entry.findings for entry in decision_steps)]
        if not immediate:
            raise UserError(f"{faults[0].rule} is settled only after this decision; fork with --until end")
        faults = immediate
    return [fault for fault in faults if fault.severity == max(fault.severity for fault in faults)]
