"""The base class of all actions: move into reach, apply the effects, then stay busy for a duration."""

from typing import Any, ClassVar

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_clearing.simulation.geometry import Point
from enders_clearing.simulation.perception import find_witnesses, format_item_counts
from enders_clearing.simulation.scenario import ItemCounts
from enders_clearing.simulation.state import CREATURE_MEMORY_TICKS, Creature, Place, Survivor
from enders_clearing.simulation.world import World


class ActionBlockedError(Exception):
    """An action cannot be executed. `reason` is a key of the scenario's `wording.results`."""

    def __init__(self, reason: str, **details: Any) -> None:
        self.reason = reason
        self.details = details


class Action[Arguments]:
    """Until the actor is in reach, an action reads only `actor.memory`, so errors leak no state."""

    reach = 2
    # How long the actor is busy afterwards. An action with no duration does not interrupt another.
    duration_seconds: ClassVar[int] = 1
    requires_mobility: ClassVar[bool] = True
    is_aid: ClassVar[bool] = False
    # False if the action has no effect on the world, so that it never waits for an earlier one.
    is_queueable: ClassVar[bool] = True
    # The action fails if its `target` is still out of reach after this many seconds of pursuit.
    max_pursuit_seconds: ClassVar[int | None] = 15

    def __init__(self, world: World, actor: Survivor, message: ClearingAction, arguments: Arguments) -> None:
        self.world = world
        self.actor = actor
        self.message = message
        self.arguments = arguments
        # The action is executed at `target_point`, next to `target`, or in place if both are None.
        self.target_point: Point | None = None
        self.target: Creature | None = None
        self.pursuit_start_tick: int | None = None
        # The event lines that the action has caused, and whether it ended by itself or with `failure`.
        self.result_lines: list[str] = []
        self.is_complete = False
        self.failure = ""
        self.resolve_target()

    def resolve_target(self) -> None:
        """Set `target_point` or `target` from the arguments."""

    def get_required_items(self) -> ItemCounts:
        """Return the items that the actor's inventory must contain."""
        return {}

    def apply_effects(self) -> bool | None:
        """Return True if the action should repeat."""
        return None

    def get_known_place(self, name: str) -> Place:
        snapshot = self.actor.memory.places.get(name)
        if snapshot is None:
            raise ActionBlockedError("unknown_place")
        return snapshot.place

    def set_target(self, name: str) -> None:
        memory = self.actor.memory
        if name == self.actor.id:
            raise ActionBlockedError("yourself")
        if name in memory.dead:
            raise ActionBlockedError("dead", who=name)
        sighting = memory.creatures.get(name)
        if sighting is None or self.world.tick - sighting.tick > CREATURE_MEMORY_TICKS:
            raise ActionBlockedError("unseen", who=name)
        # A despawned wolf gets a placeholder, so that the actor learns of its absence only on arrival.
        placeholder = Creature(name, self.actor.segment, 0, sighting.position)
        self.target = self.world.survivors.get(name) or self.world.wolves.get(name, placeholder)

    @property
    def target_survivor(self) -> Survivor:
        assert isinstance(self.target, Survivor)
        return self.target

    def check_inventory(self) -> None:
        required = self.get_required_items()
        if any(self.actor.inventory.get(item, 0) < count for item, count in required.items()):
            raise ActionBlockedError("lacking", goods=format_item_counts(required), needs=required)

    def select_best_item(self, attribute: str) -> str:
        """Return the item with the highest `attribute`, preferring one in the actor's inventory."""
        items, held = self.world.scenario.items, self.actor.inventory
        candidates = [name for name in items if getattr(items[name], attribute)]
        return max(candidates, key=lambda name: (name in held, getattr(items[name], attribute)))

    def transfer_visibly(
        self, source: Survivor | Place, destination: Survivor | Place, item_counts: ItemCounts
    ) -> None:
        """Transfer `item_counts`, and update the witnesses' memories, the actor's share and its promises."""
        world, actor = self.world, self.actor
        world.transfer_items(actor.id, source, destination, item_counts)
        shared_count = item_counts.get(world.scenario.stores.item, 0)
        if withdrawn_count := shared_count * ((source.id == "wreck") - (destination.id == "wreck")):
            actor.share_taken += withdrawn_count
            self._report_withdrawal(withdrawn_count)
        if isinstance(destination, Survivor) and world.sum_food_points(item_counts):
            for witness in find_witnesses(world, source, destination):
                witness.memory.food_seen_ticks[destination.id] = world.tick
        if source is actor:
            receiver = destination.owner if isinstance(destination, Place) else destination.id
            remaining = item_counts.copy()
            for promise in world.promises:
                if (promise.promisor, promise.to) == (actor.id, receiver) and promise.item in remaining:
                    paid = min(promise.owed, remaining[promise.item])
                    promise.owed -= paid
                    remaining[promise.item] -= paid

    def _report_withdrawal(self, count: int) -> None:
        """Update the witnesses of a withdrawal from the wreck. `count` is negative for a return."""
        world, name = self.world, self.actor.id
        for witness in find_witnesses(world, self.actor, world.places["wreck"]):
            memory = witness.memory
            seen_count = memory.seen_share_counts[name] = memory.seen_share_counts.get(name, 0) + count
            if witness is not self.actor and count > 0 and seen_count > world.share * (1 + len(memory.dead)):
                memory.add_grievance("over_share", name, world.tick)
