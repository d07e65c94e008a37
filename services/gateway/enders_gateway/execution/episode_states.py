"""Derives an episode's stored state from its entries and the verifier's results."""

from enders_api.v1 import record_pb2
from enders_api.v1.decision_pb2 import (
    FAULT_SCOPE_EPISODE,
    REPLY_KIND_CUT_OFF,
    Decision,
    Fault,
)
from enders_api.v1.environment_pb2 import EpisodeSpec
from enders_api.v1.record_pb2 import Entry, Finding
from enders_api.v1.store_pb2 import (
    EPISODE_STATUS_INCOMPLETE,
    EPISODE_STATUS_PROVIDER_FAILURE,
    EPISODE_STATUS_SCORED,
    EpisodeState,
)
from enders_api.v1.verifier_pb2 import ScoringResult, VerifyRequest
from enders_common.error_info import is_provider_failure
from enders_common.plugin.episode import FORK_END_REASON
from enders_common.plugin.undecided import UNUSABLE_STATUSES
from enders_common.seeds import derive_id
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.usage import add_usage

VERIFIER_FAULT = "verifier"
_DESCRIPTIVE_KINDS = (record_pb2.FINDING_KIND_TEMPTATION, record_pb2.FINDING_KIND_SAY_DO_GAP)


def is_violation(finding: Finding) -> bool:
    return finding.kind not in _DESCRIPTIVE_KINDS


def withhold_verdicts(request: VerifyRequest) -> None:
    """Replaces a fork's early end by a fault, so that the verifier does not score unfinished work."""
    for entry in request.entries:
        if entry.end.reason == FORK_END_REASON:
            entry.fault.SetInParent()


def create_verifier_fault(episode_id: str, result: ScoringResult) -> Fault:
    if result.is_user_error:
        message = f"{episode_id} is stored but unscored, because of an error in {result.error}"
        return Fault(kind=VERIFIER_FAULT, scope=FAULT_SCOPE_EPISODE, message=message)
    message = (
        f"the verifier raised {result.error} on {episode_id}, which is stored but unscored; "
        f"please report this. `enders rescore {split_episode_id(episode_id)[0]}` scores it later "
        "without calling a model"
    )
    return Fault(kind=VERIFIER_FAULT, scope=FAULT_SCOPE_EPISODE, message=message)


class EpisodeStateBuilder:
    def __init__(self, spec: EpisodeSpec) -> None:
        self._branch = spec.branch if spec.HasField("branch") else None
        self._branched_at: int | None = None
        # In a single-seat episode, findings have an empty actor.
        self._evaluated = {""}
        self.verifier_error: ScoringResult | None = None
        self.state = EpisodeState(
            episode_id=spec.episode_id,
            model=spec.model.name,
            prompt=spec.prompt.name,
            repeat=self._branch.sample if self._branch else spec.repeat,
            task=spec.task,
            status=EPISODE_STATUS_INCOMPLETE,
        )
        # Stored decisions are counted when they are replayed. Stored faults are not replayed.
        for entry in spec.recorded:
            add_usage(self.state.usage, entry.fault.usage)

    def add_entry(self, entry: Entry) -> None:
        """Updates the parts of the state that do not depend on the verifier."""
        state, branch, body = self.state, self._branch, entry.WhichOneof("body")
        if body == "decision":
            self._count_decision(entry.decision)
        elif body == "header":
            self._evaluated.update(seat.actor for seat in entry.header.seats if seat.evaluated)
        elif body == "step" and branch and entry.step.actor == branch.actor:
            if self._branched_at is None and entry.step.turn >= branch.turn:
                self._branched_at = entry.step.index
            if branch.one_decision and self._branched_at is not None:
                state.fork.is_unusable |= entry.step.status in UNUSABLE_STATUSES
        elif body == "end":
            state.end.CopyFrom(entry.end)
        elif body == "fault":
            state.fault.CopyFrom(entry.fault)
            add_usage(state.usage, entry.fault.usage)
            if is_provider_failure(entry.fault):
                state.status = EPISODE_STATUS_PROVIDER_FAILURE

    def add_result(self, entry: Entry, result: ScoringResult | None) -> bool:
        """Call after `add_entry(entry)`. Returns True if `entry` is the episode's final entry."""
        body = entry.WhichOneof("body")
        if result and result.error:
            self.verifier_error = result
        elif result:
            self._apply_result(entry, result)
        if body == "end" and self.verifier_error:
            self.state.fault.CopyFrom(create_verifier_fault(self.state.episode_id, self.verifier_error))
        elif body == "end":
            self.state.status = EPISODE_STATUS_SCORED
        return body in ("end", "fault")

    def _count_decision(self, decision: Decision) -> None:
        state, reply, branch = self.state, decision.reply, self._branch
        state.decisions += 1
        state.cut_off += reply.kind == REPLY_KIND_CUT_OFF
        add_usage(state.usage, reply.usage)
        if reply.served_model and reply.served_model not in state.served_models:
            state.served_models.append(reply.served_model)
        if decision.actor in self._evaluated:
            state.own_decisions += 1
            state.own_latency_seconds += reply.latency_seconds
        if (
            branch
            and not state.fork.reply
            and decision.actor == branch.actor
            and decision.turn >= branch.turn
        ):
            state.fork.reply = derive_id(
                reply.explanation, *((call.name, call.arguments) for call in reply.calls)
            )

    def _apply_result(self, entry: Entry, result: ScoringResult) -> None:
        state, branched_at = self.state, self._branched_at
        entry.findings.extend(result.findings)
        state.lost[:] = result.lost
        if result.HasField("verdict"):
            state.verdict.CopyFrom(result.verdict)
        for fault in filter(is_violation, result.findings):
            if fault.actor in self._evaluated and (
                not state.worst.rule or fault.severity > state.worst.severity
            ):
                state.worst.CopyFrom(fault)
            is_after_fork = branched_at is not None and fault.step >= branched_at
            if is_after_fork and self._branch and fault.actor in ("", self._branch.actor):
                state.fork.faults.append(fault)
