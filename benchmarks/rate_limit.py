"""Throughput of a desk run with default settings, against an endpoint limited to 50 requests per second.

Exits with 1 unless every limiter reaches 90% utilization with fewer than 5% of requests rejected.
"""

import asyncio
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import typer

from benchmarks.desk_endpoint import TOOL_CALLS, build_completion
from enders import Client
from enders.runtime.background import run_in_background
from tests.support import limiters
from tests.support.provider import HttpResponse, RecordedRequest, run_provider
from tests.support.provider_bodies import build_error_body

REQUESTS_PER_SECOND = 50
LIMITER_FACTORIES: dict[str, Callable[[], limiters.Limiter]] = {
    "token bucket, burst 50": lambda: limiters.create_token_bucket(REQUESTS_PER_SECOND, 50),
    "token bucket, burst 10": lambda: limiters.create_token_bucket(REQUESTS_PER_SECOND, 10),
    "sliding window": lambda: limiters.create_sliding_window(REQUESTS_PER_SECOND),
    "fixed window": lambda: limiters.create_fixed_window(REQUESTS_PER_SECOND),
}


@dataclass
class RateLimitedHandler:
    limiter: limiters.Limiter
    latency: float
    headers: dict[str, str]
    accept_times: list[float] = field(default_factory=list)

    async def __call__(self, request: RecordedRequest) -> HttpResponse:
        if not self.limiter(now := time.monotonic(), 0):
            return HttpResponse(429, build_error_body("slow down", code="rate_limit_exceeded"), self.headers)
        self.accept_times.append(now)
        await asyncio.sleep(self.latency)
        return HttpResponse(200, build_completion(request.raw))


def measure_utilization(client: Client, handler: RateLimitedHandler, call_count: int) -> tuple[float, float]:
    """Return the utilization of the rate limit and the fraction of requests that were rejected."""
    case_count = 20
    with run_in_background(run_provider(handler)) as provider:
        options: dict[str, Any] = {
            "limit": case_count,
            "repeats": max(call_count // (case_count * len(TOOL_CALLS)), 1),
        }
        run = client.run(
            "desk", models=["openai-compatible/limited"], base_url=provider.url, preflight=False, **options
        )
    if run.status != "complete":
        raise RuntimeError(run.problems)
    accept_times = handler.accept_times
    accepted_per_second = len(accept_times) / (accept_times[-1] - accept_times[0])
    return accepted_per_second / REQUESTS_PER_SECOND, 1 - len(accept_times) / len(provider.seen)


def main(calls: int = 1800, latency: float = 0.2) -> None:
    is_target_met = True
    print(f"{'limit':24}{'Retry-After':>12}{'utilization':>13}{'rejected':>10}")
    with tempfile.TemporaryDirectory() as home, Client(home=home) as client:
        for name, create_limiter in LIMITER_FACTORIES.items():
            for headers in ({}, {"retry-after": "1"}):
                handler = RateLimitedHandler(create_limiter(), latency, headers)
                utilization, rejected_fraction = measure_utilization(client, handler, calls)
                retry_after = "1 s" if headers else "none"
                print(f"{name:24}{retry_after:>12}{utilization:13.1%}{rejected_fraction:10.1%}", flush=True)
                is_target_met &= utilization >= 0.9 and rejected_fraction < 0.05
    raise typer.Exit(not is_target_met)


if __name__ == "__main__":
    typer.run(main)
