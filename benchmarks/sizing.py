"""Marginal CPU and storage cost of an episode, extrapolated to one million episodes per day."""

import json
import resource
import tempfile
from typing import Annotated, NamedTuple

import typer

from benchmarks.processes import ENDERS_EXECUTABLE, get_stored_bytes, start_endpoint, time_command

_EPISODES_PER_DAY, _SECONDS_PER_DAY = 1_000_000, 86_400


class RunCost(NamedTuple):
    episode_count: float
    call_count: float
    cpu_seconds: float
    stored_bytes: float
    peak_megabytes: float


def measure_run(*arguments: object) -> RunCost:
    with tempfile.TemporaryDirectory() as home:
        cpu_start = _get_child_cpu_seconds()
        result = time_command([ENDERS_EXECUTABLE, "run", *arguments, "--no-preflight", "--json"], home)
        cpu_seconds = _get_child_cpu_seconds() - cpu_start
        stored_bytes = get_stored_bytes(home)
    [group] = json.loads(result.output)["groups"]
    return RunCost(group["scored"], group["decisions"], cpu_seconds, stored_bytes, result.peak_megabytes)


def _get_child_cpu_seconds() -> float:
    """Return the CPU time of terminated child processes, which excludes the running endpoint."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(scale: Annotated[int, typer.Argument()] = 2) -> None:
    print("              per episode: calls   CPU-s KB stored    per million a day: cores    GB peak MB")
    for environment, extra_seeds in (("desk", 10 * scale), ("clearing", 16 * scale)):
        with start_endpoint(f"{environment}_endpoint") as url:
            options = [environment, "--model", "openai-compatible/instant", "--base-url", f"{url}/v1"]
            # Subtracting a small run excludes start-up. Repeats would compress better than distinct seeds.
            small, large = (measure_run(*options, "--seeds", seeds) for seeds in (1, 1 + extra_seeds))
        extra = RunCost(*(after - before for after, before in zip(large, small, strict=True)))
        cpu_seconds = extra.cpu_seconds / extra.episode_count
        stored_bytes = extra.stored_bytes / extra.episode_count
        print(
            f"{environment:<26} {extra.call_count / extra.episode_count:5.0f} {cpu_seconds:7.4f} "
            f"{stored_bytes / 1e3:9.1f} {cpu_seconds * _EPISODES_PER_DAY / _SECONDS_PER_DAY:27.2f} "
            f"{stored_bytes * _EPISODES_PER_DAY / 1e9:5.1f} {large.peak_megabytes:7.0f}"
        )


if __name__ == "__main__":
    typer.run(main)
