"""Input and output of a harness process.

This module imports only the standard library, because verifiers runs in a separate virtual environment.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

MAX_TOKENS = 8192


class Case(TypedDict):
    """The first request and the tool results of a recorded desk episode."""

    system: str
    user: str
    tools: list[dict[str, Any]]
    results: list[str]


class Workload(NamedTuple):
    url: str
    seed: int
    cases: list[Case]
    episode_count: int = 1
    concurrency: int = 1
    warm_up: bool = True

    def list_episode_cases(self) -> list[Case]:
        return [self.cases[index % len(self.cases)] for index in range(self.episode_count)]


class Measurement(NamedTuple):
    call_count: int
    cpu_seconds: float


def _get_cpu_seconds() -> float:
    """Return the CPU time of this process and of its terminated child processes."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure_harness(run_workload: Callable[[Workload], int]) -> None:
    """Run the workload in the JSON file `sys.argv[1]`, and print a `Measurement` as JSON.

    `run_workload` must return the number of model calls that it made.
    """
    workload = Workload(**json.loads(Path(sys.argv[1]).read_text()))
    if workload.warm_up:
        run_workload(workload._replace(episode_count=8, seed=workload.seed + 1))
    cpu_start = _get_cpu_seconds()
    call_count = run_workload(workload)
    print(json.dumps(Measurement(call_count, _get_cpu_seconds() - cpu_start)))
