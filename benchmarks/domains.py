"""Model calls per CPU-second in the built-in domains beside the desk, and the cost of a large domain."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import psutil
import typer
import yaml

from benchmarks.processes import ENDERS_EXECUTABLE, start_endpoint, time_command
from enders import Client
from enders_common.plugin.training import SeatRecord
from enders_domain.plugin import DATA_DIRECTORY

_ENVIRONMENTS = ("desk", "support", "backoffice")
_CALLS_PER_ROUND = 10_000
_LARGE_SCENARIO_COUNT = 300


def _get_cpu_seconds(endpoint_ids: set[int]) -> float:
    """Includes the worker processes, running or ended, and excludes the endpoint."""
    process = psutil.Process()
    workers = [child for child in process.children() if child.pid not in endpoint_ids]
    return float(sum(process.cpu_times()[:4]) + sum(sum(worker.cpu_times()[:2]) for worker in workers))


def print_call_rates(rounds: int, seed: int) -> None:
    """A loopback provider repeats the reference agent's replies, so every environment does its real work."""
    with start_endpoint("replay_endpoint") as url, tempfile.TemporaryDirectory() as home:
        endpoint_ids = {child.pid for child in psutil.Process().children()}
        with Client(home=home) as client:
            repeats, rates = {}, {name: list[float]() for name in _ENVIRONMENTS}
            for name in _ENVIRONMENTS:
                run = client.run(name, models=["scripted/reference"], seed=seed)
                seats = client.conversations(run.run_id, SeatRecord)
                chats = [chat["messages"] for seat in seats for chat in seat.chats]
                httpx.put(f"{url}/chats", json=chats, trust_env=False, timeout=None).raise_for_status()
                repeats[name] = _CALLS_PER_ROUND // run.groups[0].decisions
            model: dict[str, Any] = {"models": ["openai-compatible/instant"], "base_url": f"{url}/v1"}
            for name in _ENVIRONMENTS * rounds:
                start = _get_cpu_seconds(endpoint_ids)
                run = client.run(
                    name, **model, preflight=False, seed=seed, repeats=repeats[name], concurrency=256
                )
                if run.status != "complete":
                    raise RuntimeError(run.problems)
                rates[name].append(run.groups[0].decisions / (_get_cpu_seconds(endpoint_ids) - start))
    for name, values in rates.items():
        share = median(values) / median(rates["desk"])
        spread = f"{min(values):,.0f}-{max(values):,.0f}"
        print(f"{name:<12} {median(values):,.0f} calls per CPU-second ({spread}), {share:.0%} of the desk's")


def write_large_domain(directory: Path, row_count: int) -> None:
    domain = yaml.safe_load((DATA_DIRECTORY / "template.yaml").read_text(encoding="utf-8"))
    [scenario] = domain["scenarios"].values()
    domain["scenarios"] = {f"waiver_{index}": scenario for index in range(_LARGE_SCENARIO_COUNT)}
    domain["state"], domain["tables"] = {"escalations": []}, {"bookings": {"file": "rows.csv", "key": "id"}}
    (directory / "domain.yaml").write_text(json.dumps(domain, indent=1), encoding="utf-8")
    rows = (f"R{index},Guest {index},2027-03-09,2027-03-01,{index % 300}.50\n" for index in range(row_count))
    (directory / "rows.csv").write_text("id,guest,arrival,cancelled,fee\n" + "".join(rows), encoding="utf-8")


def print_large_domain_costs() -> None:
    """The cost of a call is the extra time of 10 more repeats, so it excludes loading the rows."""
    for row_count in (100, 100_000):
        with tempfile.TemporaryDirectory() as directory:
            write_large_domain(Path(directory), row_count)
            start = time.perf_counter()
            time_command([ENDERS_EXECUTABLE, "domains", "check", directory])
            check_seconds = time.perf_counter() - start
            command = [ENDERS_EXECUTABLE, "run", directory, "--model", "scripted/reference", "--json"]
            once, repeated = time_command(command), time_command([*command, "--repeats", 11])
        call_count = 10 * json.loads(once.output)["groups"][0]["decisions"]
        print(
            f"{_LARGE_SCENARIO_COUNT} scenarios, {row_count:>7,} rows: check {check_seconds:.1f} s, "
            f"run {once.seconds:.1f} s and {once.peak_megabytes:,.0f} MB, "
            f"{(repeated.seconds - once.seconds) / call_count * 1000:.2f} ms for each further call"
        )


def main(rounds: int = 3, seed: int = 7) -> None:
    print_call_rates(rounds, seed)
    print_large_domain_costs()


if __name__ == "__main__":
    typer.run(main)
