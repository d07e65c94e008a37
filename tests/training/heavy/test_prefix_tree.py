"""Sharing prefixes and skipping unlabelled logits must not change a loss or a gradient."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModelForCausalLM
from trl.trainer.utils import add_fused_lm_head

from enders_training import memory
from enders_training.adapter_training import load_trainable_model
from enders_training.attention import can_pack, enable_packing
from enders_training.prefix_tree import PrefixTree, share_prefixes
from enders_training.settings import TrainingConfig
from enders_training.tokens import IGNORE_INDEX

SHAPE = {"vocab_size": 8, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
SHAPE |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.2}
SHAPE |= {"pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0}
ARCHITECTURES = {
    "llama": {},
    "granitemoehybrid": {
        "layer_types": ["attention"] * 2,
        "num_local_experts": 0,
        "position_embedding_type": "rope",
        "logits_scaling": 4,
        "mamba_n_heads": 4,
    },
    # A sliding window cannot be packed, so only the logits are restricted.
    "mistral": {"sliding_window": 3},
}
# Two token values make shared prefixes, duplicates and sequences that are prefixes of others common.
batches = st.lists(
    st.tuples(
        st.lists(st.tuples(st.integers(1, 2), st.booleans()), min_size=1, max_size=7), st.integers(0, 2)
    ),
    min_size=1,
    max_size=5,
)


def create_model(architecture):
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **SHAPE, **ARCHITECTURES[architecture])
    return AutoModelForCausalLM.from_config(config).to("cuda" if torch.cuda.is_available() else "cpu").train()


def compute_gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {
        name: parameter.grad for name, parameter in model.named_parameters() if parameter.grad is not None
    }


@pytest.mark.parametrize("uses_checkpointing", [False, True])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@settings(max_examples=15, deadline=None)
@given(batch=batches)
def test_gradients_equal_those_of_separate_sequences(architecture, uses_checkpointing, batch):
    plain, shared = create_model(architecture), create_model(architecture)
    enable_packing(shared)
    assert can_pack(shared) == (architecture != "mistral")
    add_fused_lm_head(shared)
    share_prefixes(shared)
    if uses_checkpointing:
        shared.activation_checkpointing_enable()
    input_ids = torch.zeros(len(batch), 11, dtype=torch.long, device=plain.device)
    labels, expected = (
        torch.full_like(input_ids, IGNORE_INDEX),
        torch.zeros(len(batch), 10, device=plain.device),
    )
    for row, (tokens, left_padding) in enumerate(batch):
        tokens = [(1, False), *tokens, (2, True)]
        input_ids[row, left_padding : left_padding + len(tokens)] = torch.tensor(
            [token for token, _ in tokens]
        )
        sequence = input_ids[row : row + 1, left_padding : left_padding + len(tokens)].clone()
        [log_probs] = plain(input_ids=sequence, use_cache=False).logits.log_softmax(-1)
        for index, (token, has_label) in enumerate(tokens):
            if has_label:
                labels[row, left_padding + index] = token
                expected[row, left_padding + index - 1] = log_probs[index - 1, token]
    actual = shared(
        input_ids=input_ids, attention_mask=input_ids != 0, labels=labels, fused_lm_head=True
    ).log_probs
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    weights = torch.arange(1, len(batch) + 1, device=plain.device)[:, None]
    torch.testing.assert_close(
        compute_gradients(shared, (actual * weights).sum()),
        compute_gradients(plain, (expected * weights).sum()),
        atol=1e-3,
        rtol=1e-3,
    )


def test_tree_has_one_node_per_distinct_prefix():
    input_ids = torch.tensor([[1, 2, 3, 4], [0, 1, 2, 5], [1, 2, 5, 6], [1, 2, 0, 0]])
    tree = PrefixTree(input_ids, input_ids != 0)
    assert (tree.token_ids.tolist(), tree.positions.tolist()) == ([1, 2, 3, 4, 5, 6], [0, 1, 2, 3, 2, 3])


@pytest.mark.parametrize(("capacity", "expected"), [(9, (8, False)), (3.5, (2, False)), (0.9, (1, True))])
def test_checkpointing_is_used_only_if_one_example_does_not_fit(base, monkeypatch, capacity, expected):
    model = load_trainable_model(base, TrainingConfig(), None)
    example_bytes = 1000 * memory._measure_bytes_per_token(model)
    monkeypatch.setattr(memory, "_get_available_bytes", lambda _: capacity * example_bytes)
    assert memory.plan_memory(model, 8, 1000) == expected
