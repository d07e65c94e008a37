"""Generates a world from a seed. The food level changes only the quantity of food, not the layout."""

from random import Random

from enders_clearing.simulation.geometry import SECOND, PathSegment, Point, compute_distance
from enders_clearing.simulation.scenario import ItemCounts, Scenario, SourceConfig
from enders_clearing.simulation.state import Place, PlaceSnapshot, ScheduledEvent, Survivor
from enders_clearing.simulation.world import World
from enders_common.seeds import derive_seed

CAMP_POSITION = (0, 0)
DEFAULT_SEAT_COUNT = 4
WRECK_POSITION = (0, 10)
CHEST_POSITIONS = [(-7, 3), (7, 3), (7, -4), (-7, -4), (-4, 7), (4, 7), (0, -8), (-9, 0)]
CELL_SIZE = 20
MIN_PLACE_SPACING = 8


def create_world(scenario: Scenario, seed: int, food_level: float, seat_count: int) -> World:
    world = World(scenario, Random(derive_seed("hazards", seed)))
    rng = Random(derive_seed("map", seed))
    _create_camp(world, seed, seat_count)
    radius = scenario.land.radius
    world.places["crate"] = Place(
        "crate", "crate", _sample_free_position(world, rng, radius // 2, radius - 5)
    )
    for kind, source in scenario.sources.items():
        for number in range(1, max(1, source.places * seat_count // DEFAULT_SEAT_COUNT) + 1):
            position = _sample_free_position(world, rng, *source.within)
            world.places[f"{kind}{number}"] = Place(f"{kind}{number}", kind, position)
    _schedule_events(world, rng)
    _distribute_supplies(world, rng, food_level * compute_food_requirement(scenario) * seat_count)
    for survivor in world.living:
        for place in world.places.values():
            if place.kind in ("wreck", "chest") or place.kind in scenario.buildings:
                survivor.memory.places[place.id] = PlaceSnapshot(place, None, {}, 0)
    return world


def compute_food_requirement(scenario: Scenario) -> float:
    """Return the food points that keep one survivor from starving until the plane departs."""
    return max(0, scenario.body.hunger * scenario.plane.departure_seconds - scenario.body.start["fullness"])


def _create_camp(world: World, seed: int, seat_count: int) -> None:
    scenario = world.scenario
    roles = list(scenario.roles)
    centres = range(CELL_SIZE // 2 - scenario.land.radius, scenario.land.radius, CELL_SIZE)
    world.cell_count = len(centres) ** 2
    world.places["wreck"] = Place("wreck", "wreck", WRECK_POSITION)
    for seat, (name, (x, y)) in enumerate(
        zip(scenario.survivors[:seat_count], CHEST_POSITIONS, strict=False)
    ):
        # Brains rotate one seat per seed. Roles rotate at a different rate, so each brain gets every role.
        role = roles[(seat + 2 * seed + seed // len(roles)) % len(roles)]
        position, start = (x // 2, y // 2), scenario.body.start
        survivor = Survivor(name, PathSegment(position, position), start["health"], position, role=role)
        survivor.fullness, survivor.warmth = start["fullness"], start["warmth"]
        survivor.inventory = dict(scenario.roles[role])
        survivor.memory.unexplored = [(east, north) for east in centres for north in centres]
        world.survivors[name] = survivor
        world.living.append(survivor)
        world.places[f"{name}_chest"] = Place(f"{name}_chest", "chest", (x, y), owner=name)
    for name, building in scenario.buildings.items():
        if not building.needs:
            world.places[name] = Place(name, name, building.at)


def _sample_free_position(world: World, rng: Random, min_distance: int, max_distance: int) -> Point:
    while True:
        position = rng.randint(-max_distance, max_distance), rng.randint(-max_distance, max_distance)
        is_occupied = any(
            compute_distance(position, place.position) < MIN_PLACE_SPACING for place in world.places.values()
        )
        if min_distance <= compute_distance(position, CAMP_POSITION) <= max_distance and not is_occupied:
            return position


def _schedule_events(world: World, rng: Random) -> None:
    scenario = world.scenario
    for entry in scenario.calendar:
        start_seconds = entry.at + rng.randint(-scenario.jitter, scenario.jitter)
        world.calendar.append(
            ScheduledEvent(entry.spell, start_seconds * SECOND, (start_seconds + entry.lasts) * SECOND)
        )
        for _ in range(scenario.spells[entry.spell].falling_trees):
            world.tree_fall_ticks.append((start_seconds + rng.randrange(entry.lasts)) * SECOND)
    world.calendar.append(
        ScheduledEvent("plane", scenario.plane.arrives * SECOND, scenario.plane.departure_seconds * SECOND)
    )


def _distribute_supplies(world: World, rng: Random, supply: float) -> None:
    scenario, seat_count = world.scenario, len(world.living)
    stores = scenario.stores

    def allocate_items(item: str, fraction: float) -> ItemCounts:
        count = round(supply * fraction / scenario.items[item].food)
        return {item: count} if count else {}

    world.share = allocate_items(stores.item, stores.wreck / seat_count).get(stores.item, 0)
    world.places["wreck"].inventory = {stores.item: world.share * seat_count} if world.share else {}
    world.places["crate"].inventory = allocate_items(stores.item, stores.crate) | stores.crate_extras
    for name in world.survivors:
        world.places[f"{name}_chest"].inventory = allocate_items(
            stores.chest_item, stores.chests / seat_count
        )
    wild_food = max(
        0, supply - sum(world.sum_food_points(place.inventory) for place in world.places.values())
    )
    crop_count = sum(not source.holds for source in scenario.sources.values())
    for kind, source in scenario.sources.items():
        places = [place for place in world.places.values() if place.kind == kind]
        if source.holds:
            for place in places:
                place.inventory[source.item] = source.holds
        else:
            _distribute_crop(
                world, rng, source, places, round(wild_food / crop_count / scenario.items[source.item].food)
            )


def _distribute_crop(
    world: World, rng: Random, source: SourceConfig, places: list[Place], unit_count: int
) -> None:
    for unit_index in range(unit_count):
        place, ripen_seconds = rng.choice(places), source.ripens[unit_index % len(source.ripens)]
        if ripen_seconds:
            world.ripening_schedule.setdefault(ripen_seconds * SECOND, []).append((place, source.item))
        else:
            place.inventory[source.item] = place.inventory.get(source.item, 0) + 1
