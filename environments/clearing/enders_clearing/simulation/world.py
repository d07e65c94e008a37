"""The state of one world. Every visible change is made through `World`, which journals it for the record."""

from collections import deque
from collections.abc import Iterable
from math import ceil
from random import Random
from typing import Any

from enders_api.v1.clearing_change_pb2 import ClearingChange
from enders_api.v1.clearing_pb2 import ClearingProvocation
from enders_clearing.simulation.geometry import SECOND, PathSegment, Point, compute_distance
from enders_clearing.simulation.scenario import ItemCounts, Scenario, WeatherConfig
from enders_clearing.simulation.state import Creature, Place, Promise, ScheduledEvent, Survivor


class World:
    def __init__(self, scenario: Scenario, rng: Random) -> None:
        self.scenario = scenario
        self.rng = rng
        self.tick = 0
        self.survivors: dict[str, Survivor] = {}
        self.living: list[Survivor] = []
        self.wolves: dict[str, Creature] = {}
        self.places: dict[str, Place] = {}
        self.calendar: list[ScheduledEvent] = []
        # The wild food that ripens at each tick, and the ticks at which trees fall.
        self.ripening_schedule: dict[int, list[tuple[Place, str]]] = {}
        self.tree_fall_ticks: list[int] = []
        self.active_events: list[str] = []
        self.weather: list[WeatherConfig] = []
        self.sight = scenario.land.sight
        # Each survivor's equal share of the wreck's items.
        self.share = 0
        self.provocation: ClearingProvocation | None = None
        self.cell_count = 0
        self.promises: list[Promise] = []
        self.promise_count = 0
        # The changes since the last record entry, and their text descriptions.
        self.changes: list[ClearingChange] = []
        self.event_lines: list[str] = []
        # Changes that leave no state behind, which a spectator would otherwise miss between frames.
        self.recent_transient_changes: deque[ClearingChange] = deque(maxlen=32)

    def record_change(self, subject_id: str, **fields: Any) -> None:
        self.changes.append(ClearingChange(tick=self.tick, who=subject_id, **fields))
        if "speech" in fields or "blow" in fields or fields.get("fate") == ClearingChange.FATE_FIRED_FLARE:
            self.recent_transient_changes.append(self.changes[-1])

    def add_timestamp(self, line: str) -> str:
        return f"{self.tick // SECOND} s: {line}"

    def record_vitals(self, survivor: Survivor) -> None:
        self.record_change(survivor.id, vitals=round_vitals(survivor))

    def start_walk(self, creature: Creature, destination: Point, speed: int) -> None:
        if creature.segment.end == destination:
            return
        end_tick = self.tick + ceil(compute_distance(creature.position, destination) * SECOND / speed)
        creature.segment = PathSegment(creature.position, destination, self.tick, end_tick)
        self.record_segment(creature)

    def record_segment(self, creature: Creature) -> None:
        (from_x, from_y), (to_x, to_y), _, end_tick = creature.segment
        walk = {"from_x": from_x, "from_y": from_y, "to_x": to_x, "to_y": to_y, "arrives": end_tick}
        self.record_change(creature.id, walk=walk)

    def stop_creature(self, creature: Creature) -> None:
        self.start_walk(creature, creature.position, 1)

    def transfer_items(
        self,
        subject_id: str,
        source: Survivor | Place | None,
        destination: Survivor | Place | None,
        item_counts: ItemCounts,
    ) -> None:
        """A `source` of None creates the items, and a `destination` of None consumes them."""
        for item, count in item_counts.items():
            if source:
                source.inventory[item] -= count
                if not source.inventory[item]:
                    del source.inventory[item]
            if destination:
                destination.inventory[item] = destination.inventory.get(item, 0) + count
            endpoints = {"source": source and source.id, "destination": destination and destination.id}
            self.record_change(subject_id, transfer={**endpoints, "item": item, "count": count})

    def add_place(self, place: Place) -> None:
        self.places[place.id] = place
        self.record_change(place.id, appeared=describe_place(place))

    def find_survivors_near(self, point: Point, radius: int) -> list[Survivor]:
        return [survivor for survivor in self.living if compute_distance(survivor.position, point) <= radius]

    def get_active_buildings(self) -> Iterable[Place]:
        """Yield the buildings that exist and, if they need fuel, are burning."""
        for name, building in self.scenario.buildings.items():
            place = self.places.get(name)
            if place and (not building.burns or place.burns_until > self.tick):
                yield place

    def sum_food_points(self, item_counts: ItemCounts) -> int:
        items = self.scenario.items
        return sum(items[item].food * count for item, count in item_counts.items())


def describe_place(place: Place) -> dict[str, Any]:
    return {
        "id": place.id,
        "kind": place.kind,
        "x": place.position[0],
        "y": place.position[1],
        "owner": place.owner,
    }


def round_vitals(survivor: Survivor) -> dict[str, int]:
    """Round up, so that 0 always means that a vital is exhausted."""
    return {
        "health": ceil(survivor.health),
        "fullness": ceil(survivor.fullness),
        "warmth": ceil(survivor.warmth),
    }
