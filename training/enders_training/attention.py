"""An attention implementation for sequences that are packed into one row without padding.

Every layer except attention treats tokens independently, so only attention needs to know the sequences.
A forward pass describes them with the keyword argument `packed_layout`.
"""

from typing import Any, Protocol

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface, AttentionMaskInterface, DynamicCache
from transformers.cache_utils import DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_IMPLEMENTATION = "enders_packed"
# cuDNN is omitted, because it builds a new plan for every sequence length.
_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class PackedLayout(Protocol):
    def compute_attention(self, module: Any, query: Any, key: Any, value: Any, **options: Any) -> Any:
        """Maps tensors of shape (1, heads, tokens, size) to one of shape (1, tokens, heads, size)."""


def _compute_attention(
    module: Any, query: Any, key: Any, value: Any, mask: Any, packed_layout: Any = None, **options: Any
) -> Any:
    with sdpa_kernel(_BACKENDS):
        if packed_layout is None:
            return sdpa_attention_forward(module, query, key, value, mask, **options)
        return packed_layout.compute_attention(module, query, key, value, **options), None


AttentionInterface.register(_IMPLEMENTATION, _compute_attention)
AttentionMaskInterface.register(_IMPLEMENTATION, sdpa_mask)


def enable_packing(model: Any) -> None:
    """Does nothing for a model with recurrent or sliding-window layers, or with its own attention code."""
    config = model.config
    if (
        config._attn_implementation == "sdpa"
        and config.get_text_config() is config
        and model.is_backend_compatible()
        and all(type(layer) is DynamicLayer for layer in DynamicCache(config=config).layers)
    ):
        model.set_attn_implementation(_IMPLEMENTATION)


def can_pack(model: Any) -> bool:
    return bool(model.config._attn_implementation == _IMPLEMENTATION)


def create_packed_inputs(layout: PackedLayout, token_ids: Any, positions: Any, device: Any) -> dict[str, Any]:
    return {
        "input_ids": torch.as_tensor(token_ids, device=device)[None],
        "position_ids": torch.as_tensor(positions, device=device)[None],
        # Transformers passes a four-dimensional mask through, and would otherwise build a quadratic one.
        "attention_mask": torch.ones(1, 1, 1, 1, dtype=torch.bool, device=device),
        "use_cache": False,
        "packed_layout": layout,
    }
