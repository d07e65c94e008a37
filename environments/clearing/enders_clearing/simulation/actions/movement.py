"""Actions that move a survivor or wait."""

import re

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_clearing.simulation.actions.base import Action, ActionBlockedError
from enders_clearing.simulation.geometry import compute_distance
from enders_clearing.simulation.perception import mark_explored

_POSITION = re.compile(r"(-?[0-9]+),(-?[0-9]+)")
_DIRECTION_VECTORS = {
    ClearingAction.DIRECTION_NORTH: (0, 1),
    ClearingAction.DIRECTION_EAST: (1, 0),
    ClearingAction.DIRECTION_SOUTH: (0, -1),
    ClearingAction.DIRECTION_WEST: (-1, 0),
}


class MoveAction(Action[ClearingAction.Move]):
    def resolve_target(self) -> None:
        destination = self.arguments.to
        if position := _POSITION.fullmatch(destination):
            self.target_point = int(position[1]), int(position[2])
            if max(map(abs, self.target_point)) > self.world.scenario.land.radius:
                raise ActionBlockedError("off_map")
        elif destination in self.world.survivors or destination in self.actor.memory.creatures:
            self.set_target(destination)
        else:
            self.target_point = self.get_known_place(destination).position


class FollowAction(Action[ClearingAction.Toward]):
    max_pursuit_seconds = None

    def resolve_target(self) -> None:
        self.set_target(self.arguments.who)

    def apply_effects(self) -> bool:
        return True


class ExploreAction(Action[ClearingAction.Explore]):
    """Repeatedly moves to the nearest unexplored map cell."""

    def resolve_target(self) -> None:
        mark_explored(self.actor)
        x, y = position = self.actor.position
        east, north = _DIRECTION_VECTORS.get(self.arguments.direction, (0, 0))
        cells = self.actor.memory.unexplored
        if not cells:
            raise ActionBlockedError("explored")
        ahead = [cell for cell in cells if (cell[0] - x) * east + (cell[1] - y) * north > 0]
        self.target_point = min(ahead or cells, key=lambda cell: compute_distance(cell, position))

    def apply_effects(self) -> bool:
        self.actor.memory.unexplored = [
            cell for cell in self.actor.memory.unexplored if cell != self.target_point
        ]
        if self.actor.memory.unexplored:
            self.resolve_target()
        return bool(self.actor.memory.unexplored)


class WaitAction(Action[ClearingAction.Plain]):
    duration_seconds = 0
    requires_mobility = False
    is_queueable = False
