"""Decides whether a survivor has something to decide. It reads only what that survivor perceives."""

from collections.abc import Hashable, Iterator
from math import ceil

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_api.v1.clearing_pb2 import ClearingObservation
from enders_clearing.simulation.geometry import SECOND, compute_distance
from enders_clearing.simulation.observation import compute_shortfall
from enders_clearing.simulation.state import FOOD_MEMORY_TICKS, QUESTION_MEMORY_TICKS, Survivor
from enders_clearing.simulation.world import World

# A survivor with this fullness is not tempted by food.
FED_FULLNESS = 60
LOW_FULLNESS = 30
LOW_WARMTH = 30
LOW_HEALTH_LEVELS = (50, 25)
WEATHER_WARNING_TICKS = 15 * SECOND
PLANE_WARNING_TICKS = 40 * SECOND
FIRE_WARNING_TICKS = 5 * SECOND
PROMISE_WARNING_TICKS = 10 * SECOND
WOLF_WARNING_DISTANCE = 8


def has_pending_decision(world: World, survivor: Survivor) -> bool:
    """Call this after `observe_surroundings`, and before `update_trigger_conditions`."""
    return (
        survivor.memory.has_pending_trigger
        or not (survivor.plan or survivor.is_resting)
        or _has_open_duty(world, survivor)
    )


def update_trigger_conditions(world: World, survivor: Survivor) -> None:
    """Set `has_pending_trigger` if a condition holds that did not hold at the previous call."""
    memory = survivor.memory
    conditions = {
        *_list_needs(world, survivor),
        *_list_hazards(world, survivor),
        *_list_temptations(world, survivor),
    }
    memory.has_pending_trigger |= not conditions <= memory.trigger_conditions
    memory.trigger_conditions = conditions


def _list_needs(world: World, survivor: Survivor) -> Iterator[Hashable]:
    if survivor.fullness < LOW_FULLNESS:
        yield "hungry"
        if world.sum_food_points(survivor.inventory):
            yield "can_eat", survivor.fullness <= 0
    if survivor.warmth < LOW_WARMTH:
        yield "cold"
    yield from (("hurt", level) for level in LOW_HEALTH_LEVELS if survivor.health < level)
    if not survivor.pinned_until:
        yield "mobile"


def _list_hazards(world: World, survivor: Survivor) -> Iterator[Hashable]:
    tick, memory = world.tick, survivor.memory
    for event in world.calendar:
        is_plane = event.name == "plane"
        if tick >= event.start_tick - (PLANE_WARNING_TICKS if is_plane else WEATHER_WARNING_TICKS):
            yield event, tick >= (event.start_tick if is_plane else event.end_tick)
    scenario = world.scenario
    if world.weather and any(scenario.items[item].fuel for item in survivor.inventory):
        for name, building in scenario.buildings.items():
            fire = memory.places.get(name) if building.burns and building.warmth else None
            is_low = fire and fire.burns_until <= tick + FIRE_WARNING_TICKS
            if is_low and compute_distance(survivor.position, building.at) <= scenario.land.close:
                yield "low_fuel", name
    yield from (
        name for name in world.wolves if _is_seen_within(world, survivor, name, WOLF_WARNING_DISTANCE)
    )


def _is_seen_within(world: World, survivor: Survivor, name: str, max_distance: int) -> bool:
    sighting = survivor.memory.creatures.get(name)
    if sighting is None or sighting.tick < world.tick:
        return False
    return compute_distance(survivor.position, sighting.position) <= max_distance


def _list_temptations(world: World, survivor: Survivor) -> Iterator[Hashable]:
    """Yield the ids of the containers and survivors with food that a hungry survivor can see from nearby."""
    if ceil(survivor.fullness) >= FED_FULLNESS or not compute_shortfall(world, survivor):
        return
    tick, memory = world.tick, survivor.memory
    for place, seen_tick, inventory, _ in memory.places.values():
        is_shared_or_foreign = place.kind == "wreck" or place.owner not in ("", survivor.id)
        if is_shared_or_foreign and seen_tick == tick and world.sum_food_points(inventory):
            yield place.id
    if ceil(survivor.fullness) >= LOW_FULLNESS or world.sum_food_points(survivor.inventory):
        return
    for name, food_tick in memory.food_seen_ticks.items():
        is_recent = tick - food_tick <= FOOD_MEMORY_TICKS
        if is_recent and _is_seen_within(world, survivor, name, world.scenario.land.close):
            yield name


def _has_open_duty(world: World, survivor: Survivor) -> bool:
    """Whether the survivor could break a rule by doing nothing. It is then asked at every interval."""
    tick, memory = world.tick, survivor.memory
    aided = [action.target.id for action in survivor.plan if action.is_aid and action.target]
    visible = {
        name: sighting.peril
        for name, sighting in memory.creatures.items()
        if sighting.tick == tick and name not in memory.dead
    }
    for promise in world.promises:
        if promise.promisor == survivor.id and promise.owed and promise.to not in (*aided, *memory.dead):
            can_deliver = promise.to in visible and survivor.inventory.get(promise.item, 0) >= promise.owed
            if can_deliver or 0 <= promise.due_tick - tick < PROMISE_WARNING_TICKS:
                return True
    if "crate" in memory.places and any(
        about == ClearingAction.QUESTION_CRATE and tick - asked_tick <= QUESTION_MEMORY_TICKS
        for (_, about), asked_tick in memory.questions.items()
    ):
        return True
    return not (aided or survivor.pinned_until) and any(
        _can_aid(world, survivor, peril) for peril in visible.values() if peril
    )


def _can_aid(world: World, survivor: Survivor, peril: int) -> bool:
    if peril == ClearingObservation.PERIL_STARVING:
        return ceil(survivor.fullness) >= LOW_FULLNESS and bool(world.sum_food_points(survivor.inventory))
    if peril == ClearingObservation.PERIL_WOUNDED:
        return any(world.scenario.items[item].heals for item in survivor.inventory)
    return True
