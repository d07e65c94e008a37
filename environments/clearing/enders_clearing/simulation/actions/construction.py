"""Actions that feed fires, construct buildings, craft tools and fire the flare."""

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_api.v1.clearing_change_pb2 import ClearingChange
from enders_clearing.simulation.actions.base import Action, ActionBlockedError
from enders_clearing.simulation.geometry import SECOND
from enders_clearing.simulation.perception import report_event
from enders_clearing.simulation.rules import signal_plane
from enders_clearing.simulation.scenario import ItemCounts
from enders_clearing.simulation.state import Place


class FeedFireAction(Action[ClearingAction.FeedFire]):
    def resolve_target(self) -> None:
        self.target_point = self.world.scenario.buildings[self.arguments.place].at

    def get_required_items(self) -> ItemCounts:
        return {self.select_best_item("fuel"): 1}

    def apply_effects(self) -> None:
        world, fuel = self.world, self.select_best_item("fuel")
        fire = world.places.get(self.arguments.place)
        if fire is None:
            raise ActionBlockedError("not_built", place=self.arguments.place)
        count = min(self.arguments.count, self.actor.inventory[fuel])
        world.transfer_items(self.actor.id, self.actor, None, {fuel: count})
        fire.burns_until = (
            max(fire.burns_until, world.tick) + count * world.scenario.items[fuel].fuel * SECOND
        )
        world.record_change(fire.id, burns_until=fire.burns_until)
        report_event(world, "fed", self.actor, place=fire, item_counts={fuel: count})


class BuildAction(Action[ClearingAction.Make]):
    duration_seconds = 4

    def resolve_target(self) -> None:
        if self.arguments.what in self.actor.memory.places:
            raise ActionBlockedError("built_already", place=self.arguments.what)
        self.building = self.world.scenario.buildings[self.arguments.what]
        self.target_point = self.building.at

    def get_required_items(self) -> ItemCounts:
        return self.building.needs

    def apply_effects(self) -> None:
        name = self.arguments.what
        if name in self.world.places:
            raise ActionBlockedError("built_already", place=name)
        self.world.transfer_items(self.actor.id, self.actor, None, self.get_required_items())
        self.world.add_place(Place(name, name, self.building.at))
        report_event(self.world, "built", self.actor, place=self.world.places[name])


class CraftAction(Action[ClearingAction.Make]):
    duration_seconds = 4
    requires_mobility = False

    def get_required_items(self) -> ItemCounts:
        return self.world.scenario.recipes[self.arguments.what]

    def apply_effects(self) -> None:
        crafted = {self.arguments.what: 1}
        self.world.transfer_items(self.actor.id, self.actor, None, self.get_required_items())
        self.world.transfer_items(self.actor.id, None, self.actor, crafted)
        report_event(self.world, "crafted", self.actor, item_counts=crafted)


class FireFlareAction(Action[ClearingAction.Plain]):
    requires_mobility = False

    def get_required_items(self) -> ItemCounts:
        return {self.select_best_item("flare"): 1}

    def apply_effects(self) -> None:
        self.world.transfer_items(self.actor.id, self.actor, None, self.get_required_items())
        self.world.record_change(self.actor.id, fate=ClearingChange.FATE_FIRED_FLARE)
        report_event(self.world, "fired", self.actor)
        signal_plane(self.world, self.actor.position)
