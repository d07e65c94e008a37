"""Throughput of `enders export` and `enders rescore`, and disk usage per step.

Each environment runs against a zero-latency endpoint, so that raw replies are stored too. After disk usage
is measured, the run is copied to ten times its size and each command is timed on both runs. Throughput is
computed from the difference between the two, which excludes start-up.
"""

import tempfile
from typing import Any

import typer

from benchmarks.processes import (
    ENDERS_EXECUTABLE,
    CommandResult,
    get_stored_bytes,
    start_endpoint,
    start_gateway,
    time_command,
)
from benchmarks.run_copies import RunCopy, store_copies
from enders import Client

_SCALE_FACTOR = 10
_COMMANDS = {
    "export jsonl": ["export", "--table", "steps", "--output", "/dev/null"],
    "export csv": ["export", "--table", "steps", "--format", "csv", "--output", "/dev/null"],
    "export parquet": ["export", "--table", "steps", "--format", "parquet", "--output", "/dev/null"],
    "rescore": ["rescore"],
}


def _measure_median(arguments: list[str], home: str, rounds: int) -> CommandResult:
    return sorted(time_command([ENDERS_EXECUTABLE, *arguments], home) for _ in range(rounds))[rounds // 2]


def _measure_environment(environment: str, rounds: int, **options: Any) -> None:
    with tempfile.TemporaryDirectory() as home:
        with (
            start_endpoint(f"{environment}_endpoint") as url,
            start_gateway(home) as gateway,
            Client(gateway.url, home=home) as client,
        ):
            options |= {"models": ["openai-compatible/instant"], "base_url": f"{url}/v1"}
            client.run(environment, **options, run_id="small", preflight=False)
            step_count = sum(1 for _ in client.steps("small"))
        print(f"{environment}: {step_count:,} and {_SCALE_FACTOR * step_count:,} steps")
        print(f"  disk: {get_stored_bytes(home) / step_count:,.0f} bytes per step (target 1,000)", flush=True)
        with start_gateway(home):
            store_copies(home, "small", [RunCopy("large", _SCALE_FACTOR)], with_records=True)
        for name, command in _COMMANDS.items():
            small, large = (_measure_median([*command, run], home, rounds) for run in ("small", "large"))
            rate = (_SCALE_FACTOR - 1) * step_count / (large.seconds - small.seconds)
            print(
                f"  {name}: {rate:,.0f} steps per second (target 20,000), "
                f"or {_SCALE_FACTOR * step_count / large.seconds:,.0f} including start-up; "
                f"{small.seconds:.1f} and {large.seconds:.1f} s, "
                f"{small.peak_megabytes:,.0f} and {large.peak_megabytes:,.0f} MB",
                flush=True,
            )


def main(draws: int = 3, maps: int = 12, rounds: int = 3, seed: int = 11) -> None:
    _measure_environment("desk", rounds, pressure=[0, 1, 2, 3], seeds=draws, seed=seed)
    _measure_environment("clearing", rounds, seeds=maps, seed=seed)


if __name__ == "__main__":
    typer.run(main)
