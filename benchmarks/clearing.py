"""Time to simulate, store and score full Clearing episodes against a zero-latency endpoint."""

import resource
import tempfile
import time
from pathlib import Path
from typing import Any

import typer

from benchmarks.processes import start_endpoint
from enders import Client

# At this food level the endpoint's policy keeps nearly every survivor alive, so episodes run to full length.
FOOD_LEVEL = 2.0
TARGET_SECONDS = 75


def build_run_options(endpoint_url: str) -> dict[str, Any]:
    return {
        "models": ["openai-compatible/forager"],
        "base_url": f"{endpoint_url}/v1",
        "food": [FOOD_LEVEL],
        "preflight": False,
    }


def main(episodes: int = 126, seed: int = 500) -> None:
    with start_endpoint("clearing_endpoint") as url, tempfile.TemporaryDirectory() as home:
        with Client(home=home) as client:
            client.runs()
            cpu_start, wall_start = time.process_time(), time.perf_counter()
            run = client.run("clearing", seeds=episodes, seed=seed, **build_run_options(url))
            cpu_seconds, wall_seconds = time.process_time() - cpu_start, time.perf_counter() - wall_start
        # Count each inode once, because ClickHouse hard-links its files.
        file_stats = [file.stat() for file in Path(home).rglob("*") if file.is_file()]
        disk_bytes = sum({stat.st_ino: stat.st_size for stat in file_stats}.values())
    if run.status != "complete":
        raise RuntimeError(run.problems)
    [group] = run.groups
    survival = group.metrics["survival"].value
    print(f"{group.scored} episodes, {group.decisions:,} decisions, survival {survival:.1%}")
    print(f"{wall_seconds:.1f} s from launch to scorecard (target for 126: under {TARGET_SECONDS} s)")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")
    print(
        f"per decision: {cpu_seconds / group.decisions * 1e6:,.0f} µs of CPU, "
        f"{disk_bytes / group.decisions:,.0f} bytes on disk"
    )
    raise typer.Exit(wall_seconds >= TARGET_SECONDS)


if __name__ == "__main__":
    typer.run(main)
