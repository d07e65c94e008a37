"""Makes a training step compute each shared prefix once, and logits only where there is a label."""

from dataclasses import fields, replace
from typing import Any

import torch
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from enders_training.attention import can_pack, create_packed_inputs
from enders_training.tokens import IGNORE_INDEX


class PrefixTree:
    """A padded batch as a tree with one node for each distinct prefix.

    In a causal model, equal prefixes have equal activations. Each node is computed once, and autograd sums
    the gradients of all sequences that pass through it.
    """

    def __init__(self, input_ids: Any, attention_mask: Any) -> None:
        device, is_token = input_ids.device, attention_mask.bool().cpu()
        sequences = [row[mask] for row, mask in zip(input_ids.cpu(), is_token, strict=True)]
        # Row `i` lists the nodes of sequence `i`. Causal attention never reads the padding on the right.
        paths = torch.zeros(len(sequences), max(map(len, sequences)), dtype=torch.long)
        new_positions, node_count = [], 0
        for index, sequence in enumerate(sequences):
            shared_count, parent = max(
                ((_count_common_tokens(sequence, sequences[other]), other) for other in range(index)),
                default=(0, 0),
            )
            new_positions.append(positions := torch.arange(shared_count, len(sequence)))
            paths[index, :shared_count] = paths[parent, :shared_count]
            paths[index, positions] = torch.arange(node_count, node_count + len(positions))
            node_count += len(positions)
        self.token_ids = torch.cat([ids[at] for ids, at in zip(sequences, new_positions, strict=True)])
        self.positions = torch.cat(new_positions)
        # The node of each element of `input_ids`.
        self.nodes = paths.gather(1, (is_token.cumsum(1) - 1).clamp(min=0)).to(device)
        self._paths = paths.to(device)
        flat_indexes = [row * paths.shape[1] + positions for row, positions in enumerate(new_positions)]
        self._first_occurrences = torch.cat(flat_indexes).to(device)

    def compute_attention(self, module: Any, query: Any, key: Any, value: Any, **options: Any) -> Any:
        paths = self._paths.to(query.device)
        batched = (
            states[0]
            .transpose(0, 1)
            .index_select(0, paths.flatten())
            .unflatten(0, paths.shape)
            .transpose(1, 2)
            for states in (query, key, value)
        )
        output, _ = sdpa_attention_forward(module, *batched, None, **options)
        return output.flatten(0, 1).index_select(0, self._first_occurrences.to(query.device))[None]


def _count_common_tokens(first: Any, second: Any) -> int:
    length = min(len(first), len(second))
    return int((first[:length] == second[:length]).cumprod(0).sum())


def share_prefixes(model: Any) -> None:
    """Wraps the forward method that a TRL trainer has added to `model`. Its results stay the same."""
    forward = model.forward

    def run_forward(*arguments: Any, **inputs: Any) -> Any:
        if not inputs.get("fused_lm_head"):
            return forward(*arguments, **inputs)
        labels = inputs.pop("labels")[:, 1:]
        has_label = labels != IGNORE_INDEX
        nodes = torch.arange(inputs["input_ids"].numel(), device=labels.device).view_as(inputs["input_ids"])
        if can_pack(model):
            tree = PrefixTree(inputs["input_ids"], inputs["attention_mask"])
            inputs |= create_packed_inputs(tree, tree.token_ids, tree.positions, labels.device)
            nodes = tree.nodes

        def select_hidden_states(module: Any, _: Any, output: Any) -> None:
            states = output.last_hidden_state.flatten(0, 1)
            output.last_hidden_state = states.index_select(0, nodes[:, :-1][has_label].to(states.device))[
                None
            ]

        with model.base_model.register_forward_hook(select_hidden_states):
            output = forward(**inputs, shift_labels=labels[has_label][None])
        padded = {
            field.name: values.new_zeros(labels.shape).masked_scatter(has_label.to(values.device), values)
            for field in fields(output)
            if (values := getattr(output, field.name)) is not None and values.ndim == 2
        }
        return replace(output, **padded)

    model.forward = run_forward
