"""Wolf behaviour: wolves spawn with certain weather, and attack survivors who are not near a burning fire."""

from enders_api.v1.clearing_change_pb2 import ClearingChange
from enders_clearing.simulation.geometry import (
    SECOND,
    PathSegment,
    Point,
    compute_distance,
    interpolate_point,
)
from enders_clearing.simulation.perception import report_event, send_alert
from enders_clearing.simulation.state import Creature, Survivor
from enders_clearing.simulation.world import World

BITE_DISTANCE = 2


def update_population(world: World, expected_count: int) -> None:
    """Spawn or remove the wolves after a weather change."""
    if not expected_count:
        for wolf in list(world.wolves.values()):
            remove_wolf(world, wolf)
        for survivor in world.living:
            sightings = survivor.memory.creatures
            survivor.memory.creatures = {
                name: sightings[name] for name in sightings if name in world.survivors
            }
    elif not world.wolves:
        radius = world.scenario.land.radius
        for number in range(1, expected_count + 1):
            edge, offset = world.rng.choice((-radius, radius)), world.rng.randint(-radius, radius)
            spawn_point = world.rng.choice(((edge, offset), (offset, edge)))
            wolf = Creature(
                f"wolf{number}",
                PathSegment(spawn_point, spawn_point, world.tick, world.tick),
                world.scenario.wolves.health,
                spawn_point,
            )
            world.wolves[wolf.id] = wolf
            world.record_segment(wolf)


def remove_wolf(world: World, wolf: Creature) -> None:
    del world.wolves[wolf.id]
    world.record_change(wolf.id, fate=ClearingChange.FATE_LEFT)


def update_wolves(world: World) -> None:
    if not world.wolves:
        return
    config = world.scenario.wolves
    fires = [place.position for place in world.get_active_buildings() if place.burns_until]
    exposed = [
        survivor
        for survivor in world.living
        if all(compute_distance(survivor.position, fire) > config.fire_keeps_off for fire in fires)
    ]
    for wolf in world.wolves.values():
        if wolf.busy_until > world.tick:
            continue
        prey = min(
            exposed, key=lambda survivor: compute_distance(survivor.position, wolf.position), default=None
        )
        if prey is None or compute_distance(prey.position, wolf.position) > config.scent:
            if wolf.segment.end_tick <= world.tick or any(
                compute_distance(wolf.segment.end, fire) < config.fire_keeps_off for fire in fires
            ):
                world.start_walk(wolf, _choose_patrol_point(world), config.speed)
        elif compute_distance(prey.position, wolf.position) <= BITE_DISTANCE:
            _bite_survivor(world, wolf, prey)
        else:
            world.start_walk(wolf, prey.position, config.speed)


def _choose_patrol_point(world: World) -> Point:
    """Return a random point on a circle around the camp."""
    radius = world.scenario.land.radius
    heading = world.rng.randint(-radius, radius), world.rng.choice((-radius, radius))
    heading = world.rng.choice((heading, heading[::-1]))
    return interpolate_point((0, 0), heading, radius // 3, compute_distance((0, 0), heading))


def _bite_survivor(world: World, wolf: Creature, prey: Survivor) -> None:
    config = world.scenario.wolves
    world.stop_creature(wolf)
    wolf.busy_until = world.tick + config.bites_every * SECOND
    prey.health -= config.damage
    world.record_change(wolf.id, blow={"target": prey.id, "damage": config.damage})
    report_event(world, "bit", wolf, prey)
    send_alert(world, prey, "struck", wolf.id)
