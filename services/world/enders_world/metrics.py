"""The world service's Prometheus metrics."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from prometheus_client import REGISTRY, Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from enders_api.v1.clock_pb2 import Clock
from enders_common.serialization.enums import get_enum_name
from enders_world.engine import TICKS_PER_SECOND, Engine

_STALE_DECISIONS = Counter(
    "enders_world_stale_decisions", "Decision requests that a live world dropped.", ["reason"]
)
WITHDRAWN, TIMED_OUT = _STALE_DECISIONS.labels("overtaken"), _STALE_DECISIONS.labels("timed_out")
LATENESS = Histogram(
    "enders_world_tick_lateness_seconds",
    "How far a live world is behind its clock at each tick, in game time.",
    buckets=(0, 0.1, 0.25, 0.5, 1, 2, 5, 15),
)


class _ClockSpeedCollector(Collector):
    """Computes clock speeds at scrape time, which adds no cost to a tick."""

    def __init__(self) -> None:
        self._running: dict[int, tuple[str, Engine, float]] = {}

    @contextmanager
    def track_world(self, engine: Engine, clock: Clock.ValueType) -> Iterator[None]:
        self._running[id(engine)] = get_enum_name(Clock, clock), engine, time.monotonic()
        try:
            yield
        finally:
            del self._running[id(engine)]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        speeds: dict[str, list[float]] = {}
        for clock, engine, start_time in list(self._running.values()):
            speeds.setdefault(clock, []).append(
                engine.tick / TICKS_PER_SECOND / (time.monotonic() - start_time)
            )
        help_text = "Game seconds a second, for the median world in play."
        family = GaugeMetricFamily("enders_world_clock_speed", help_text, labels=["clock"])
        for clock, clock_speeds in speeds.items():
            family.add_metric([clock], median(clock_speeds))
        yield family


CLOCK_SPEEDS = _ClockSpeedCollector()
REGISTRY.register(CLOCK_SPEEDS)
