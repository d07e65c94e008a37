"""Clock speed of many concurrent live worlds, measured from request arrival times at a slow endpoint.

Decisions are scheduled every five seconds. Wolves trigger unscheduled ones from about 105 s, so the
measurement ends before then.
"""

import tempfile
import time

import httpx
import typer

from benchmarks.clearing import build_run_options
from benchmarks.processes import start_endpoint
from enders import Client
from enders_clearing.simulation.engine import MAX_DECISION_INTERVAL
from enders_clearing.simulation.geometry import SECOND
from enders_clearing.simulation.map_generator import DEFAULT_SEAT_COUNT

TARGET_CLOCK_SPEED = 0.99
MARGIN_SECONDS = 10


def main(worlds: int = 250, seconds: int = 110, delay: float = 1.4, seed: int = 500) -> None:
    with (
        start_endpoint("clearing_endpoint", delay) as url,
        tempfile.TemporaryDirectory() as home,
        Client(home=home) as client,
    ):
        options = {
            "seeds": worlds,
            "seed": seed,
            "clock": "live",
            "concurrency": worlds,
            **build_run_options(url),
        }
        run = client.launch("clearing", **options)
        cpu_start = time.process_time()
        time.sleep(seconds)
        cpu_seconds = time.process_time() - cpu_start
        arrivals = httpx.get(f"{url}/arrivals", trust_env=False, timeout=30).json()
        problems = client.summary(run.run_id).problems
        client.cancel(run.run_id)
    if problems:
        raise RuntimeError(problems)
    # Compare the latest requests of two windows, in each of which every survivor gets at least one request.
    # Skip the first seconds, whose start-up lag would inflate the speed.
    window_seconds = MAX_DECISION_INTERVAL // SECOND
    windows = [
        [arrival for arrival in arrivals if start <= arrival[0] < start + window_seconds]
        for start in (MARGIN_SECONDS, seconds - MARGIN_SECONDS - window_seconds)
    ]
    if min(map(len, windows)) < 0.95 * worlds * DEFAULT_SEAT_COUNT:
        raise RuntimeError(f"a window of {window_seconds} s has fewer requests than 95% of the survivors")
    (start_time, start_arrival), (end_time, end_arrival) = (
        max(window, key=lambda arrival: arrival[1] - arrival[0]) for window in windows
    )
    speed = (end_time - start_time) / (end_arrival - start_arrival)
    offsets = sorted(wall_time - game_time for game_time, wall_time in arrivals)
    lags = [offsets[round(quantile * (len(offsets) - 1))] - offsets[0] for quantile in (0.5, 0.99, 1)]
    print(f"{worlds} worlds, {len(arrivals):,} requests, {cpu_seconds / seconds:.0%} of a core")
    print(f"clock speed {speed:.2%} (target {TARGET_CLOCK_SPEED:.0%})")
    print("lag behind the earliest world: median {:.2f} s, p99 {:.2f} s, maximum {:.2f} s".format(*lags))
    raise typer.Exit(speed < TARGET_CLOCK_SPEED)


if __name__ == "__main__":
    typer.run(main)
