"""Simulates callers of a rate-limited endpoint through the real rate limiter, on a simulated clock."""

import heapq
import itertools
from random import Random
from typing import NamedTuple

from enders_brain.rate_limiting.rate_limiter import AdaptiveRateLimiter, RateLimits
from tests.support.limiters import Limiter


class TrafficResult(NamedTuple):
    seconds: float
    refused_share: float


def simulate_traffic(
    is_admitted: Limiter,
    calls: int,
    callers: int,
    latency: float,
    round_trip: float = 0.003,
    retry_after: float | None = None,
    limits: RateLimits = RateLimits(),  # noqa: B008
    seed: int = 0,
    jitter: float = 0,
) -> TrafficResult:
    """`jitter` is the mean extra delay of each timer and request, as on a busy machine."""
    random, rate_limiter, order = Random(seed), AdaptiveRateLimiter(), itertools.count()
    started_at = now = 1000 + random.random()
    events = []
    waiting, unstarted, serving, refused, done = callers, calls - callers, 0, 0, 0

    def schedule_event(seconds, event, permit=None):
        heapq.heappush(events, (now + seconds, next(order), event, permit))

    def sample_delay():
        return random.expovariate(1 / jitter) if jitter else 0

    while done < calls:
        opens_at = rate_limiter.get_next_send_time(limits) if waiting else float("inf")
        if not events or opens_at < events[0][0]:
            now = opens_at + random.random() * 0.001 + sample_delay() if opens_at > now else now
            waiting -= 1
            schedule_event(
                round_trip * random.uniform(0.4, 0.6) + sample_delay(),
                "arrives",
                rate_limiter.record_send(now),
            )
            continue
        at, _, event, permit = heapq.heappop(events)
        now = max(now, at)
        if event == "arrives" and is_admitted(now, serving):
            serving += 1
            schedule_event(latency * random.uniform(0.5, 1.5), "served", permit)
        elif event == "arrives":
            schedule_event(round_trip / 2, "refused", permit)
        elif event == "served":
            serving -= 1
            schedule_event(round_trip / 2, "answered", permit)
        elif event == "refused":
            refused += 1
            rate_limiter.record_rejection(permit, now, retry_after)
            schedule_event(retry_after or 0.25, "retries")
        elif event == "answered":
            rate_limiter.record_acceptance(permit, now, None)
            done, waiting, unstarted = done + 1, waiting + (unstarted > 0), unstarted - 1
        else:
            waiting += 1
    return TrafficResult(now - started_at, refused / (refused + calls))
