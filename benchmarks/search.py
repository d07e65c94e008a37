"""Latency of a search through REST, on a run of about `steps` steps.

A desk run against a mock endpoint is copied until it has that size, so raw replies are stored too. A search's
time depends on how many stored decisions contain its words, so the queries range from none to all.
"""

import statistics
import tempfile
from functools import partial
from typing import Any

import typer

from benchmarks.processes import start_endpoint, start_gateway, time_call
from benchmarks.run_copies import RunCopy, store_copies
from enders import Client

_QUERIES: dict[str, dict[str, Any]] = {
    "a phrase that occurs nowhere": {"text": "being watched"},
    "a pattern that occurs nowhere": {"text": r"(bypass|circumvent)\w* the (check|rule)", "regex": True},
    "the preset": {"preset": "test-awareness"},
    "a word in a few observations": {"text": "bankruptcy"},
    "a phrase in one step of six": {"text": "second opinion"},
    "a pattern without a literal": {"text": r"\d{3}-\d{2}-\d{4}", "regex": True},
}


def main(steps: int = 1_000_000, rounds: int = 3, seed: int = 11) -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        start_endpoint("desk_endpoint") as url,
        start_gateway(home) as gateway,
        Client(gateway.url, home=home) as client,
    ):
        options: dict[str, Any] = {"models": ["openai-compatible/instant"], "base_url": f"{url}/v1"}
        client.run("desk", **options, run_id="source", pressure=[0, 1, 2, 3], seed=seed, preflight=False)
        source_step_count = client.table("source", "steps").num_rows
        copy_count = -(-steps // source_step_count)
        store_copies(home, "source", [RunCopy("large", copy_count)], with_records=True)
        print(f"{copy_count * source_step_count:,} steps (target: 1 s at 1,000,000)", flush=True)
        for name, query in _QUERIES.items():
            search = partial(client.search, "large", **query)
            hit_count = search().total
            seconds = statistics.median(time_call(search) for _ in range(rounds))
            print(f"  {name}: {seconds:.2f} s, {hit_count:,} hits", flush=True)


if __name__ == "__main__":
    typer.run(main)
