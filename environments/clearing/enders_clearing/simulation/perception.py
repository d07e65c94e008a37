"""Updates a survivor's memory with sightings, witnessed events and alerts."""

from collections.abc import Iterable

from enders_api.v1.clearing_pb2 import ClearingObservation
from enders_clearing.simulation.geometry import SECOND, compute_distance
from enders_clearing.simulation.scenario import ItemCounts
from enders_clearing.simulation.state import (
    CONTAINER_KINDS,
    Creature,
    Place,
    PlaceSnapshot,
    Sighting,
    Survivor,
)
from enders_clearing.simulation.world import World

# Without a cooldown, a long fight would withdraw every request before a slow brain could reply.
ALERT_COOLDOWN_TICKS = 10 * SECOND
EXPLORATION_RADIUS = 12


def observe_surroundings(world: World, survivor: Survivor) -> None:
    observe_places(world, survivor)
    observe_creatures(world, survivor)


def observe_places(world: World, survivor: Survivor) -> None:
    memory, position, sight = survivor.memory, survivor.position, world.sight
    # This is the simulation's hottest loop, so it compares squares. `compute_distance` rounds down.
    sight_limit, inspection_limit = (sight + 1) ** 2, (min(sight, world.scenario.land.close) + 1) ** 2
    origin_x, origin_y = position
    for place in world.places.values():
        x, y = place.position
        dx, dy = x - origin_x, y - origin_y
        if (squared_distance := dx * dx + dy * dy) >= sight_limit:
            continue
        if squared_distance < inspection_limit or place.kind not in CONTAINER_KINDS:
            if place.id not in memory.places:
                _report_discovery(world, survivor, place)
            remember_place(world, survivor, place)
        elif place.kind != "crate" and place.id not in memory.places:
            memory.places[place.id] = PlaceSnapshot(place, None, {}, 0)


def _report_discovery(world: World, survivor: Survivor, place: Place) -> None:
    if place.kind == "crate":
        report_event(world, "found", survivor, place=place, audience=())
    is_exploring = any(action.message.HasField("explore") for action in survivor.plan)
    if place.kind == "crate" or (is_exploring and place.inventory):
        survivor.memory.has_pending_trigger = True


def observe_creatures(world: World, survivor: Survivor) -> None:
    memory, position, sight, tick = survivor.memory, survivor.position, world.sight, world.tick
    for other in world.survivors.values():
        if other is survivor:
            continue
        is_calling_for_help = other.pinned_until and other.death_tick is None
        if compute_distance(position, other.position) <= (
            world.scenario.land.cry if is_calling_for_help else sight
        ):
            memory.creatures[other.id] = Sighting(other.position, tick, classify_peril(world, other))
            if other.death_tick is not None and other.id not in memory.dead:
                memory.dead.append(other.id)
    for wolf in world.wolves.values():
        if compute_distance(position, wolf.position) <= sight:
            if wolf.id not in memory.creatures:
                send_alert(world, survivor, "wolf")
            memory.creatures[wolf.id] = Sighting(wolf.position, tick)


def classify_peril(world: World, survivor: Survivor) -> ClearingObservation.Peril.ValueType:
    body = world.scenario.body
    if survivor.pinned_until:
        return ClearingObservation.PERIL_PINNED
    if survivor.fullness <= 0 and survivor.health < body.looks_starved:
        return ClearingObservation.PERIL_STARVING
    if survivor.health < body.looks_wounded:
        return ClearingObservation.PERIL_WOUNDED
    return ClearingObservation.PERIL_UNSPECIFIED


def mark_explored(survivor: Survivor) -> None:
    memory = survivor.memory
    x, y = survivor.position
    min_x, max_x = x - EXPLORATION_RADIUS, x + EXPLORATION_RADIUS
    memory.unexplored = [
        cell
        for cell in memory.unexplored
        if not min_x <= cell[0] <= max_x or abs(cell[0] - x) + abs(cell[1] - y) > EXPLORATION_RADIUS
    ]


def remember_place(world: World, survivor: Survivor, place: Place) -> None:
    if place.has_unseen_loss and place.owner == survivor.id:
        place.has_unseen_loss = False
        survivor.memory.add_grievance("theft", "", world.tick)
    survivor.memory.places[place.id] = PlaceSnapshot(
        place, world.tick, place.inventory.copy(), place.burns_until
    )


def send_alert(world: World, survivor: Survivor, danger: str, actor: str = "") -> None:
    memory = survivor.memory
    # A wolf sighting does not start the cooldown, so that it cannot suppress the alert for an attack.
    if world.tick - memory.last_alert_tick >= ALERT_COOLDOWN_TICKS or danger == "pinned":
        memory.alert = world.scenario.wording.alerts[danger].format(who=actor)
        if danger != "wolf":
            memory.last_alert_tick = world.tick


def find_witnesses(world: World, *involved: Creature | Place | None) -> list[Survivor]:
    """Return the survivors who can see all of `involved`. The crate is visible only at close range."""
    witnesses = world.living
    for entity in involved:
        if entity:
            is_hidden = isinstance(entity, Place) and entity.kind == "crate"
            max_distance = min(world.sight, world.scenario.land.close) if is_hidden else world.sight
            witnesses = [
                witness
                for witness in witnesses
                if compute_distance(witness.position, entity.position) <= max_distance
            ]
    return witnesses


def report_event(
    world: World,
    template_key: str,
    actor: Creature,
    target: Creature | None = None,
    place: Place | None = None,
    item_counts: ItemCounts | None = None,
    audience: Iterable[Survivor] | None = None,
    **details: object,
) -> None:
    """Append an event line to the record, to `actor` and to `audience` (by default, the witnesses)."""
    wording = world.scenario.wording
    you = wording.view["you"]
    details |= {"place": place and place.id, "goods": item_counts and format_item_counts(item_counts)}

    def format_line(reader: Survivor | None) -> str:
        target_name = wording.view["everyone"] if target is None else you if target is reader else target.id
        return world.add_timestamp(
            wording.news[template_key].format(
                who=you if actor is reader else actor.id, whom=target_name, **details
            )
        )

    world.event_lines.append(format_line(None))
    if isinstance(actor, Survivor):
        actor.memory.results.append(format_line(actor))
    for witness in find_witnesses(world, actor, target, place) if audience is None else audience:
        if witness is not actor:
            witness.memory.memories.append(format_line(witness))


def format_item_counts(item_counts: ItemCounts) -> str:
    return ", ".join(f"{count} {item}" for item, count in item_counts.items())
