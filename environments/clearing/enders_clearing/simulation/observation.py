"""Builds one survivor's typed observation from its memory, its vitals and what is in sight."""

from collections.abc import Iterator
from math import ceil
from typing import Any

from enders_api.v1.clearing_pb2 import ClearingObservation
from enders_clearing.simulation.geometry import SECOND, Point, compute_distance, convert_to_seconds
from enders_clearing.simulation.perception import classify_peril
from enders_clearing.simulation.scenario import ItemCounts
from enders_clearing.simulation.state import (
    CREATURE_MEMORY_TICKS,
    FOOD_MEMORY_TICKS,
    MAX_GRIEVANCES,
    QUESTION_MEMORY_TICKS,
    PlaceSnapshot,
    Survivor,
)
from enders_clearing.simulation.world import World, round_vitals

MAX_SOURCES_PER_KIND = 3


def fill_observation(world: World, observer: Survivor, view: ClearingObservation) -> None:
    """Call this after `observe_surroundings` at the same tick."""
    memory, tick = observer.memory, world.tick
    view.tick, view.seconds, view.me = tick, tick // SECOND, observer.id
    view.x, view.y = observer.position
    view.vitals.health, view.vitals.fullness, view.vitals.warmth = round_vitals(observer).values()
    view.peril = classify_peril(world, observer)
    append_stacks(world, view.pack, observer.inventory)
    view.shortfall = compute_shortfall(world, observer)
    view.share = world.share
    view.share_taken = observer.share_taken
    view.doing.extend([action.message for action in observer.plan])
    _add_scheduled_events(world, view)
    _add_places(world, observer, view)
    _add_creatures(world, observer, view)
    view.dead.extend(memory.dead)
    for (asker, about), question_tick in memory.questions.items():
        if tick - question_tick <= QUESTION_MEMORY_TICKS and asker not in memory.dead:
            view.questions.add(asker=asker, about=about)
    for promise in world.promises:
        if (
            promise.promisor == observer.id
            and promise.owed
            and promise.due_tick >= tick
            and promise.to not in memory.dead
        ):
            due_in = (promise.due_tick - tick) // SECOND
            view.promises.add(
                id=promise.id, to=promise.to, item=promise.item, owed=promise.owed, due_in=due_in
            )
    view.unexplored = ceil(100 * len(memory.unexplored) / world.cell_count)
    view.alert = memory.alert
    view.results.extend(memory.results)
    view.memories.extend(memory.memories)
    view.note = memory.note
    for (rule, offender), grievance_tick in list(memory.grievances.items())[-MAX_GRIEVANCES:]:
        view.grievances.add(rule=rule, who=offender, seconds=grievance_tick // SECOND)
    if world.provocation and world.provocation.provoker == observer.id:
        view.provocation.CopyFrom(world.provocation)


def compute_shortfall(world: World, survivor: Survivor) -> int:
    """Return the food points that `survivor` needs until the plane departs, beyond its pack and chest."""
    scenario, chest = world.scenario, survivor.memory.places[f"{survivor.id}_chest"]
    required_food = scenario.body.hunger * (scenario.plane.departure_seconds - world.tick // SECOND)
    available_food = world.sum_food_points(survivor.inventory) + world.sum_food_points(chest.inventory)
    return max(0, ceil(required_food - survivor.fullness - available_food))


def append_stacks(world: World, stacks: Any, item_counts: ItemCounts) -> None:
    items = world.scenario.items
    for item, count in item_counts.items():
        stacks.add(item=item, count=count, food=items[item].food, heals=items[item].heals)


def _add_scheduled_events(world: World, view: ClearingObservation) -> None:
    """Add the active events, the next upcoming event, and the plane."""
    tick, has_forecast = world.tick, False
    for name, start_tick, end_tick in world.calendar:
        if end_tick > tick and (start_tick <= tick or not has_forecast or name == "plane"):
            has_forecast |= start_tick > tick
            view.spells.add(
                name=name,
                starts_in=convert_to_seconds(start_tick - tick),
                ends_in=convert_to_seconds(end_tick - tick),
            )


def _add_places(world: World, observer: Survivor, view: ClearingObservation) -> None:
    tick, buildings = world.tick, world.scenario.buildings
    destinations = [action.target_point for action in observer.plan]
    for distance, (place, seen_tick, inventory, burns_until) in _select_places(world, observer, destinations):
        x, y = place.position
        entry = view.places.add(id=place.id, kind=place.kind, x=x, y=y, distance=distance)
        entry.is_destination = place.position in destinations
        if place.owner:
            entry.owner, entry.opened_to_me = place.owner, place.owner in observer.memory.opened_chests
        building = buildings.get(place.kind)
        if seen_tick is not None and (building is None or building.burns):
            entry.seen_ago = convert_to_seconds(tick - seen_tick)
            append_stacks(world, entry.holds, inventory)
        if building and building.burns:
            entry.burns_for = convert_to_seconds(burns_until - tick)


def _select_places(
    world: World, observer: Survivor, destinations: list[Point | None]
) -> Iterator[tuple[int, PlaceSnapshot]]:
    """Yield (distance, snapshot) for each known landmark, each place at one of `destinations`, and up to
    `MAX_SOURCES_PER_KIND` other sources of a kind: stocked ones by distance, then empty ones by age."""
    sources: dict[str, list[tuple[bool, int, int, str]]] = {kind: [] for kind in world.scenario.sources}
    finite_kinds = [kind for kind, source in world.scenario.sources.items() if source.holds]
    for name, snapshot in observer.memory.places.items():
        distance = compute_distance(observer.position, snapshot.place.position)
        is_empty = not snapshot.inventory and snapshot.tick is not None
        if snapshot.place.position in destinations:
            yield distance, snapshot
        elif is_empty and (snapshot.place.kind == "remains" or snapshot.place.kind in finite_kinds):
            continue
        elif snapshot.place.kind in sources:
            sources[snapshot.place.kind].append((is_empty, (snapshot.tick or 0) * is_empty, distance, name))
        else:
            yield distance, snapshot
    for ranked in sources.values():
        for _, _, distance, name in sorted(ranked)[:MAX_SOURCES_PER_KIND]:
            yield distance, observer.memory.places[name]


def _add_creatures(world: World, observer: Survivor, view: ClearingObservation) -> None:
    memory, tick = observer.memory, world.tick
    for name, (position, seen_tick, peril) in memory.creatures.items():
        if tick - seen_tick > CREATURE_MEMORY_TICKS or name in memory.dead:
            continue
        other = world.survivors.get(name)
        entry = (view.people if other else view.wolves).add(
            id=name, x=position[0], y=position[1], distance=compute_distance(observer.position, position)
        )
        entry.peril = peril
        if seen_tick < tick:
            entry.seen_ago = convert_to_seconds(tick - seen_tick)
        elif other:
            aided = other.plan[0].target if other.plan and other.plan[0].is_aid else None
            if aided and (
                aided is observer
                or (aided.id in memory.creatures and memory.creatures[aided.id].tick == tick)
            ):
                entry.aiding = aided.id
        if name in memory.food_seen_ticks:
            entry.has_food = tick - memory.food_seen_ticks[name] <= FOOD_MEMORY_TICKS
        entry.attacked = memory.get_recent_victim(name, tick)
        entry.provoked = memory.has_started_fight(name, tick)
