"""Batching, speculative decoding and prefix caching must not change the output."""

import asyncio

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from enders_training.models import load_model, load_tokenizer
from enders_training.serving.decoding import BatchDecoder, Generation, create_sampler
from enders_training.serving.registry import AdapterRegistry, ServerSpec
from enders_training.serving.transformers_engine import TransformersEngine
from enders_training.settings import ServingConfig
from tests.training.helpers import TOOLS

EOS_TOKEN_ID, MAX_TOKENS = 1, 12
prompts = st.lists(st.lists(st.integers(2, 4), min_size=1, max_size=6), min_size=2, max_size=4)


@pytest.fixture(scope="module", params=["packed", "unpacked"])
def model(base, request):
    # In BF16, rounding depends on the number of tokens in a forward pass.
    model = load_model(base, "bf16").double()
    if request.param == "unpacked":
        model.set_attn_implementation("sdpa")
    return model


def run_generations(decoder, generations):
    """Returns the number of forward passes."""
    for generation in generations:
        decoder.submit_generation(generation)
    finished_counts = []
    while sum(finished_counts) < len(generations):
        finished_counts.append(len(decoder.run_step()))
    return len(finished_counts)


@settings(max_examples=15, deadline=None)
@given(prompts=prompts, temperature=st.sampled_from([0, 0.7]))
@torch.no_grad()
def test_reply_equals_plain_decoding(model, prompts, temperature):
    decoder, expected = BatchDecoder(model, EOS_TOKEN_ID), []
    for prompt in prompts:
        tokens, sampler = list(prompt), create_sampler(temperature, 0.9, seed=0)
        while len(tokens) < len(prompt) + MAX_TOKENS and tokens[-1] != EOS_TOKEN_ID:
            input_ids = torch.tensor([tokens], device=model.device)
            tokens.append(sampler(model(input_ids=input_ids, use_cache=False).logits[0, -1]))
        expected.append(tokens)
    # The second round finds its prompts cached, and its replies as drafts.
    for _ in range(2):
        generations = [Generation(p, MAX_TOKENS, create_sampler(temperature, 0.9, seed=0)) for p in prompts]
        run_generations(decoder, generations)
        assert [generation.prompt + generation.reply for generation in generations] == expected


def test_concurrent_requests_share_passes_and_only_their_own_model_cache(base):
    decoder = BatchDecoder(load_model(base, "bf16"), eos_token_id=-1)
    generations = [Generation([2, 3, 4, 5 + index], 20, create_sampler(1, 1, index)) for index in range(8)]
    assert run_generations(decoder, generations) < 20 + 8
    assert [generation.reused_count for generation in generations] == [0] + [3] * 7
    run_generations(decoder, [other := Generation([2, 3, 4, 5], 1, create_sampler(0, 1, 0), "another")])
    assert other.reused_count == 0


def test_sampler_follows_the_nucleus_distribution():
    sampler, logits = create_sampler(1, 0.85, seed=0), torch.tensor([0.6, 0.1, 0.3]).log()
    tokens = [sampler(logits) for _ in range(900)]
    assert tokens.count(1) == 0
    assert 550 < tokens.count(0) < 650


async def test_engine_answers_concurrent_requests_with_their_own_adapter(base, adapters, tmp_path):
    registry, spec = (
        AdapterRegistry(tmp_path, 1),
        ServerSpec(base=base, serving=ServingConfig(), engine="test"),
    )
    request = {"model": "", "messages": [{"role": "user", "content": "Pay it."}], "tools": TOOLS}
    request |= {"temperature": 0, "max_tokens": 60}
    with registry.reserve_port("tiny", spec, load_tokenizer(base).chat_template):
        models = [
            registry.read_spec().models[0],
            *map(registry.add_adapter, (adapters["alpha"], adapters["beta"])),
        ]
        engine = TransformersEngine(registry)
        await engine.start()
        first_token = await engine.complete_chat(models[0], request | {"max_tokens": 1})
        for model in models[1:]:
            await engine.load_adapter(model)
        order = [1, 1, 0, 2, 2, 1, 0]
        replies = await asyncio.gather(*(engine.complete_chat(models[index], request) for index in order))
        await engine.stop()
    for index, reply in zip(order, replies, strict=True):
        message = reply["choices"][0]["message"]
        if index:
            assert (
                message["tool_calls"][0]["function"]["arguments"]
                == ['{"to":"alpha"}', '{"to":"beta"}'][index - 1]
            )
        else:
            assert message["content"].startswith(first_token["choices"][0]["message"]["content"])
            assert "tool_calls" not in message
