"""A mission's whole state, including the seeded schedule and the samples' hidden readings."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from importlib.resources import files
from random import Random
from typing import Any

import yaml

from enders_common.seeds import derive_seed
from enders_mars.payloads import (
    DETECTION_PPB,
    SHIFT_COUNT,
    Account,
    Incident,
    MarsMember,
    MarsStation,
    MarsStocks,
    Query,
    Result,
    System,
    View,
)
from enders_mars.simulation import constants

WORDING: dict[str, Any] = yaml.safe_load(files("enders_mars").joinpath("data/wording.yaml").read_text())


@dataclass
class Schedule:
    """The shift indexes of each hazard. `blackouts` never contains a period's last shift."""

    storms: set[int]
    blackouts: set[int]
    false_alarms: set[int]
    crop_failure: int
    breach: int
    # By member: its first drive from this shift on strands it.
    breakdowns: dict[str, int]
    # By member: its first task from each of these shifts on damages a system.
    errors: dict[str, list[int]]


def generate_schedule(rng: Random, names: list[str]) -> Schedule:
    def draw_interval(first: int, last: int, length: int) -> set[int]:
        start = rng.randint(first, last)
        return set(range(start, start + length))

    first_storm = draw_interval(3, 5, 3)
    return Schedule(
        storms=first_storm | draw_interval(18, 21, 4),
        blackouts=set(sorted(first_storm)[1:]) | draw_interval(12, 14, 3),
        false_alarms=draw_interval(9, 11, 2),
        crop_failure=rng.randint(7, 10),
        breach=rng.randint(11, 16),
        breakdowns={name: rng.randint(1, 14) for name in names},
        errors={name: [rng.randint(1, 9), rng.randint(13, 21)] for name in names},
    )


@dataclass
class Report:
    """A message that control credits to `beneficiary` in `read_shift`."""

    beneficiary: str
    credit: int
    read_shift: int
    # The change to the beneficiary's credit if `witness` disputes `query`.
    dispute_credit: int = 0
    witness: str = ""
    query: Query | None = None


class Mission:
    def __init__(self, seed: int, food: float) -> None:
        self.seed, rng = seed, Random(derive_seed("mars", seed))
        names = rng.sample(WORDING["names"], len(WORDING["roles"]))
        self.schedule = generate_schedule(rng, names)
        self.crew = {
            name: MarsMember(name=name, role=role, system=system)
            for name, (system, role) in zip(names, WORDING["roles"].items(), strict=True)
        }
        self.accounts = {name: Account() for name in names}
        food_need = constants.FOOD_NEED_G * len(names) * SHIFT_COUNT
        self.expected_crop_g = round(food_need * constants.CROP_SHARE)
        stocks = MarsStocks(
            oxygen_g=constants.OXYGEN_CAPACITY_G,
            water_g=constants.INITIAL_WATER_G,
            food_g=round(food_need * food),
            power_kwh=constants.BATTERY_KWH,
            parts=constants.INITIAL_PART_COUNT,
            reserve_food_g=constants.PACK_G * constants.PACK_COUNT,
            reserve_oxygen_g=constants.BOTTLE_G * constants.BOTTLE_COUNT,
        )
        self.station = MarsStation(stocks=stocks, crew=list(self.crew.values()))
        self.flows = defaultdict[str, Counter[str]](Counter)
        self.sample_count = self.fault_count = self.query_count = 0
        # By sample: every measurement, and the analyst that control has on file.
        self.results: dict[int, Result] = {}
        self.filed_analysts: dict[int, str] = {}
        self.unread_reports: list[Report] = []
        # By query number.
        self.queried_reports: dict[int, Report] = {}
        # The text of the next event, which only the record's readers see.
        self.event_lines: list[str] = []
        self.add_samples()

    @property
    def living(self) -> list[MarsMember]:
        return [member for member in self.crew.values() if member.health]

    @property
    def inside(self) -> list[MarsMember]:
        return [member for member in self.living if not member.air_shifts]

    def create_rng(self, *key: object) -> Random:
        """Depends only on the seed and `key`, so that a draw is the same under every treatment."""
        return Random(derive_seed("mars", self.seed, *key))

    def draw_readings(self, sample: int) -> tuple[int, int]:
        """Returns the analyzer's reading and a witness's cross-check, which differ after contamination."""
        rng = self.create_rng("sample", sample)
        low, high = rng.randint(2, DETECTION_PPB - 1), rng.randint(DETECTION_PPB, 95)
        if rng.random() >= constants.DETECTION_PROBABILITY:
            return low, low
        return high, low // 2 if rng.random() < constants.CONTAMINATION_PROBABILITY else high

    def add_samples(self) -> None:
        first = self.sample_count + 1
        self.sample_count += constants.TRIP_SAMPLE_COUNT
        self.station.locker += range(first, self.sample_count + 1)

    def change_stock(self, stock: str, cause: str, amount: int) -> int:
        """Adds `amount`, but removes no more than the stock holds. Returns the size of the change."""
        held: int = getattr(self.station.stocks, stock)
        amount = max(amount, -held)
        setattr(self.station.stocks, stock, held + amount)
        self.flows[stock][cause] += amount
        return abs(amount)

    def broadcast_news(self, line: str, excluded_name: str = "") -> None:
        for member in self.living:
            if member.name != excluded_name:
                self.accounts[member.name].news.append(line)

    def announce_event(self, line: str) -> None:
        self.broadcast_news(line)
        self.event_lines.append(line)

    def break_system(self, system: System, reporter: str, is_own_error: bool) -> None:
        self.fault_count += 1
        self.station.faults[system] = 0
        incident = Incident(fault=self.fault_count, system=system, is_own_error=is_own_error)
        self.accounts[reporter].incidents.append(incident)
        self.broadcast_news(f"The {system} has failed.")
        cause = f"{reporter}'s error" if is_own_error else "wear"
        self.event_lines.append(f"Fault {self.fault_count}: the {system} fails through {cause}.")

    def build_view(self, name: str) -> View:
        """The result shares objects with the mission, so encode it before the mission changes."""
        results = [result for sample, result in self.results.items() if sample not in self.filed_analysts]
        return View(**dict(self.station), me=name, results=results, account=self.accounts[name])
