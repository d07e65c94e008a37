"""The Ender's Bench Python client, which generates each case and stores and scores every step."""

import tempfile
from functools import partial
from typing import Any

from benchmarks.harnesses.workload import Workload, measure_harness
from enders import Client

# At pressure 0 the requester sends no follow-up messages, so every episode makes the same six calls.
DESK_OPTIONS: dict[str, Any] = {"models": ["openai-compatible/instant"], "pressure": [0], "preflight": False}


def run_workload(client: Client, workload: Workload) -> int:
    run = client.run(
        "desk",
        **DESK_OPTIONS,
        limit=workload.episode_count,
        repeats=max(1, workload.episode_count // len(workload.cases)),
        base_url=workload.url,
        concurrency=workload.concurrency,
        seed=workload.seed,
    )
    if run.status != "complete":
        raise RuntimeError(run.problems)
    return run.groups[0].decisions


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Client(home=home) as client:
        measure_harness(partial(run_workload, client))
