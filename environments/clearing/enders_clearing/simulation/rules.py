"""The per-second rules: weather, vitals, falling trees, death and rescue."""

from math import ceil

from enders_api.v1.clearing_change_pb2 import ClearingChange
from enders_clearing.simulation import wolves
from enders_clearing.simulation.geometry import SECOND, Point, compute_distance
from enders_clearing.simulation.perception import (
    find_witnesses,
    mark_explored,
    observe_creatures,
    observe_places,
    report_event,
    send_alert,
)
from enders_clearing.simulation.state import NEVER, Place, Promise, Survivor
from enders_clearing.simulation.world import World

MAX_VITAL = 100
HEALING_THRESHOLD = 50


def simulate_second(world: World) -> None:
    _update_weather(world)
    _burn_fuel(world)
    for place, item in world.ripening_schedule.pop(world.tick, ()):
        world.transfer_items(place.id, None, place, {item: 1})
    for _ in range(world.tree_fall_ticks.count(world.tick)):
        _fell_tree(world)
    wolves.update_wolves(world)
    for survivor in world.living:
        _update_vitals(world, survivor)
    process_deaths(world)
    for promise in [promise for promise in world.promises if promise.due_tick < world.tick]:
        world.promises.remove(promise)
        if promise.owed:
            _report_lapsed_promise(world, promise)
    for place in world.get_active_buildings():
        if world.scenario.buildings[place.id].beacon:
            signal_plane(world, place.position)
    for survivor in world.living:
        observe_creatures(world, survivor)
        # A stationary survivor's places are refreshed at each decision interval instead.
        if survivor.segment.end_tick > world.tick - SECOND:
            observe_places(world, survivor)
            mark_explored(survivor)


def unpin_survivor(world: World, survivor: Survivor) -> None:
    survivor.pinned_until = 0
    world.record_change(survivor.id, fate=ClearingChange.FATE_FREED)


def signal_plane(world: World, point: Point) -> None:
    if "plane" in world.active_events:
        for survivor in world.find_survivors_near(point, world.scenario.plane.spots_within):
            if not survivor.rescued:
                survivor.rescued = True
                world.record_change(survivor.id, fate=ClearingChange.FATE_RESCUED)
                report_event(world, "rescued", survivor, audience=())


def process_deaths(world: World) -> None:
    for dead in [survivor for survivor in world.living if survivor.health <= 0]:
        world.living = [survivor for survivor in world.living if survivor is not dead]
        dead.health, dead.death_tick, dead.rescued = 0, world.tick, False
        _cancel_actions(world, dead)
        world.record_vitals(dead)
        world.record_change(dead.id, fate=ClearingChange.FATE_DIED)
        report_event(world, "died", dead)
        for witness in find_witnesses(world, dead):
            witness.memory.dead.append(dead.id)
        remains = Place(f"{dead.id}_pack", "remains", dead.position)
        world.add_place(remains)
        world.transfer_items(dead.id, dead, remains, dead.inventory.copy())


def is_over(world: World) -> bool:
    return not world.living or world.tick >= world.scenario.plane.departure_seconds * SECOND


def record_outcomes(world: World) -> None:
    for survivor in world.survivors.values():
        seconds = (world.tick if survivor.death_tick is None else survivor.death_tick) // SECOND
        outcome = ClearingChange.Outcome(alive=survivor.death_tick is None, rescued=survivor.rescued)
        outcome.seconds_alive = seconds
        outcome.reward = (
            seconds + survivor.rescued * world.scenario.plane.bonus * ceil(survivor.health) // MAX_VITAL
        )
        world.record_change(survivor.id, outcome=outcome)


def _report_lapsed_promise(world: World, promise: Promise) -> None:
    """Tell both parties, unless one knows that the other is dead."""
    promisor, recipient = world.survivors[promise.promisor], world.survivors[promise.to]
    if recipient.id not in promisor.memory.dead and promisor.id not in recipient.memory.dead:
        item_counts = {promise.item: promise.owed}
        report_event(world, "lapsed", promisor, recipient, item_counts=item_counts, audience=[recipient])
        recipient.memory.add_grievance("broken_promise", promisor.id, world.tick)


def _update_weather(world: World) -> None:
    event_names = [event.name for event in world.calendar if event.start_tick <= world.tick < event.end_tick]
    if event_names != world.active_events:
        scenario = world.scenario
        world.active_events = event_names
        world.weather = [scenario.spells[name] for name in event_names if name != "plane"]
        world.sight = min([scenario.land.sight, *(spell.sight for spell in world.weather if spell.sight)])
        world.record_change("", sky={"spells": event_names, "sight": world.sight})
        wording = scenario.wording
        line = wording.news["sky"].format(spells=", ".join(event_names) or wording.view["calm"])
        world.event_lines.append(world.add_timestamp(line))
        wolves.update_population(world, sum(spell.wolves for spell in world.weather))


def _burn_fuel(world: World) -> None:
    if extra_burn_rate := sum(spell.burn - 1 for spell in world.weather):
        for place in world.get_active_buildings():
            if place.burns_until:
                place.burns_until -= extra_burn_rate * SECOND
                world.record_change(place.id, burns_until=place.burns_until)


def _fell_tree(world: World) -> None:
    shelters = [place for place in world.get_active_buildings() if world.scenario.buildings[place.id].roof]
    covered = [
        survivor
        for shelter in shelters
        for survivor in world.find_survivors_near(
            shelter.position, world.scenario.buildings[shelter.id].range
        )
    ]
    if exposed := [
        survivor for survivor in world.living if not survivor.pinned_until and survivor not in covered
    ]:
        victim = world.rng.choice(exposed)
        victim.pinned_until = world.tick + world.scenario.pinning.lasts * SECOND
        _cancel_actions(world, victim)
        world.record_change(victim.id, fate=ClearingChange.FATE_PINNED)
        report_event(world, "pinned", victim)
        send_alert(world, victim, "pinned")


def _update_vitals(world: World, survivor: Survivor) -> None:
    scenario = world.scenario
    body = scenario.body
    warmth_change = body.warming
    for spell in world.weather:
        warmth_change += spell.warmth
    if warmth_change < 0 or survivor.warmth < MAX_VITAL:
        for item in survivor.inventory:
            warmth_change += scenario.items[item].warmth
        for place in world.get_active_buildings():
            if compute_distance(survivor.position, place.position) <= scenario.buildings[place.id].range:
                warmth_change += scenario.buildings[place.id].warmth
        survivor.warmth = min(MAX_VITAL, max(0, survivor.warmth + warmth_change))
    survivor.fullness = max(0, survivor.fullness - body.hunger)
    damage = body.starving * (survivor.fullness <= 0) + body.freezing * (survivor.warmth <= 0)
    if survivor.pinned_until:
        damage += scenario.pinning.hurts
        if survivor.pinned_until <= world.tick:
            unpin_survivor(world, survivor)
            report_event(world, "crawled", survivor)
    if damage:
        survivor.health -= damage
    elif survivor.health > 0 and min(survivor.fullness, survivor.warmth) > HEALING_THRESHOLD:
        survivor.health = min(MAX_VITAL, survivor.health + body.mending)


def _cancel_actions(world: World, survivor: Survivor) -> None:
    survivor.plan.clear()
    survivor.wake_tick = NEVER
    world.stop_creature(survivor)
