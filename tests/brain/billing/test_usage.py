"""Tokens, cost, and the cap."""

import asyncio

import pytest

from enders_api.v1.decision_pb2 import FAULT_SCOPE_RUN, Briefing, Fault
from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES, Prices
from tests.support.brain_service import TOOLS
from tests.support.provider import RESET, HttpResponse
from tests.support.provider_bodies import (
    build_chat_body,
    build_chat_call,
    build_function_call,
    build_messages_body,
    build_responses_body,
    build_tool_use,
    build_usage,
)

PRICES = Prices(input=2, output=10, cached_input=0.5)
CACHED, REASONED = {"cached_tokens": 600}, {"reasoning_tokens": 30}
# Each is 1,000 tokens in, 600 of them cached, and 50 out, 30 of them reasoning.
BILLS = [
    (
        PROTOCOL_CHAT,
        build_chat_body(
            build_chat_call(),
            usage=build_usage(1000, 50, prompt_tokens_details=CACHED, completion_tokens_details=REASONED),
        ),
    ),
    (
        PROTOCOL_CHAT,
        build_chat_body(
            build_chat_call(), usage=build_usage("1000", 20.0, prompt_cache_hit_tokens=600, total_tokens=1050)
        ),
    ),
    (
        PROTOCOL_RESPONSES,
        build_responses_body(
            build_function_call(),
            usage={
                "input_tokens": 1000,
                "output_tokens": 50,
                "input_tokens_details": CACHED,
                "output_tokens_details": REASONED,
            },
        ),
    ),
    (
        PROTOCOL_MESSAGES,
        build_messages_body(
            build_tool_use(),
            input_tokens=400,
            cache_read_input_tokens=600,
            output_tokens=50,
            output_tokens_details={"thinking_tokens": 30},
        ),
    ),
]


@pytest.mark.parametrize(("protocol", "body"), BILLS)
async def test_usage_formats_give_the_same_cost(brain, provider, protocol, body):
    provider.set_responses(body)
    usage = (
        await brain.open_seat(
            await brain.resolve_endpoint(provider.url, protocol=protocol, prices=PRICES)
        ).request_reply()
    ).usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens, usage.reasoning_tokens) == (
        1000,
        600,
        50,
        30,
    )
    assert usage.cost_usd == pytest.approx((400 * 2 + 600 * 0.5 + 50 * 10) / 1e6)


async def test_writing_to_the_cache_costs_extra(brain, provider):
    provider.set_responses(build_messages_body(build_tool_use(), cache_creation_input_tokens=1000))
    reply = await brain.open_seat(
        await brain.resolve_endpoint(provider.url, protocol=PROTOCOL_MESSAGES, prices=PRICES)
    ).request_reply()
    assert reply.usage.cost_usd == pytest.approx((100 * 2 + 1000 * 2.5 + 20 * 10) / 1e6)


async def test_cost_is_unset_without_a_price_or_token_count(brain, provider):
    provider.set_responses(build_chat_body(build_chat_call()), build_chat_body(build_chat_call(), usage=None))
    for settings in ({}, {"prices": PRICES}):
        assert not (
            await brain.open_seat(await brain.resolve_endpoint(provider.url, **settings)).request_reply()
        ).usage.HasField("cost_usd")


async def test_failed_attempts_are_billed_to_the_answer_that_follows(brain, provider):
    provider.set_responses(
        build_chat_body(finish="error"),
        build_chat_body(build_chat_call()),
        build_chat_body(finish="error"),
        build_chat_body(finish="content_filter"),
    )
    seat = brain.open_seat(await brain.resolve_endpoint(provider.url, prices=PRICES))
    for answer in (await seat.request_reply(), await seat.request_reply()):
        assert (answer.usage.input_tokens, answer.usage.cost_usd) == (200, pytest.approx(2 * 400 / 1e6))


async def test_withdrawn_call_is_billed_to_the_seats_next_answer(brain, provider, wait_for_queued_calls):
    arrived, release = asyncio.Event(), asyncio.Event()

    async def delay_response(seen):
        arrived.set()
        await release.wait()
        return build_chat_body(build_chat_call())

    provider.answer = delay_response
    model = await brain.resolve_endpoint(provider.url, prices=PRICES, max_in_flight=1)
    seat = brain.open_seat(model, Briefing(instructions="Live.", tools=TOOLS))
    stale = asyncio.create_task(seat.request_reply("Calm."))
    await arrived.wait()
    stale.cancel()
    fresh = asyncio.create_task(seat.request_reply("Wolves."))
    await wait_for_queued_calls(2)
    release.set()
    assert (await fresh).usage.input_tokens == 200


async def test_cap_holds_across_streams_with_maximum_length_replies(brain, provider):
    provider.answer = lambda seen: build_chat_body(build_chat_call(), usage=build_usage(len(seen.raw), 999))
    model, budget = (
        await brain.resolve_endpoint(provider.url, prices=PRICES, max_tokens=1000),
        await brain.open_budget(0.5),
    )

    async def exhaust_budget(run):
        seat, spent = run.open_seat(model, budget=budget), 0.0
        while not isinstance(answer := await seat.request_reply(), Fault):
            spent += answer.usage.cost_usd
        assert (answer.kind, answer.scope) == ("budget", FAULT_SCOPE_RUN)
        return spent

    spent = sum(await asyncio.gather(*map(exhaust_budget, [brain, await brain.open_another_stream()] * 25)))
    assert spent == pytest.approx(sum(len(seen.raw) * 2 + 9990 for seen in provider.seen) / 1e6)
    assert 0.48 < spent <= 0.5


@pytest.mark.parametrize("unmetered", [RESET, build_chat_body(build_chat_call(), usage=None)])
async def test_call_without_usage_counts_at_its_maximum_cost(brain, provider, unmetered):
    provider.set_responses(unmetered)
    model = await brain.resolve_endpoint(provider.url, prices=Prices(output=10), max_tokens=1000)
    seat = brain.open_seat(model, budget=await brain.open_budget(0.035))
    while not isinstance(answer := await seat.request_reply(), Fault):
        pass
    assert (answer.kind, len(provider.seen)) == ("budget", 3)


def build_upstream_usage(cost, upstream, **fields):
    return {"cost": cost, "cost_details": {"upstream_inference_cost": upstream}, **fields}


# The usage fields, the response headers, and the expected cost without a price.
REPORTED_COSTS = {
    "OpenRouter": (build_upstream_usage(0.01, 0.01, is_byok=False), {}, 0.01),
    "OpenRouter without is_byok": (build_upstream_usage(0.01, 0.01), {}, 0.01),
    "OpenRouter with a discount": (build_upstream_usage(0.01, 0.02, is_byok=False), {}, 0.01),
    "BYOK": (build_upstream_usage(0, 0.01, is_byok=True), {}, 0.01),
    "BYOK with a fee": (build_upstream_usage(0.0005, 0.01, is_byok=True), {}, 0.0105),
    "BYOK without is_byok": (build_upstream_usage(0.0005, 0.01), {}, 0.0105),
    "BYOK without the upstream cost": (build_upstream_usage(0, None, is_byok=True), {}, None),
    "Vercel BYOK": (build_upstream_usage(0, None, is_byok=True, market_cost=0.01), {}, 0.01),
    "LiteLLM": ({}, {"X-LiteLLM-Response-Cost": "1e-02"}, 0.01),
    "LiteLLM without a price": ({}, {"x-litellm-response-cost": "0.0"}, None),
    "LiteLLM without a cost": ({}, {"x-litellm-response-cost": "None"}, None),
    "xAI": ({"cost_in_usd_ticks": 100_000_000}, {}, 0.01),
    "DeepInfra": ({"estimated_cost": 0.01}, {}, 0.01),
    "Perplexity": ({"cost": {"request_cost": 0.005, "total_cost": 0.01}}, {}, 0.01),
    "a string": ({"cost": "0.01"}, {}, 0.01),
    **{repr(cost): ({"cost": cost}, {}, None) for cost in (0, -1, True, "NaN", 1e300, [1], {})},
}


@pytest.mark.parametrize("gateway", REPORTED_COSTS)
async def test_reported_cost_is_read_once_and_never_hides_priced_tokens(brain, provider, gateway):
    fields, headers, expected = REPORTED_COSTS[gateway]
    provider.set_responses(
        HttpResponse(200, build_chat_body(build_chat_call(), usage=build_usage(100, 20, **fields)), headers)
    )
    usage = (await brain.open_seat(await brain.resolve_endpoint(provider.url)).request_reply()).usage
    assert (usage.cost_usd if usage.HasField("cost_usd") else None) == pytest.approx(expected)
    usage = (
        await brain.open_seat(await brain.resolve_endpoint(provider.url, prices=PRICES)).request_reply()
    ).usage
    assert usage.cost_usd == pytest.approx(expected or 400 / 1e6)


ITERATIONS = [
    {"type": "compaction", "input_tokens": 1000, "output_tokens": 100},
    {"type": "message", "input_tokens": 100, "output_tokens": 20},
]
CACHE_TIERS = {"ephemeral_5m_input_tokens": 600, "ephemeral_1h_input_tokens": 400}


@pytest.mark.parametrize(
    ("protocol", "body", "expected_microdollars"),
    [
        (
            PROTOCOL_MESSAGES,
            build_messages_body(build_tool_use(), iterations=ITERATIONS),
            1100 * 2 + 120 * 10,
        ),
        (
            PROTOCOL_MESSAGES,
            build_messages_body(
                build_tool_use(), cache_creation_input_tokens=1000, cache_creation=CACHE_TIERS
            ),
            400 + 600 * 2.5 + 400 * 4,
        ),
        (
            PROTOCOL_CHAT,
            build_chat_body(build_chat_call(), usage=None) | {"x_groq": {"usage": build_usage(100, 20)}},
            400,
        ),
        (
            PROTOCOL_CHAT,
            build_chat_body(build_chat_call(), usage={"input_tokens": 100, "output_tokens": 20}),
            400,
        ),
        (
            PROTOCOL_CHAT,
            build_chat_body(
                build_chat_call(), usage=build_usage(100, 20, completion_tokens_details=REASONED)
            ),
            700,
        ),
        (
            PROTOCOL_CHAT,
            build_chat_body(build_chat_call(), usage=build_usage(100, 20, cache_read_input_tokens=600)),
            700,
        ),
        (
            PROTOCOL_CHAT,
            build_chat_body(build_chat_call(), usage=build_usage(100, 20, cache_creation_input_tokens=100)),
            450,
        ),
        (
            PROTOCOL_RESPONSES,
            build_responses_body(
                build_function_call(), usage={"input_tokens": 100, "output_tokens": 20, "total_tokens": 150}
            ),
            700,
        ),
    ],
)
async def test_tokens_outside_the_main_counts_are_priced(
    brain, provider, protocol, body, expected_microdollars
):
    provider.set_responses(body)
    reply = await brain.open_seat(
        await brain.resolve_endpoint(provider.url, protocol=protocol, prices=PRICES)
    ).request_reply()
    assert reply.usage.cost_usd == pytest.approx(expected_microdollars / 1e6)


@pytest.mark.parametrize(
    ("extra_body", "request_count"), [("", 1), ('{"thinking": {"budget_tokens": 4096}}', 0)]
)
async def test_cap_never_lowers_max_tokens_below_a_thinking_budget(
    brain, provider, extra_body, request_count
):
    provider.set_responses(build_chat_body(build_chat_call()))
    model = await brain.resolve_endpoint(provider.url, prices=Prices(output=10), extra_body=extra_body)
    await brain.open_seat(model, budget=await brain.open_budget(0.030005)).request_reply()
    assert [seen.body["max_tokens"] for seen in provider.seen] == [3000] * request_count
