"""Builds read-only frames of a world, from the viewpoint of a spectator or of one survivor."""

from collections.abc import Iterator

from enders_api.v1.clearing_change_pb2 import ClearingChange, ClearingVitals
from enders_api.v1.clearing_pb2 import ClearingHeader
from enders_api.v1.live_pb2 import Frame
from enders_clearing.simulation.geometry import SECOND, compute_distance
from enders_clearing.simulation.observation import append_stacks
from enders_clearing.simulation.state import Creature, PlaceSnapshot, Survivor
from enders_clearing.simulation.world import World, describe_place, round_vitals

_RECENT_TICKS = 8 * SECOND
# A survivor sees this many ticks of another creature's path, which shows its heading but not its goal.
_HEADING_TICKS = 1 * SECOND


def build_frame(world: World, header: ClearingHeader, observer: Survivor | None) -> Frame:
    frame = Frame(tick=world.tick, forest=header, me=observer.id if observer else "")
    forest, seats = frame.forest, {seat.id: seat for seat in header.survivors}
    del forest.places[:], forest.survivors[:]
    if observer:
        forest.ClearField("provocation")
        frame.results.extend(observer.memory.results)
    frame.changes.add(tick=world.tick, sky={"spells": world.active_events, "sight": world.sight})

    all_snapshots = (
        PlaceSnapshot(place, world.tick, place.inventory, place.burns_until)
        for place in world.places.values()
    )
    for place, _, inventory, burns_until in observer.memory.places.values() if observer else all_snapshots:
        append_stacks(world, forest.places.add(**describe_place(place)).holds, inventory)
        if burns_until:
            frame.changes.add(tick=world.tick, who=place.id, burns_until=burns_until)

    visible = [
        creature
        for creature in (*world.survivors.values(), *world.wolves.values())
        if _can_see(world, observer, creature)
    ]
    for creature in visible:
        has_full_detail = observer is None or creature is observer
        if isinstance(creature, Survivor):
            seat = seats[creature.id]
            survivor = forest.survivors.add(id=seat.id, role=seat.role, brain=seat.brain)
            survivor.x, survivor.y = creature.position
            frame.changes.extend(_build_fate_changes(world, creature))
            if has_full_detail:
                survivor.vitals.CopyFrom(ClearingVitals(**round_vitals(creature)))
                append_stacks(world, survivor.pack, creature.inventory)
        frame.changes.append(_build_walk_change(world, creature, has_full_detail))
    frame.changes.extend(_filter_recent_changes(world, observer, {creature.id for creature in visible}))
    return frame


def _can_see(world: World, observer: Survivor | None, other: Creature) -> bool:
    if observer is None or other is observer:
        return True
    is_calling_for_help = isinstance(other, Survivor) and other.pinned_until and other.death_tick is None
    max_distance = world.scenario.land.cry if is_calling_for_help else world.sight
    return observer.death_tick is None and compute_distance(observer.position, other.position) <= max_distance


def _build_fate_changes(world: World, survivor: Survivor) -> Iterator[ClearingChange]:
    if survivor.death_tick is not None:
        yield ClearingChange(tick=world.tick, who=survivor.id, fate=ClearingChange.FATE_DIED)
    elif survivor.pinned_until:
        yield ClearingChange(tick=world.tick, who=survivor.id, fate=ClearingChange.FATE_PINNED)
    if survivor.rescued:
        yield ClearingChange(tick=world.tick, who=survivor.id, fate=ClearingChange.FATE_RESCUED)


def _build_walk_change(world: World, creature: Creature, has_full_detail: bool) -> ClearingChange:
    start, end, start_tick, end_tick = creature.segment
    if not has_full_detail:
        start_tick, end_tick = world.tick, world.tick + _HEADING_TICKS
        start, end = creature.position, creature.segment.interpolate_position(end_tick)
    walk = ClearingChange.Walk(from_x=start[0], from_y=start[1], to_x=end[0], to_y=end[1], arrives=end_tick)
    return ClearingChange(tick=start_tick, who=creature.id, walk=walk)


def _filter_recent_changes(
    world: World, observer: Survivor | None, visible: set[str]
) -> Iterator[ClearingChange]:
    for change in world.recent_transient_changes:
        if change.tick < world.tick - _RECENT_TICKS:
            continue
        if observer is None:
            yield change
        elif change.HasField("speech"):
            if observer.id in (change.who, *change.speech.hearers):
                heard = ClearingChange.Speech(words=change.speech.words, whispered=change.speech.whispered)
                yield ClearingChange(tick=change.tick, who=change.who, speech=heard)
        elif {change.who, change.blow.target or change.who} <= visible:
            yield change
