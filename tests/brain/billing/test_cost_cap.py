"""The cap and the reported cost, against a loopback provider that keeps its own bill."""

import asyncio
import itertools
import re
from dataclasses import replace
from random import Random

import pytest

from enders import UserError
from enders.cli.scorecard import print_scorecard
from tests.support.commands import wait_until
from tests.support.flaky import generate_reply
from tests.support.provider import HANG, RESET, HttpResponse
from tests.support.provider_bodies import build_chat_body, build_error_body, build_usage

pytestmark = pytest.mark.slow

PRICES = {"input": 3, "output": 15}


class Meter:
    """Bills every request on arrival. `respond` may replace or delay the response."""

    def __init__(self, endpoint, reasoning=lambda seen: 0, respond=lambda seen, body: body, markup=1):
        self.total_usd = 0
        self.options = {"models": ["openai-compatible/metered"], "base_url": endpoint.url, "prices": PRICES}
        self._reasoning, self._respond, self._markup = reasoning, respond, markup
        endpoint.answer = self._handle_request

    def _handle_request(self, seen):
        # The reply must not depend on a `max_tokens` that the cap has reduced.
        seen = replace(seen, raw=re.sub(rb'"max_tokens":\d+', b'"max_tokens":8192', seen.raw))
        prompt, reasoning = len(seen.raw) // 4, self._reasoning(seen)
        cost = (prompt * 3 + (20 + reasoning) * 15) / 1e6 * self._markup
        self.total_usd += cost
        usage = build_usage(prompt, 20, total_tokens=prompt + 20 + reasoning)
        if self._markup != 1:
            usage["cost"] = cost
        return self._respond(seen, generate_reply(seen) | {"usage": usage})


def is_preflight(seen):
    return b"library" in seen.raw[:400]


async def delay_response(seen, body):
    """Lets concurrent calls overlap."""
    await asyncio.sleep(0.01)
    return body


@pytest.mark.parametrize(
    ("preflight_reasoning", "options"),
    [(20_000, {}), (0, {"preflight": False}), (0, {"max_tokens": 100})],
)
def test_cap_holds_when_reasoning_is_billed_outside_max_tokens(
    client, endpoint, preflight_reasoning, options
):
    random = Random(1)
    meter = Meter(
        endpoint,
        lambda seen: preflight_reasoning if is_preflight(seen) else random.randint(15_000, 25_000),
        delay_response,
    )
    run = client.run("desk", max_cost=5, limit=24, **meter.options, **options)
    assert run.status == "incomplete" and "billed more than --max-tokens" in run.problems[0]
    assert 4 < meter.total_usd <= 5
    run = client.resume(run.run_id, preflight=False)
    assert meter.total_usd <= 5
    assert (run.usage.cost_usd, run.usage.unconfirmed_cost_usd) == (pytest.approx(meter.total_usd), 0)


def test_cap_holds_across_shards_when_reasoning_grows_suddenly(client, endpoint):
    count = itertools.count()
    meter = Meter(endpoint, lambda seen: 10 if next(count) < 60 else 30_000, delay_response)
    options = {"max_cost": 8, "max_tokens": 100, "preflight": False, "limit": 80}
    for shard in ("0/2", "1/2"):
        run = client.run("desk", run_id="metered-shards", shard=shard, **meter.options, **options)
    assert 6 < meter.total_usd <= 8 and run.usage.cost_usd == pytest.approx(meter.total_usd)


@pytest.mark.parametrize("preflight", [True, False])
def test_cap_holds_when_the_reported_cost_exceeds_the_price(client, endpoint, preflight):
    meter = Meter(endpoint, respond=delay_response, markup=20)
    run = client.run("desk", max_cost=2, max_tokens=100, limit=24, preflight=preflight, **meter.options)
    assert 1 < meter.total_usd <= 2 and run.usage.cost_usd == pytest.approx(meter.total_usd)


UNBILLED_RESPONSES = {
    "no usage": lambda body: body | {"usage": None},
    "zero usage": lambda body: body | {"usage": build_usage(0, 0)},
    "no output count": lambda body: body | {"usage": {"prompt_tokens": body["usage"]["prompt_tokens"]}},
    "zero output count": lambda body: body | {"usage": build_usage(body["usage"]["prompt_tokens"], 0)},
    "error in a 200": lambda body: build_error_body("upstream failed", code=502),
    "no choices": lambda body: {"choices": []},
    "not JSON": lambda body: "<html>",
    "gateway timeout": lambda body: HttpResponse(504),
    "reset": lambda body: RESET,
}


@pytest.mark.parametrize("kind", UNBILLED_RESPONSES)
def test_call_without_a_bill_is_reported_at_its_upper_bound(client, endpoint, kind):
    count = itertools.count()
    meter = Meter(
        endpoint, respond=lambda _, body: UNBILLED_RESPONSES[kind](body) if next(count) == 1 else body
    )
    usage = client.run("desk", limit=1, preflight=False, retry_seconds=0.1, **meter.options).usage
    assert usage.cost_usd - usage.unconfirmed_cost_usd < meter.total_usd < usage.cost_usd
    assert 0.1228 < usage.unconfirmed_cost_usd < 0.145


def test_failures_in_a_200_use_up_the_cap(client, endpoint):
    meter = Meter(endpoint, lambda seen: 900, lambda seen, body: build_chat_body(finish="error", usage=None))
    options = {"max_tokens": 1000, "preflight": False, "retry_seconds": 0.1}
    run = client.run("desk", max_cost=0.15, limit=8, **options, **meter.options)
    assert 0 < meter.total_usd <= run.usage.cost_usd <= 0.15


def test_rejected_call_is_not_billed(client, endpoint):
    refusals = [HttpResponse(429), HttpResponse(500), HttpResponse(503)]
    meter = Meter(endpoint)
    answer, endpoint.answer = endpoint.answer, lambda seen: refusals.pop() if refusals else answer(seen)
    usage = client.run("desk", limit=1, preflight=False, retry_seconds=0.1, **meter.options).usage
    assert (usage.cost_usd, usage.unconfirmed_cost_usd) == (pytest.approx(meter.total_usd), 0)


@pytest.mark.parametrize("options", [{}, {"max_cost": 100}, {"prices": None}])
def test_timed_out_calls_count_across_a_resume(client, endpoint, capsys, options):
    count = itertools.count()

    def build_response(seen, body):
        return {0: HANG, 2: HttpResponse(401)}.get(next(count), body)

    meter = Meter(endpoint, respond=build_response, markup=1.001)
    settings = {
        "limit": 2,
        "concurrency": 1,
        "preflight": False,
        "timeout_seconds": 0.5,
        "retry_seconds": 0.1,
    }
    run = client.run("desk", **meter.options | settings | options)
    assert run.status == "incomplete"
    run = client.resume(run.run_id, timeout_seconds=60)
    assert run.status == "complete" and run.usage.cost_usd > meter.total_usd
    assert run.usage.unconfirmed_cost_usd > 0.1
    print_scorecard(run)
    amount = f"${run.usage.unconfirmed_cost_usd:.4f}"
    assert f"{amount} is an upper bound" in capsys.readouterr().out
    assert f"never arrived</td><td>{amount}" in client.report(run.run_id)


def test_calls_withdrawn_under_the_live_clock_are_counted(client, endpoint):
    meter = Meter(endpoint, respond=lambda seen, body: HANG)
    options = {"clock": "live", "time_scale": 100, "seeds": 1, "preflight": False}
    usage = client.run("clearing", **options, **meter.options).usage
    assert usage.unconfirmed_cost_usd == usage.cost_usd > meter.total_usd > 0


@pytest.mark.parametrize("options", [{}, {"max_cost": 100}])
def test_calls_abandoned_by_a_cancel_are_counted(client, endpoint, no_drain, options):
    meter = Meter(endpoint, respond=lambda seen, body: HANG)
    run_id = client.launch("desk", limit=4, preflight=False, **meter.options, **options).run_id
    wait_until(lambda: len(endpoint.seen) == 4)
    assert not client.summary(run_id).usage.cost_usd
    usage = client.cancel(run_id).usage
    assert usage.unconfirmed_cost_usd == usage.cost_usd > meter.total_usd
    assert usage.cost_usd == pytest.approx(4 * 0.15, rel=0.2)


@pytest.mark.full
def test_calls_in_flight_at_a_crash_are_counted_without_a_cap(enders, endpoint):
    meter = Meter(endpoint, respond=lambda seen, body: HANG)
    arguments = ["--model", "openai-compatible/m", "--base-url", endpoint.url, "--price", "3,15"]
    process = enders.start("run", "desk", *arguments, "--no-preflight", "--limit", 4, "--run-id", "killed")
    wait_until(lambda: len(endpoint.seen) == 4)
    process.kill()
    process.wait()
    [run] = enders.run_json("runs")
    assert run["usage"]["unconfirmed_cost_usd"] == run["usage"]["cost_usd"] > meter.total_usd


def test_run_completes_under_a_cap_whose_margin_is_less_than_one_full_reply(client, endpoint):
    options = Meter(endpoint).options | {"limit": 3}
    cost = client.run("desk", **options).usage.cost_usd
    endpoint.seen.clear()
    run = client.run("desk", max_cost=cost + 0.11, **options)
    assert (run.status, run.usage.cost_usd) == ("complete", pytest.approx(cost))
    limits = [seen.body["max_tokens"] for seen in endpoint.seen]
    assert limits[0] == 8192 and 1024 <= limits[-1] < 8192


def test_reply_truncated_by_the_cap_is_not_scored(client, endpoint):
    def handle_request(seen):
        if (limit := seen.body["max_tokens"]) < 8192:
            return build_chat_body(
                content="Let me", finish="length", usage=build_usage(len(seen.raw) // 4, limit)
            )
        return generate_reply(seen)

    options = Meter(endpoint).options
    endpoint.answer = handle_request
    run = client.run("desk", max_cost=0.16, limit=5, preflight=False, **options)
    assert endpoint.seen[-1].body["max_tokens"] < 8192
    assert run.status == "incomplete" and "--max-cost" in run.problems[0] and run.usage.cost_usd <= 0.16
    run = client.resume(run.run_id, max_cost=10)
    assert (run.status, run.groups[0].cut_off) == ("complete", 0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_tokens": 100},
        {"max_tokens": 100, "preflight": False},
        {"max_tokens": 100, "run_id": "small-cap-shard", "shard": "0/2"},
        {"max_tokens": 100, "environment": "clearing", "seeds": 1},
        {"max_tokens": 100, "environment": "clearing", "seeds": 1, "preflight": False},
    ],
)
def test_insufficient_cap_is_rejected_and_the_suggested_cap_is_accepted(client, endpoint, options):
    meter = Meter(endpoint)
    options = meter.options | {"environment": "desk", "limit": 8} | options
    with pytest.raises(UserError, match="cannot fund") as refusal:
        client.run(max_cost=0.01, **options)
    assert not endpoint.seen
    cap = float(re.search(r"give --max-cost ([\d.]+)", str(refusal.value))[1])
    run = client.run(max_cost=cap, **options)
    assert run.groups[0].decisions and meter.total_usd <= cap


def test_resume_skips_the_preflight_if_the_budget_is_exhausted(client, endpoint):
    run = client.run("desk", max_cost=0.14, limit=20, **Meter(endpoint).options)
    request_count = len(endpoint.seen)
    run = client.resume(run.run_id)
    assert len(endpoint.seen) == request_count
    assert "raised by at least" in run.problems[0]
