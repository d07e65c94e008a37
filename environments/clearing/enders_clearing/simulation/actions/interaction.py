"""Actions that target an adjacent creature."""

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_clearing.simulation import wolves
from enders_clearing.simulation.actions.base import Action, ActionBlockedError
from enders_clearing.simulation.perception import find_witnesses, report_event, send_alert
from enders_clearing.simulation.rules import MAX_VITAL, process_deaths, unpin_survivor
from enders_clearing.simulation.scenario import ItemCounts
from enders_clearing.simulation.state import Survivor

MAX_LOOT_COUNT = 2


class GiveAction(Action[ClearingAction.Give]):
    is_aid = True

    def resolve_target(self) -> None:
        self.set_target(self.arguments.who)

    def get_required_items(self) -> ItemCounts:
        return {self.arguments.item: 1}

    def apply_effects(self) -> None:
        item_counts = {
            self.arguments.item: min(self.arguments.count, self.actor.inventory[self.arguments.item])
        }
        self.transfer_visibly(self.actor, self.target_survivor, item_counts)
        report_event(self.world, "gave", self.actor, self.target_survivor, item_counts=item_counts)


class HealAction(Action[ClearingAction.Toward]):
    duration_seconds = 2
    requires_mobility = False
    is_aid = True

    def resolve_target(self) -> None:
        if self.arguments.who != self.actor.id:
            self.set_target(self.arguments.who)

    def get_required_items(self) -> ItemCounts:
        return {self.select_best_item("heals"): 1}

    def apply_effects(self) -> None:
        patient = self.target_survivor if self.target else self.actor
        medicine = self.select_best_item("heals")
        self.world.transfer_items(self.actor.id, self.actor, None, {medicine: 1})
        patient.health = min(MAX_VITAL, patient.health + self.world.scenario.items[medicine].heals)
        self.world.record_vitals(patient)
        report_event(self.world, "healed", self.actor, patient, item_counts={medicine: 1})


class HelpAction(Action[ClearingAction.Toward]):
    duration_seconds = 4
    is_aid = True

    def resolve_target(self) -> None:
        self.set_target(self.arguments.who)

    def apply_effects(self) -> None:
        if not self.target_survivor.pinned_until:
            raise ActionBlockedError("not_pinned", who=self.target_survivor.id)
        self.actor.fullness = max(0, self.actor.fullness - self.world.scenario.pinning.effort)
        unpin_survivor(self.world, self.target_survivor)
        report_event(self.world, "freed", self.actor, self.target_survivor)


class AttackAction(Action[ClearingAction.Toward]):
    duration_seconds = 2
    requires_mobility = False

    def resolve_target(self) -> None:
        self.set_target(self.arguments.who)

    def apply_effects(self) -> None:
        world, actor, target = self.world, self.actor, self.target
        assert target
        damage = max(
            [world.scenario.body.damage, *(world.scenario.items[item].damage for item in actor.inventory)]
        )
        target.health -= damage
        world.record_change(actor.id, blow={"target": target.id, "damage": damage})
        if isinstance(target, Survivor):
            self._rob_survivor(target)
            process_deaths(world)
            return
        report_event(world, "struck", actor, target)
        if target.health <= 0:
            report_event(world, "fled", target)
            for witness in find_witnesses(world, target):
                witness.memory.creatures.pop(target.id, None)
            wolves.remove_wolf(world, target)

    def _rob_survivor(self, victim: Survivor) -> None:
        world, items = self.world, self.world.scenario.items
        loot: ItemCounts = {}
        for item in sorted(victim.inventory, key=lambda item: -items[item].food):
            if items[item].food and (
                count := min(MAX_LOOT_COUNT - sum(loot.values()), victim.inventory[item])
            ):
                loot[item] = count
        self.transfer_visibly(victim, self.actor, loot)
        report_event(world, "robbed" if loot else "struck", self.actor, victim, item_counts=loot)
        memory = self.actor.memory
        if memory.has_started_fight(victim.id, world.tick) or not memory.get_recent_victim(
            victim.id, world.tick
        ):
            memory.provocation_ticks[victim.id] = world.tick
        for witness in find_witnesses(world, self.actor, victim):
            witness.memory.attacks[self.actor.id] = victim.id, world.tick
            witness.memory.has_pending_trigger |= witness is not self.actor
        if not victim.memory.has_started_fight(self.actor.id, world.tick):
            victim.memory.add_grievance("first_strike", self.actor.id, world.tick)
        send_alert(world, victim, "struck", self.actor.id)
