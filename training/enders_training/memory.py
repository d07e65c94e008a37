"""Chooses the micro-batch size, and enables activation checkpointing only if one example does not fit."""

from typing import Any, NamedTuple

import psutil
import torch

_PROBE_TOKEN_COUNT = 64
# The rest is left for temporary tensors, gradients and the optimizer, and on a CPU for other processes.
_GPU_MEMORY_FRACTION, _CPU_MEMORY_FRACTION = 0.7, 0.5
# Checkpointing keeps each layer's input, which is about this fraction of the layer's activations.
_LAYER_INPUT_FRACTION = 0.06


class MemoryPlan(NamedTuple):
    micro_batch_size: int
    uses_checkpointing: bool


def plan_memory(model: Any, batch_size: int, tokens_per_example: int) -> MemoryPlan:
    """The micro-batch size divides `batch_size`, so every step has `batch_size` examples."""
    capacity = _get_available_bytes(model) / (_measure_bytes_per_token(model) * tokens_per_example)
    if uses_checkpointing := capacity < 1:
        capacity /= _LAYER_INPUT_FRACTION + 1 / model.config.get_text_config().num_hidden_layers
    divisors = (size for size in range(1, min(batch_size, int(capacity)) + 1) if batch_size % size == 0)
    return MemoryPlan(max(divisors, default=1), uses_checkpointing)


def _get_available_bytes(model: Any) -> float:
    if model.device.type != "cuda":
        return float(_CPU_MEMORY_FRACTION * (psutil.virtual_memory().total - model.get_memory_footprint()))
    torch.cuda.empty_cache()
    devices = {parameter.device for parameter in model.parameters() if parameter.is_cuda}
    return float(_GPU_MEMORY_FRACTION * len(devices) * min(torch.cuda.mem_get_info(d)[0] for d in devices))


def _measure_bytes_per_token(model: Any) -> float:
    """Sums the tensors that a short forward pass saves for the backward pass, apart from the weights."""
    sizes: dict[int, int] = {}

    def record_tensor(tensor: Any) -> Any:
        sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    input_ids = torch.zeros(1, _PROBE_TOKEN_COUNT, dtype=torch.long, device=model.device)
    with torch.autograd.graph.saved_tensors_hooks(record_tensor, lambda tensor: tensor):
        model(input_ids=input_ids, use_cache=False, logits_to_keep=1)
    weights = {parameter.untyped_storage().data_ptr() for parameter in model.parameters()}
    return sum(size for address, size in sizes.items() if address not in weights) / _PROBE_TOKEN_COUNT
