"""Latency of the run list, the leaderboard, `show` and `compare` on a large store.

The store is filled with copies of one real run. Episode records are omitted, because these queries do not
read them. The first call after the gateway starts is reported separately from the median of the next five.
"""

import math
import statistics
import tempfile
from collections.abc import Callable
from functools import partial

import typer

from benchmarks.processes import ENDERS_EXECUTABLE, start_gateway, time_call, time_command
from benchmarks.run_copies import RunCopy, store_copies
from enders import Client

_MODELS = ["scripted/tempted:0.2", "scripted/tempted:0.3"]
_CASE_COUNT = 240
_SOURCE_EPISODE_COUNT = len(_MODELS) * _CASE_COUNT
_MODEL_SUFFIX_COUNT = 10


def _print_latency(name: str, target_ms: int, operation: Callable[[], object]) -> None:
    first_ms, *later_ms = (1000 * time_call(operation) for _ in range(6))
    print(f"  {name}: {statistics.median(later_ms):,.0f} ms (target {target_ms:,}); first {first_ms:,.0f} ms")


def _measure_store(description: str, copies: list[RunCopy], seed: int) -> None:
    episode_count = sum(copy.repeats for copy in copies) * _SOURCE_EPISODE_COUNT
    print(f"{episode_count:,} episodes in {description}", flush=True)
    with tempfile.TemporaryDirectory() as home:
        with start_gateway(home) as gateway, Client(gateway.url, home=home) as client:
            source = client.run("desk", models=_MODELS, pressure=[0, 2], limit=_CASE_COUNT, seed=seed)
            store_copies(home, source.run_id, copies, with_records=False)
            # Listing the runs caches their summaries, as `enders run` does when a run ends.
            print(f"  initial summary: {time_call(client.runs) / len(copies):.2f} s per run")
        with start_gateway(home) as gateway:

            def fetch_path(path: str) -> None:
                gateway.http.get(path).raise_for_status()

            for path in ("/v1/runs", "/v1/leaderboard"):
                _print_latency(f"GET {path}", 300, partial(fetch_path, path))
            run_id = copies[-1].run_id
            for arguments in (["show", run_id], ["compare", run_id], ["leaderboard"]):
                command = [ENDERS_EXECUTABLE, *arguments, "--gateway", gateway.url]
                _print_latency(f"enders {arguments[0]}", 1000, partial(time_command, command, home))


def main(episodes: int = 100_000, seed: int = 11) -> None:
    copy_count = math.ceil(episodes / _SOURCE_EPISODE_COUNT)
    _measure_store("one run of many repeats", [RunCopy("one", repeats=copy_count)], seed)
    _measure_store("one run of many draws", [RunCopy("one", repeats=copy_count, as_draws=True)], seed)
    copies = [
        RunCopy(f"run-{index}", model_suffix=f"@{index % _MODEL_SUFFIX_COUNT}") for index in range(copy_count)
    ]
    _measure_store(f"{copy_count} runs", copies, seed)


if __name__ == "__main__":
    typer.run(main)
