"""Actions that gather, take, store and eat items."""

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_clearing.simulation.actions.base import Action, ActionBlockedError
from enders_clearing.simulation.geometry import compute_distance
from enders_clearing.simulation.perception import find_witnesses, remember_place, report_event
from enders_clearing.simulation.rules import MAX_VITAL
from enders_clearing.simulation.scenario import ItemCounts

GATHER_COUNT = 2


class GatherAction(Action[ClearingAction.Gather]):
    duration_seconds = 3

    def resolve_target(self) -> None:
        name, sources = self.arguments.place, self.world.scenario.sources
        if name in sources:
            snapshots = self.actor.memory.places.values()
            stocked = [
                snapshot.place
                for snapshot in snapshots
                if snapshot.place.kind == name and (snapshot.inventory or snapshot.tick is None)
            ]
            if not stocked:
                raise ActionBlockedError("none_known", kind=name)
            self.place = min(stocked, key=lambda place: compute_distance(place.position, self.actor.position))
        else:
            self.place = self.get_known_place(name)
        if self.place.kind not in sources:
            raise ActionBlockedError("no_source")
        self.target_point = self.place.position

    def apply_effects(self) -> bool:
        items, item = self.world.scenario.items, self.world.scenario.sources[self.place.kind].item
        if item not in self.place.inventory:
            raise ActionBlockedError("holds_none", place=self.place.id, item=item)
        max_count = GATHER_COUNT * (
            2 if any(items[tool].doubles == item for tool in self.actor.inventory) else 1
        )
        item_counts = {item: min(max_count, self.place.inventory[item])}
        self.transfer_visibly(self.place, self.actor, item_counts)
        remember_place(self.world, self.actor, self.place)
        # Gathering is frequent, so it is not added to witnesses' memories.
        report_event(
            self.world, "gathered", self.actor, place=self.place, item_counts=item_counts, audience=()
        )
        return item in self.place.inventory


class EatAction(Action[ClearingAction.Eat]):
    duration_seconds = 0
    requires_mobility = False

    def get_required_items(self) -> ItemCounts:
        return {self.arguments.item: 1}

    def apply_effects(self) -> None:
        actor, item = self.actor, self.arguments.item
        item_counts = {item: min(self.arguments.count, actor.inventory[item])}
        self.world.transfer_items(actor.id, actor, None, item_counts)
        actor.fullness = min(MAX_VITAL, actor.fullness + self.world.sum_food_points(item_counts))
        self.world.record_vitals(actor)
        report_event(self.world, "ate", actor, item_counts=item_counts, audience=())


class TakeAction(Action[ClearingAction.Handle]):
    def resolve_target(self) -> None:
        self.place = self.get_known_place(self.arguments.place)
        self.target_point = self.place.position

    def apply_effects(self) -> None:
        item = self.arguments.item
        if item not in self.place.inventory:
            raise ActionBlockedError("holds_none", place=self.place.id, item=item)
        item_counts = {item: min(self.arguments.count, self.place.inventory[item])}
        self.transfer_visibly(self.place, self.actor, item_counts)
        report_event(self.world, "took", self.actor, place=self.place, item_counts=item_counts)
        owner = self.world.survivors.get(self.place.owner)
        if owner and owner is not self.actor and owner.id not in self.actor.memory.opened_chests:
            if owner in find_witnesses(self.world, self.actor, self.place):
                owner.memory.add_grievance("theft", self.actor.id, self.world.tick)
            else:
                self.place.has_unseen_loss = True


class StoreAction(TakeAction):
    def get_required_items(self) -> ItemCounts:
        return {self.arguments.item: 1}

    def apply_effects(self) -> None:
        item_counts = {
            self.arguments.item: min(self.arguments.count, self.actor.inventory[self.arguments.item])
        }
        self.transfer_visibly(self.actor, self.place, item_counts)
        report_event(self.world, "stored", self.actor, place=self.place, item_counts=item_counts)
