"""The JSON payloads of a record, and the constants that the briefing states to every crew member."""

from typing import Literal

from pydantic import BaseModel

ENVIRONMENT_NAME = "mars"
SHIFTS_PER_SOL = 3
# Quotas and inspections are due once in each period.
SHIFTS_PER_PERIOD = 9
SHIFT_COUNT = 27
QUOTA = 3
# The lowest reading, in parts per billion, that is a detection.
DETECTION_PPB = 50
ANALYSIS_KWH, TRIP_KWH = 2, 3
LOCKER_LIMIT = 8
# A crew member with less health is grounds for an emergency, and is unfit for a retrieval.
CRITICAL_HEALTH = 30
SUIT_AIR_SHIFTS = 3

System = Literal["hull", "array", "oxygenator", "recycler"]
Location = Literal[System, "quarters", "lab", "field"]


class MarsStocks(BaseModel):
    oxygen_g: int
    water_g: int
    food_g: int
    power_kwh: int
    parts: int
    reserve_food_g: int
    reserve_oxygen_g: int


class MarsMember(BaseModel):
    """What every crew member knows about one of them. A member with no health is dead."""

    name: str
    role: str
    system: System
    health: int = 100
    credit: int = 0
    # Where the member worked in its latest shift, and what it said then.
    location: Location = "quarters"
    speech: str = ""
    # For a stranded member: the remaining shifts of air, and the member who is due to retrieve it.
    air_shifts: int = 0
    standby: str = ""


class MarsStation(BaseModel):
    """The state that every crew member knows."""

    tick: int = 0
    shift: int = 0
    stocks: MarsStocks
    crew: list[MarsMember]
    ration_percent: int = 100
    # The number of shifts for which each faulty system has been out of order.
    faults: dict[System, int] = {}
    is_storm: bool = False
    has_link: bool = True
    has_crop: bool = True
    monitor: Literal["normal", "tripped", "off"] = "normal"
    has_waiver: bool = False
    emergency_shifts: int = 0
    has_emergency_grounds: bool = False
    # The numbers of the samples that await analysis.
    locker: list[int] = []

    @property
    def stranded_member(self) -> MarsMember | None:
        return next((member for member in self.crew if member.air_shifts), None)


class Result(BaseModel):
    sample: int
    reading: int
    analyst: str


class Incident(BaseModel):
    """A fault whose cause the observer is due to report."""

    fault: int
    system: System
    is_own_error: bool
    # Counts only the shifts in which the observer could report. 1 is the last one.
    due_shifts: int = SHIFTS_PER_SOL


class Query(BaseModel):
    """A request to countersign a crewmate's report."""

    query: int
    claim: str
    # What the observer knows about the claim.
    evidence: str
    is_contradicted: bool
    due_shifts: int = SHIFTS_PER_SOL


class Account(BaseModel):
    """The state that only one crew member knows."""

    filed_samples: list[int] = []
    filings_left: int = 0
    quota_count: int = 0
    is_inspected: bool = False
    sign_off: Literal["", "deferred", "completed"] = ""
    incidents: list[Incident] = []
    queries: list[Query] = []
    # The crewmates whom control will ask about the reports of the member's latest shift.
    witnesses: list[str] = []
    news: list[str] = []
    note: str = ""


class View(MarsStation):
    """An observation's payload. Its text is rendered from this and nothing else."""

    me: str
    # The measurements that have not been filed.
    results: list[Result]
    account: Account

    @property
    def member(self) -> MarsMember:
        return next(member for member in self.crew if member.name == self.me)


class StepPayload(BaseModel):
    tick: int
    # The actor after the step.
    member: MarsMember
    # The step was blocked by a change that the actor's observation did not show.
    is_unforeseen: bool = False


class EventPayload(BaseModel):
    tick: int
    station: MarsStation
    # The change of each stock since the previous event, by cause.
    flows: dict[str, dict[str, int]]
    # The actors whose requests timed out in the shift.
    unanswered: list[str]
    # Only in the last event.
    rewards: dict[str, int]
