"""Rate limit estimation on a simulated clock, and retries and queueing over HTTP."""

import asyncio
import math

import pytest
from prometheus_client import REGISTRY

from enders_api.v1.brain_pb2 import ReadHealthRequest
from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE, FAULT_SCOPE_MODEL
from enders_brain.providers import endpoint
from enders_brain.rate_limiting.rate_limiter import AdaptiveRateLimiter, RateLimits
from enders_brain.rate_limiting.retry_headers import read_retry_delay
from tests.support import limiters
from tests.support.commands import find_free_port
from tests.support.provider import HANG, HttpResponse, run_provider
from tests.support.provider_bodies import build_chat_body, build_chat_call, build_error_body
from tests.support.traffic import simulate_traffic

GOOD = build_chat_body(build_chat_call())
NOON = {"date": "Mon, 01 Mar 2027 12:00:00 GMT"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("callers", "latency", "retry_after"), [(64, 0.002, None), (16, 0.2, 1), (64, 0.2, 1), (256, 1, None)]
)
@pytest.mark.parametrize(
    ("limiter", "rate"),
    [
        (lambda: limiters.create_token_bucket(50, 50), 50),
        (lambda: limiters.create_token_bucket(50, 10), 50),
        (lambda: limiters.create_token_bucket(2, 10), 2),
        (lambda: limiters.create_sliding_window(50), 50),
        (lambda: limiters.create_fixed_window(50), 50),
    ],
)
def test_rate_limit_is_found_with_no_settings(limiter, rate, callers, latency, retry_after, seed):
    traffic = simulate_traffic(limiter(), 2000, callers, latency, retry_after=retry_after, seed=seed)
    assert 2000 / traffic.seconds > 0.9 * rate and traffic.refused_share < 0.05


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("limiter", [limiters.create_sliding_window, limiters.create_fixed_window])
def test_timer_jitter_does_not_reduce_throughput(limiter, seed):
    traffic = simulate_traffic(limiter(50), 2000, 64, 0.2, retry_after=1, seed=seed, jitter=0.005)
    assert 2000 / traffic.seconds > 45 and traffic.refused_share < 0.05


def test_limit_that_rises_is_found_again():
    low, high = limiters.create_token_bucket(10, 10), limiters.create_token_bucket(100, 10)
    # The simulated clock starts at 1000.
    traffic = simulate_traffic(
        lambda now, serving: (low if now < 1030 else high)(now, serving), 20_000, 64, 0.1
    )
    assert traffic.seconds < 30 + 20_000 / 75


@pytest.mark.parametrize("limit", [1, 8, 40])
def test_concurrency_limit_is_estimated(limit):
    traffic = simulate_traffic(limiters.create_concurrency_limiter(limit), 3000, callers=256, latency=1)
    assert 3000 / traffic.seconds > 0.9 * limit and traffic.refused_share < 0.05


@pytest.mark.parametrize("share", [0.02, 0.08, 0.3])
def test_random_rejections_do_not_throttle_a_run(share):
    assert all(
        simulate_traffic(limiters.create_random_limiter(share, seed), 2000, 64, 0.05, seed=seed).seconds < 120
        for seed in range(5)
    )


def test_unlimited_endpoint_reaches_full_concurrency():
    assert simulate_traffic(lambda now, serving: True, calls=1000, callers=1000, latency=1).seconds < 2.1


def test_stated_limits_are_never_exceeded():
    assert (
        simulate_traffic(
            limiters.create_sliding_window(120, 60), 500, 64, 1, limits=RateLimits(per_minute=119)
        ).refused_share
        == 0
    )
    assert (
        simulate_traffic(
            limiters.create_concurrency_limiter(3), 500, 64, 1, limits=RateLimits(in_flight=3)
        ).refused_share
        == 0
    )


@pytest.mark.parametrize(
    "outcome", [AdaptiveRateLimiter.record_rejection, AdaptiveRateLimiter.record_acceptance]
)
def test_retry_delay_pauses_all_calls(outcome):
    rate_limiter = AdaptiveRateLimiter()
    outcome(rate_limiter, rate_limiter.record_send(100), 100.1, 20)
    assert rate_limiter.get_next_send_time(RateLimits()) == 120.1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "9", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Mon, 01 Mar 2027 12:00:07 GMT"}, 7),
        ({"retry-after": "Mon, 01 Mar 2027 11:00:00 GMT"}, 0),
        ({"retry-after": "86400"}, 120),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
        ({"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "1m2.5s"}, 62.5),
        ({"x-ratelimit-remaining-requests": "4", "x-ratelimit-reset-requests": "9s"}, None),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1803902403000"}, 3),
        (
            {
                "anthropic-ratelimit-requests-remaining": "0",
                "anthropic-ratelimit-requests-reset": "2027-03-01T12:00:04Z",
            },
            4,
        ),
    ],
)
def test_retry_delay_is_parsed_from_each_header_format(headers, seconds):
    assert read_retry_delay(NOON | headers) == seconds


async def test_retry_comes_no_sooner_than_retry_after(brain, provider):
    loop, opens_at = asyncio.get_running_loop(), math.inf

    def handle_request(seen):
        nonlocal opens_at
        opens_at = min(opens_at, loop.time() + 0.29)
        return GOOD if loop.time() >= opens_at else HttpResponse(429, "", {"Retry-After": "0.3"})

    provider.answer = handle_request
    assert (await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()).retries == 1


async def test_runs_share_a_fifo_request_queue(brain, provider, wait_for_queued_calls):
    serving = []

    async def handle_request(seen):
        serving.append(seen)
        await wait_for_queued_calls(min(len(provider.seen) + 2, 12))
        # Time for a call that jumped the queue to arrive.
        await asyncio.sleep(0.02)
        return GOOD if serving.pop() and not serving else HttpResponse(400)

    provider.answer = handle_request
    model = await brain.resolve_endpoint(provider.url, max_in_flight=1)

    async def request_replies(run, name):
        seat = run.open_seat(model)
        return [len((await seat.request_reply(name)).calls) for _ in range(4)]

    other = await brain.open_another_stream()
    assert (
        await asyncio.gather(
            request_replies(brain, "a"), request_replies(brain, "b"), request_replies(other, "c")
        )
        == [[1] * 4] * 3
    )
    order = "".join(seen.body["messages"][1]["content"] for seen in provider.seen)
    assert all(set(order[at : at + 5]) == set("abc") for at in range(7))


async def test_rate_limited_model_does_not_block_another_at_the_same_url(brain, provider):
    provider.answer = lambda seen: (
        GOOD if seen.body["model"] == "fine" else HttpResponse(429, "", {"retry-after": "100"})
    )
    stuck = asyncio.create_task(brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply())
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url, "vllm/fine"))
    assert [len((await seat.request_reply()).calls) for _ in range(5)] == [1] * 5 and not stuck.done()
    stuck.cancel()


async def test_endpoint_without_a_recent_reply_gets_fewer_attempts(brain):
    port = find_free_port()
    model = await brain.resolve_endpoint(f"http://127.0.0.1:{port}/v1")

    async def count_failed_attempts():
        fault = await (await brain.open_another_stream()).open_seat(model).request_reply()
        assert (fault.kind, fault.scope, fault.needs_change) == ("unreachable", FAULT_SCOPE_MODEL, False)
        [health] = (await brain.stub.ReadHealth(ReadHealthRequest())).brains
        assert health.error.detail == fault.message
        return health.failures["unreachable"]

    assert await count_failed_attempts() == 3
    async with run_provider(lambda seen: GOOD, port):
        assert (await brain.open_seat(model).request_reply()).calls
    assert await count_failed_attempts() >= 3 + 10


async def test_new_endpoint_with_varied_failures_gets_all_attempts(brain, provider):
    provider.set_responses(HttpResponse(500), HANG, HANG, GOOD)
    assert (
        await brain.open_seat(await brain.resolve_endpoint(provider.url, timeout_seconds=0.2)).request_reply()
    ).retries >= 3


async def test_three_consecutive_failed_decisions_stop_the_model(brain, provider):
    provider.answer = lambda seen: HttpResponse(500) if b"poison" in seen.raw else GOOD
    model = await brain.resolve_endpoint(provider.url)
    answers = [
        await brain.open_seat(model).request_reply(text)
        for text in ("poison", "poison", "fine", *["poison"] * 3)
    ]
    assert [getattr(answer, "scope", None) for answer in answers] == [
        *[FAULT_SCOPE_EPISODE] * 2, None, *[FAULT_SCOPE_EPISODE] * 2, FAULT_SCOPE_MODEL
    ]  # fmt: skip


async def test_endpoint_that_rejects_every_call_fails_all_queued_calls(brain, provider):
    provider.set_responses(HttpResponse(429, build_error_body()))
    model = await brain.resolve_endpoint(provider.url)
    faults = await asyncio.gather(*(brain.open_seat(model).request_reply() for _ in range(100)))
    assert {(fault.kind, fault.scope) for fault in faults} == {("rate_limit", FAULT_SCOPE_MODEL)}


async def test_hang_is_detected_from_observed_latency(brain, provider, monkeypatch):
    monkeypatch.setattr(endpoint, "_MIN_HANG_SECONDS", 0.2)
    provider.set_responses(*[GOOD] * 20, HANG, GOOD)
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url))
    assert [(await seat.request_reply()).retries for _ in range(21)] == [0] * 20 + [1]


async def test_health_and_prometheus_count_the_same_calls(brain, provider):
    provider.set_responses(HttpResponse(503), GOOD, HttpResponse(500), HttpResponse(500), GOOD)
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url, "vllm/metered"))
    latencies = sorted([(await seat.request_reply()).latency_seconds for _ in range(3)])
    [health] = (await brain.stub.ReadHealth(ReadHealthRequest())).brains
    assert (health.replies, health.failures) == (3, {"overloaded": 1, "server_error": 2})
    assert (health.p50_seconds, health.p99_seconds) == (latencies[1], latencies[2])

    def get_sample(name, **labels):
        return REGISTRY.get_sample_value(f"enders_brain_{name}", {"brain": "vllm/metered", **labels})

    assert (
        get_sample("call_seconds_count"),
        get_sample("failures_total", kind="server_error"),
        get_sample("up"),
    ) == (
        3,
        2,
        1,
    )
    assert get_sample("tokens_total", kind="input") == 300
