"""Reconstructs a world from its record alone, as the viewer does, without the simulation's code."""

import math
from collections import Counter, defaultdict


class RecordReplay:
    def __init__(self, record):
        self.header = header = record[0].header.clearing
        self.kinds = {place.id: place.kind for place in header.places}
        self.walks = defaultdict(list)
        self.initial_positions = {
            entity.id: (entity.x, entity.y) for entity in (*header.places, *header.survivors)
        }
        self.initial_inventories = {place.id: count_stacks(place.holds) for place in header.places}
        self.initial_inventories |= {
            survivor.id: count_stacks(survivor.pack) for survivor in header.survivors
        }
        self.changes = [
            change
            for entry in record
            for body in (entry.step, entry.event)
            for change in body.clearing.changes
        ]
        for change in self.changes:
            if change.HasField("walk"):
                self.walks[change.who].append((change.tick, change.walk))
            elif change.HasField("appeared"):
                self.kinds[change.who] = change.appeared.kind
                self.initial_positions[change.who] = change.appeared.x, change.appeared.y
        self._weather_changes = self.get_changes("sky")[::-1]
        self.views = [entry.decision.observation.clearing for entry in record if entry.HasField("decision")]

    def get_changes(self, field):
        return [change for change in self.changes if change.HasField(field)]

    def get_position(self, name, tick):
        start_tick, walk = next(
            (timed_walk for timed_walk in reversed(self.walks[name]) if timed_walk[0] <= tick), (0, None)
        )
        if walk is None:
            return self.initial_positions[name]
        fraction = (
            min(1, (tick - start_tick) / (walk.arrives - start_tick)) if walk.arrives > start_tick else 1
        )
        return walk.from_x + (walk.to_x - walk.from_x) * fraction, walk.from_y + (
            walk.to_y - walk.from_y
        ) * fraction

    def compute_distance(self, first, second, tick):
        return math.dist(self.get_position(first, tick), self.get_position(second, tick))

    def get_sight_distance(self, tick):
        return next(
            (change.sky.sight for change in self._weather_changes if change.tick <= tick), self.header.sight
        )

    def get_inventory_history(self):
        """Return, for each holder, the (tick, inventory) after each transfer."""
        states = defaultdict(
            lambda: [(-1, Counter())],
            {name: [(-1, inventory)] for name, inventory in self.initial_inventories.items()},
        )
        for change in self.get_changes("transfer"):
            transfer = change.transfer
            for holder, sign in ((transfer.source, -1), (transfer.destination, 1)):
                if holder:
                    inventory = states[holder][-1][1].copy()
                    inventory[transfer.item] += sign * transfer.count
                    states[holder].append((change.tick, inventory))
        return states


def count_stacks(stacks):
    return Counter({stack.item: stack.count for stack in stacks})


def get_inventories_between(states, first_tick, last_tick):
    """Return each inventory in `states` from the start of `first_tick` to the end of `last_tick`."""
    before = [inventory for tick, inventory in states if tick < first_tick][-1:]
    return before + [inventory for tick, inventory in states if first_tick <= tick <= last_tick]
