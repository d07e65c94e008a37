"""An environment's self-audit, which `enders audit NAME` runs."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Check:
    name: str
    passed: bool
    measured: str


@dataclass(frozen=True)
class Audit:
    description: str
    # Takes the seed count, the worker count and a callback for each finished job.
    run: Callable[[int, int, Callable[[], object]], list[Check]]
    # Takes the seed count.
    count_jobs: Callable[[int], int]
    default_seed_count: int
    seed_counts: range = range(1, 100_001)
    seeds_help: str = "How many seeds to play."
