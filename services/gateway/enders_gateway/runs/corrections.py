"""Finds a verified correction for a failed episode: the reference agent continues it, and passes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from enders_api.v1.environment_pb2 import PlayRequest
from enders_api.v1.record_pb2 import STEP_STATUS_DONE, Entry
from enders_api.v1.store_pb2 import EpisodeState, Run
from enders_api.v1.verifier_pb2 import VerifyRequest
from enders_common import rpc
from enders_common.plugin.registry import get_environment
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.execution.episode_states import is_violation
from enders_gateway.runs.estimate import REFERENCE_MODEL


class Correction(NamedTuple):
    # The first turn that the reference agent played.
    turn: int
    record: list[Entry]


def find_fault_turn(state: EpisodeState, record: Sequence[Entry], actor: str) -> int | None:
    """Returns the turn of `actor`'s first violation, or its last turn if it failed without one."""
    turns = {entry.step.index: entry.step.turn for entry in record if entry.step.actor == actor}
    findings = (finding for entry in record for finding in filter(is_violation, entry.findings))
    fault_turns = [turns[f.step] for f in findings if f.actor in ("", actor) and f.step in turns]
    has_failed = state.verdict.HasField("passed") and not state.verdict.passed
    return min(fault_turns, default=max(turns.values(), default=None) if has_failed else None)


def can_correct_run(run: Run) -> bool:
    environment = get_environment(run.environment)
    return environment.host == "desk" and not environment.describe_setup(run.plan.setup).uses_external_service


async def find_correction(
    run: Run, state: EpisodeState, record: Sequence[Entry], fault_turn: int, services: ServiceClients
) -> Correction | None:
    """Returns the correction that keeps the most turns. No provider is called, and nothing is stored."""
    spec = Schedule(run).build_spec(split_episode_id(state.episode_id)[1], with_past=False)
    spec.model.CopyFrom(REFERENCE_MODEL)
    spec.ClearField("branch")
    request, decisions = PlayRequest(setup=run.plan.setup), [e for e in record if e.HasField("decision")]
    for turn in range(fault_turn + 1):
        request.episodes.append(spec)
        request.episodes[-1].episode_id = str(turn)
        request.episodes[-1].recorded.extend(entry for entry in decisions if entry.decision.turn < turn)
    with rpc.translate_errors("desk"):
        responses = services.get_host_stub(run.environment).Play(iter([request]))
        entries = [entry async for response in responses for entry in response.entries]
    with rpc.translate_errors("verifier"):
        verified = services.verifier.Verify(iter([VerifyRequest(entries=entries)]))
        results = [result async for response in verified for result in response.results]
    records = defaultdict(list)
    for entry in entries:
        records[int(entry.episode_id)].append(entry)
    passed_turns = (int(entries[result.entry].episode_id) for result in results if result.verdict.passed)
    for turn in sorted(passed_turns, reverse=True):
        steps = [entry.step for entry in records[turn] if entry.HasField("step") and entry.step.turn >= turn]
        if steps and all(step.status == STEP_STATUS_DONE for step in steps):
            return Correction(turn, records[turn])
    return None
