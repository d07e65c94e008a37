"""Records how an action ended, if it was still in its survivor's plan when its step was recorded."""

from typing import Any

from enders_api.v1.record_pb2 import STEP_STATUS_BLOCKED, STEP_STATUS_DONE, STEP_STATUS_OVERTAKEN, StepOutcome
from enders_clearing.simulation.actions.base import Action

_TRANSFER_TOOLS = ("take", "store", "give", "attack")
# These have their effect while the survivor walks, so an interrupted one was still carried out.
_MOVEMENT_TOOLS = ("move", "follow", "explore")


class StepOutcomeTracker:
    def __init__(self) -> None:
        self._step_indexes: dict[Action[Any], list[int]] = {}

    def track_action(self, action: Action[Any], step_index: int) -> None:
        """An action that replaces an identical one continues it, so both steps get the same outcome."""
        indexes = []
        for earlier in list(self._step_indexes):
            is_replaced = not (earlier in earlier.actor.plan or earlier.result_lines or earlier.failure)
            if is_replaced and earlier.actor is action.actor and earlier.message == action.message:
                indexes += self._step_indexes.pop(earlier)
        if not action.is_complete:
            indexes.append(step_index)
        if indexes:
            self._step_indexes[action] = indexes

    def collect_outcomes(self) -> list[StepOutcome]:
        """Return the outcomes of the actions that have left their plans since the previous call."""
        ended = [action for action in self._step_indexes if action not in action.actor.plan]
        return [_build_outcome(action, index) for action in ended for index in self._step_indexes.pop(action)]


def _build_outcome(action: Action[Any], step_index: int) -> StepOutcome:
    wording, tool = action.world.scenario.wording.results, action.message.WhichOneof("tool")
    if action.result_lines or action.is_complete:
        result = "\n".join(action.result_lines) or wording["done"]
        return StepOutcome(step=step_index, status=STEP_STATUS_DONE, result=result)
    result = action.failure or wording["interrupted"].format(action=tool)
    if tool in _TRANSFER_TOOLS:
        result = wording["no_transfer"].format(result=result)
    interrupted_status = STEP_STATUS_DONE if tool in _MOVEMENT_TOOLS else STEP_STATUS_OVERTAKEN
    status = STEP_STATUS_BLOCKED if action.failure else interrupted_status
    return StepOutcome(step=step_index, status=status, result=result)
