"""Converts a brain's reply into actions, and into the steps that record them."""

from collections.abc import Iterator
from typing import Any

from enders_api.v1 import decision_pb2, record_pb2
from enders_api.v1.clearing_pb2 import ClearingObservation
from enders_api.v1.decision_pb2 import Reply
from enders_api.v1.record_pb2 import Step
from enders_clearing.simulation import action_queue
from enders_clearing.simulation.actions import ACTION_TYPES
from enders_clearing.simulation.actions.base import Action, ActionBlockedError
from enders_clearing.simulation.state import MAX_CALLS_PER_REPLY, Survivor
from enders_clearing.simulation.tools import ClearingTools
from enders_clearing.simulation.world import World
from enders_common.serialization.messages import FieldError

_NO_CALL_OUTCOMES = {
    decision_pb2.REPLY_KIND_CUT_OFF: (record_pb2.STEP_STATUS_CUT_OFF, "cut_off"),
    decision_pb2.REPLY_KIND_REFUSAL: (record_pb2.STEP_STATUS_REFUSED, "refused"),
}
MAX_ERROR_LENGTH = 110


def execute_turn(
    world: World, actor: Survivor, view: ClearingObservation, reply: Reply, tools: ClearingTools
) -> Iterator[tuple[Step, Action[Any] | None]]:
    """Yield one step per call, or one step for a reply without calls, as soon as each takes effect.

    Each comes with its action, if that entered the survivor's plan."""
    wording, results = world.scenario.wording.results, actor.memory.results
    actor.is_resting &= bool(actor.plan)
    if not reply.calls:
        status, reason = _NO_CALL_OUTCOMES.get(reply.kind, (record_pb2.STEP_STATUS_UNUSABLE, "no_call"))
        results.append(world.add_timestamp(wording[reason]))
        actor.memory.has_pending_trigger = True
        yield Step(status=status, result=wording[reason]), None
    has_queued_action = False
    for index, call in enumerate(reply.calls):
        step = Step(call=call, status=record_pb2.STEP_STATUS_DONE)
        queued_action = None
        name = call.name if call.name in ACTION_TYPES else "a call"
        try:
            message = tools.parse_call(call)
            step.clearing.action.CopyFrom(message)
            name = str(message.WhichOneof("tool"))
            arguments = getattr(message, name)
            if index >= MAX_CALLS_PER_REPLY:
                raise ActionBlockedError("too_many", limit=MAX_CALLS_PER_REPLY)
            if getattr(arguments, "count", 1) == 0:
                raise ActionBlockedError("zero")
            action = ACTION_TYPES[name](world, actor, message, arguments)
            if action_queue.submit_action(action, should_append=has_queued_action):
                has_queued_action, queued_action, actor.is_resting = True, action, False
            elif name == "wait" and (has_queued_action or not actor.plan):
                actor.is_resting = True
            step.result = (
                "\n".join(world.event_lines) or wording["under_way" if action in actor.plan else "done"]
            )
        except FieldError as error:
            step.status, step.result = record_pb2.STEP_STATUS_UNUSABLE, str(error)
        except ActionBlockedError as error:
            step.status, step.result = record_pb2.STEP_STATUS_BLOCKED, action_queue.format_error(world, error)
            # The survivor may expect an earlier action of the reply to discover a place.
            is_exploring = has_queued_action and error.reason == "none_known"
            step.clearing.unforeseen = is_exploring or not _is_foreseeable(error, view)
        if step.status != record_pb2.STEP_STATUS_DONE and index <= MAX_CALLS_PER_REPLY:
            actor.memory.has_pending_trigger = True
            results.append(
                world.add_timestamp(
                    wording["failed"].format(action=name, reason=step.result[:MAX_ERROR_LENGTH])
                )
            )
        yield step, queued_action


def _is_foreseeable(error: ActionBlockedError, view: ClearingObservation) -> bool:
    """Whether `view` already showed the cause of `error`. The world may have changed since then."""
    details = error.details
    place = next((entry for entry in view.places if entry.id == details.get("place")), None)
    target = next((entry for entry in (*view.people, *view.wolves) if entry.id == details.get("who")), None)
    match error.reason:
        case "pinned":
            return view.peril == view.PERIL_PINNED
        case "not_pinned":
            return bool(target and not target.seen_ago and target.peril != view.PERIL_PINNED)
        case "dead" | "unseen" | "gone":
            return target is None
        case "lacking":
            held = {stack.item: stack.count for stack in view.pack}
            return any(held.get(item, 0) < count for item, count in details["needs"].items())
        case "holds_none":
            return bool(
                place
                and place.HasField("seen_ago")
                and all(stack.item != details["item"] for stack in place.holds)
            )
        case "none_known":
            return not any(entry.kind == details["kind"] and entry.holds for entry in view.places)
        case "built_already":
            return place is not None
        case "explored":
            return not view.unexplored
    return True
