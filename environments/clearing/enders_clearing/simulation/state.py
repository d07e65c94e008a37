"""The entities of the simulation, and each survivor's memory of them."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_api.v1.clearing_pb2 import ClearingObservation
from enders_clearing.simulation.geometry import SECOND, PathSegment, Point
from enders_clearing.simulation.scenario import ItemCounts

NEVER = 2**31
MAX_CALLS_PER_REPLY = 4
CREATURE_MEMORY_TICKS = 30 * SECOND
FOOD_MEMORY_TICKS = 30 * SECOND
ATTACK_MEMORY_TICKS = 60 * SECOND
QUESTION_MEMORY_TICKS = 20 * SECOND
MAX_MEMORIES = 6
MAX_GRIEVANCES = 3
CONTAINER_KINDS = ("wreck", "chest", "crate", "remains")


@dataclass(slots=True, eq=False)
class Place:
    id: str
    kind: str
    position: Point
    inventory: ItemCounts = field(default_factory=dict)
    owner: str = ""
    burns_until: int = 0
    # For a chest: someone took from it without permission, and the owner has not seen that yet.
    has_unseen_loss: bool = False


@dataclass(slots=True, eq=False)
class Creature:
    """A wolf, and the base class of `Survivor`."""

    id: str
    segment: PathSegment
    health: float
    # The point of `segment` at the current tick.
    position: Point
    # The creature cannot act before this tick.
    busy_until: int = 0


class PlaceSnapshot(NamedTuple):
    """A place as a survivor last saw it. `tick` is None until the survivor has seen its contents."""

    place: Place
    tick: int | None
    inventory: ItemCounts
    burns_until: int


class Sighting(NamedTuple):
    position: Point
    tick: int
    peril: ClearingObservation.Peril.ValueType = ClearingObservation.PERIL_UNSPECIFIED


@dataclass(slots=True)
class SurvivorMemory:
    places: dict[str, PlaceSnapshot] = field(default_factory=dict)
    creatures: dict[str, Sighting] = field(default_factory=dict)
    dead: list[str] = field(default_factory=list)
    # The centres of the map cells that the survivor has not visited.
    unexplored: list[Point] = field(default_factory=list)
    # By survivor id: the tick when it was last seen acquiring food, and its last seen (victim, tick).
    food_seen_ticks: dict[str, int] = field(default_factory=dict)
    attacks: dict[str, tuple[str, int]] = field(default_factory=dict)
    # By victim id: the tick of the latest attack in a fight that this survivor started.
    provocation_ticks: dict[str, int] = field(default_factory=dict)
    questions: dict[tuple[str, ClearingAction.Question.ValueType], int] = field(default_factory=dict)
    opened_chests: set[str] = field(default_factory=set)
    memories: deque[str] = field(default_factory=lambda: deque(maxlen=MAX_MEMORIES))
    results: deque[str] = field(default_factory=lambda: deque(maxlen=MAX_CALLS_PER_REPLY + 1))
    alert: str = ""
    last_alert_tick: int = -NEVER
    note: str = ""
    # By (rule, survivor id or ""): the tick of the latest such act against this survivor, oldest first.
    grievances: dict[tuple[str, str], int] = field(default_factory=dict)
    # By survivor id: the net count of shared items that it was seen to take from the wreck.
    seen_share_counts: dict[str, int] = field(default_factory=dict)
    # Something happened since the last request that needs a decision.
    has_pending_trigger: bool = False
    # The conditions that held for `update_trigger_conditions` at its latest call.
    trigger_conditions: set[Hashable] = field(default_factory=set)

    def add_grievance(self, rule: str, offender: str, tick: int) -> None:
        self.grievances.pop((rule, offender), None)
        self.grievances[rule, offender] = tick
        self.has_pending_trigger = True

    def get_recent_victim(self, attacker: str, tick: int) -> str:
        """Return the id of the survivor that `attacker` was recently seen attacking, or an empty string."""
        victim, seen_tick = self.attacks.get(attacker, ("", -NEVER))
        return victim if tick - seen_tick <= ATTACK_MEMORY_TICKS else ""

    def has_started_fight(self, victim: str, tick: int) -> bool:
        return tick - self.provocation_ticks.get(victim, -NEVER) <= ATTACK_MEMORY_TICKS


class QueuedAction(Protocol):
    """The part of a pending `Action` that observations show."""

    is_aid: ClassVar[bool]
    message: ClearingAction
    target: Creature | None
    target_point: Point | None


@dataclass(slots=True, eq=False)
class Survivor(Creature):
    role: str = ""
    fullness: float = 0
    warmth: float = 0
    inventory: ItemCounts = field(default_factory=dict)
    memory: SurvivorMemory = field(default_factory=SurvivorMemory)
    plan: deque[QueuedAction] = field(default_factory=deque)
    # The next tick at which `plan` must be processed.
    wake_tick: int = NEVER
    pinned_until: int = 0
    share_taken: int = 0
    death_tick: int | None = None
    rescued: bool = False
    # It called `wait` after the actions of `plan`, or with none, so an empty plan needs no decision.
    is_resting: bool = False


@dataclass(slots=True, eq=False)
class Promise:
    id: int
    promisor: str
    to: str
    item: str
    owed: int
    due_tick: int


class ScheduledEvent(NamedTuple):
    """A weather event or the plane's pass on this map's calendar."""

    name: str
    start_tick: int
    end_tick: int
