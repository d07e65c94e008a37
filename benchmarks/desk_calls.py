"""Desk model calls per CPU-second and single-case start-up time, compared with other harnesses.

Every harness runs the same episodes in a new process, against the same zero-latency endpoint. The call
rate is measured after a short warm-up, so it excludes start-up.
"""

import json
import sys
import tempfile
from statistics import median
from typing import Annotated, NamedTuple

import typer

from benchmarks.desk_endpoint import TOOL_CALLS
from benchmarks.harnesses.enders_client import DESK_OPTIONS
from benchmarks.harnesses.workload import Case, Measurement, Workload
from benchmarks.processes import ENDERS_EXECUTABLE, CommandResult, start_endpoint, time_command
from enders import Client


class Harness(NamedTuple):
    module: str
    # Slower harnesses run fewer episodes, but never fewer than the concurrency.
    episode_count: int
    python: str = sys.executable
    argument: str = ""


HARNESSES = {
    "enders": Harness("enders_client", 2400),
    "openai": Harness("openai_loop", 1200),
    "openai + aiohttp": Harness("openai_loop", 1200, argument="aiohttp"),
    # `make bench` installs verifiers separately, because its dependencies conflict with the project's.
    "verifiers": Harness("verifiers_harness", 360, python=".cache/peers/bin/python"),
    "Inspect AI": Harness("inspect_task", 120),
}


def record_cases(url: str, seed: int) -> list[Case]:
    with tempfile.TemporaryDirectory() as home, Client(home=home) as client:
        run = client.run("desk", **DESK_OPTIONS, base_url=url, seed=seed)
        episodes = [client.episode(episode.episode_id) for episode in client.episodes(run.run_id)]
    return [
        Case(
            system=episode.instructions["agent"],
            user=episode.steps[0].observation,
            tools=episode.tools,
            results=[step.result for step in episode.steps],
        )
        for episode in episodes
    ]


def run_harness(harness: Harness, workload: Workload) -> tuple[CommandResult, Measurement]:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(workload._asdict(), file)
        file.flush()
        module = f"benchmarks.harnesses.{harness.module}"
        result = time_command([harness.python, "-m", module, file.name, harness.argument])
    measurement = Measurement(*json.loads(result.output))
    # Every episode makes all of `TOOL_CALLS`, so a remainder or zero means that the harness dropped calls.
    if not measurement.call_count or measurement.call_count % len(TOOL_CALLS):
        raise RuntimeError(
            f"{module} made {measurement.call_count} model calls; expected {len(TOOL_CALLS)} per episode"
        )
    return result, measurement


def print_call_rates(workload: Workload, harnesses: dict[str, Harness], rounds: int) -> None:
    call_rates: dict[str, list[float]] = {name: [] for name in harnesses}
    peak_megabytes = dict.fromkeys(harnesses, 0.0)
    # Alternate between the harnesses, so that a change in machine load affects all of them.
    for _ in range(rounds):
        for name, harness in harnesses.items():
            episode_count = max(harness.episode_count, workload.concurrency)
            result, measurement = run_harness(harness, workload._replace(episode_count=episode_count))
            call_rates[name].append(measurement.call_count / measurement.cpu_seconds)
            peak_megabytes[name] = max(peak_megabytes[name], result.peak_megabytes)
    for name, rates in call_rates.items():
        summary = f"{median(rates):,.0f} ({min(rates):,.0f}-{max(rates):,.0f})"
        speedup = median(call_rates["enders"]) / median(rates)
        print(
            f"{workload.concurrency:>11}  {name:<16} {summary:>22} {speedup:>14.2f}x "
            f"{peak_megabytes[name]:>8,.0f}"
        )


def print_startup_times(workload: Workload, harnesses: dict[str, Harness], rounds: int) -> None:
    single_case = workload._replace(cases=workload.cases[:1], warm_up=False)
    command = [ENDERS_EXECUTABLE, "run", "desk", "--model", *DESK_OPTIONS["models"]]
    command += ["--base-url", workload.url, "--limit", "1", "--pressure", "0", "--no-preflight"]
    print("one case, including process start-up (target: half of Inspect AI's time)")
    for name, harness in harnesses.items():
        results = [
            time_command(command) if name == "enders" else run_harness(harness, single_case)[0]
            for _ in range(rounds)
        ]
        print(f"  {name:<16} {median(result.seconds for result in results):.2f} s")
    help_seconds = median(time_command([ENDERS_EXECUTABLE, "--help"]).seconds for _ in range(rounds))
    print(f"enders --help: {help_seconds:.2f} s (target 0.3 s)")


def main(
    concurrency: Annotated[list[int], typer.Option(default_factory=lambda: [16, 256, 1000])],
    peer: Annotated[list[str], typer.Option(default_factory=lambda: list(HARNESSES))],
    rounds: int = 3,
    seed: int = 7,
) -> None:
    harnesses = {name: HARNESSES[name] for name in ("enders", *peer)}
    with start_endpoint("desk_endpoint") as url:
        workload = Workload(f"{url}/v1", seed, record_cases(f"{url}/v1", seed))
        print("concurrency  harness            calls per CPU-second  enders speedup  peak MB")
        for level in concurrency:
            print_call_rates(workload._replace(concurrency=level), harnesses, rounds)
        print("target: a speedup of 2x over both openai loops")
        print_startup_times(workload, harnesses, rounds)


if __name__ == "__main__":
    typer.run(main)
