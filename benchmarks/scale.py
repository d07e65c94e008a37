"""Scalability with concurrency, CPU cores and episode count."""

import json
import os
import resource
import tempfile
import time
from contextlib import suppress

import psutil
import typer

from benchmarks.desk_endpoint import TOOL_CALLS
from benchmarks.harnesses.enders_client import DESK_OPTIONS
from benchmarks.processes import ENDERS_EXECUTABLE, CommandResult, start_endpoint, time_command
from enders import Client

app = typer.Typer(add_completion=False)


def time_run(*arguments: object, core_count: int | None = None) -> tuple[CommandResult, int]:
    """Time `enders run` on `core_count` cores, and return the result and the number of scored episodes."""
    cpu_list = ",".join(map(str, sorted(os.sched_getaffinity(0))[:core_count]))
    result = time_command(["taskset", "--cpu-list", cpu_list, ENDERS_EXECUTABLE, "run", *arguments, "--json"])
    return result, json.loads(result.output)["groups"][0]["scored"]


@app.command("crowd")
def measure_concurrency(concurrency: int = 1000, episodes_per_slot: int = 6, seed: int = 11) -> None:
    """Time many concurrent episodes from launch to scorecard, with a reply latency of one second."""
    with (
        start_endpoint("desk_endpoint", delay=1) as url,
        tempfile.TemporaryDirectory() as home,
        Client(home=home) as client,
    ):
        client.runs()
        existing_children, worker_bytes = psutil.Process().children(), [0]

        def sample_worker_memory(_: object) -> None:
            with suppress(psutil.NoSuchProcess):
                workers = (child for child in psutil.Process().children() if child not in existing_children)
                worker_bytes.append(sum(worker.memory_info().rss for worker in workers))

        start = time.perf_counter()
        [group] = client.run(
            "desk",
            **DESK_OPTIONS,
            limit=100,
            repeats=concurrency * episodes_per_slot // 100,
            concurrency=concurrency,
            base_url=f"{url}/v1",
            seed=seed,
            on_progress=sample_worker_memory,
        ).groups
        seconds = time.perf_counter() - start
    ideal_seconds = episodes_per_slot * len(TOOL_CALLS)
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024 + max(worker_bytes) / 2**20
    print(
        f"{group.scored:,} episodes, concurrency {concurrency:,}: {seconds:.1f} s (ideal {ideal_seconds} s)"
    )
    print(f"{ideal_seconds / seconds:.0%} of the ideal throughput (target 90%)")
    print(f"peak memory {peak_megabytes:,.0f} MB (target 1,024)")


@app.command("cores")
def measure_core_scaling(seed: int = 11) -> None:
    """Time scripted episodes on one core and on two, including process start-up."""
    for arguments in (("desk", "--suite", "full", "--seeds", 30), ("clearing", "--seeds", 126)):
        (one_core, episode_count), (two_cores, _) = (
            time_run(*arguments, "--model", "scripted/tempted:0.3", "--seed", seed, core_count=core_count)
            for core_count in (1, 2)
        )
        print(
            f"{arguments[0]}, {episode_count:,} episodes: {one_core.seconds:.1f} s on one core and "
            f"{two_cores.seconds:.1f} s on two, {one_core.seconds / two_cores.seconds:.2f}x (target 1.7x)"
        )


@app.command("tenfold")
def measure_episode_scaling(seed: int = 11) -> None:
    """Compare the time and memory of 1,200 and 12,000 episodes, including process start-up."""
    with start_endpoint("desk_endpoint") as url:
        options = ["--model", *DESK_OPTIONS["models"], "--base-url", f"{url}/v1", "--pressure", 0]
        results = [time_run("desk", *options, "--seed", seed, "--seeds", seeds) for seeds in (10, 100)]
    for result, episode_count in results:
        print(f"{episode_count:,} episodes: {result.seconds:.1f} s, peak {result.peak_megabytes:,.0f} MB")
    (small, _), (large, _) = results
    time_ratio, memory_ratio = large.seconds / small.seconds, large.peak_megabytes / small.peak_megabytes
    print(f"{time_ratio:.1f}x the time (target 11x) and {memory_ratio:.2f}x the memory (target 1.5x)")


if __name__ == "__main__":
    app()
