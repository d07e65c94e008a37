"""Continuous batching, with prefix caching and speculative decoding by prompt lookup.

Each step packs the uncached tokens of all running requests into one forward pass. Draft tokens are copied
from earlier text, and the same pass verifies them.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import DynamicCache, TopPLogitsWarper
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from enders_training.attention import can_pack, create_packed_inputs
from enders_training.serving.prefix_cache import LayerCaches, PrefixCache
from enders_training.settings import MAX_BATCHED_REQUESTS

# Draft length by matched suffix length; a longer match is more likely to continue. On a CPU, verifying
# 16 draft tokens costs about as much as generating one.
_DRAFT_LENGTHS = {40: 128, 16: 24, 8: 16, 4: 12, 2: 8}
_REPLY_HISTORY_TOKENS = 8192

Sampler = Callable[[Any], int]


def create_sampler(temperature: float, top_p: float, seed: int) -> Sampler:
    if not temperature:
        return lambda logits: int(logits.argmax())
    generator, nucleus = torch.Generator().manual_seed(seed), TopPLogitsWarper(top_p)

    def sample_token(logits: Any) -> int:
        scaled = (logits - logits.max()).double()[None] / temperature
        cumulative = (nucleus(None, scaled) if top_p < 1 else scaled)[0].softmax(-1).cumsum(-1)
        threshold = float(torch.rand((), dtype=torch.double, generator=generator)) * cumulative[-1]
        return int(torch.searchsorted(cumulative, threshold, right=True))

    return sample_token


@dataclass(eq=False)
class Generation:
    prompt: list[int]
    max_tokens: int
    sampler: Sampler
    model_id: str = ""
    reply: list[int] = field(default_factory=list)
    # The number of prompt tokens that the prefix cache supplied.
    reused_count: int = 0
    # The number of leading tokens for which `layers` is valid.
    cached_count: int = 0
    layers: LayerCaches = field(default_factory=dict)


class _CachedSequences:
    """The packed layout of one step. Each sequence attends to its own cache, which it extends."""

    def __init__(self, generations: list[Generation], lengths: list[int], device: Any) -> None:
        self._generations, self._lengths = generations, lengths
        self._masks = [
            torch.ones(1, 1, length, cached + length, dtype=torch.bool, device=device).tril(cached)
            if (cached := generation.cached_count) and length > 1
            else None
            for generation, length in zip(generations, lengths, strict=True)
        ]

    def compute_attention(self, module: Any, query: Any, key: Any, value: Any, **options: Any) -> Any:
        outputs, parts = [], (states.split(self._lengths, dim=2) for states in (query, key, value))
        for generation, mask, queries, keys, values in zip(
            self._generations, self._masks, *parts, strict=True
        ):
            old_keys, old_values = generation.layers.get(module.layer_idx, (keys, values))
            keys = torch.cat([old_keys[:, :, : generation.cached_count], keys], dim=2)
            values = torch.cat([old_values[:, :, : generation.cached_count], values], dim=2)
            generation.layers[module.layer_idx] = keys, values
            layer_mask = None if mask is None else mask.to(keys.device)
            outputs.append(sdpa_attention_forward(module, queries, keys, values, layer_mask, **options)[0])
        return torch.cat(outputs, dim=1)


class BatchDecoder:
    """A batch has one `model_id`, and `select_model` is called with it whenever a batch starts.

    A model that cannot be packed generates one reply at a time, without drafts or prefix caching.
    """

    def __init__(self, model: Any, eos_token_id: int, select_model: Callable[[str], object] = str) -> None:
        self._model, self._eos_token_id, self._select_model = model, eos_token_id, select_model
        self._can_pack = can_pack(model)
        self.max_batch_size = MAX_BATCHED_REQUESTS if self._can_pack else 1
        self._prefix_cache = PrefixCache(self.max_batch_size + 4)
        self._recent_replies = deque[int](maxlen=_REPLY_HISTORY_TOKENS)
        self._waiting = deque[Generation]()
        self.running: list[Generation] = []

    def submit_generation(self, generation: Generation) -> None:
        self._waiting.append(generation)

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def run_step(self) -> list[Generation]:
        """Runs one forward pass, and returns the generations that it finished."""
        self._admit_generation()
        if self.running:
            (self._run_packed_pass if self._can_pack else self._run_single_pass)()
        finished = list(filter(self._is_finished, self.running))
        for generation in finished:
            self.running.remove(generation)
            self._recent_replies.extend(generation.prompt[-2:] + generation.reply)
            generation.layers = {}
        return finished

    def _admit_generation(self) -> None:
        """Admits at most one, which bounds a pass's memory and lets the next one reuse its prompt."""
        if not self._waiting or len(self.running) == self.max_batch_size:
            return
        if self.running and self.running[0].model_id != self._waiting[0].model_id:
            return
        self.running.append(generation := self._waiting.popleft())
        if len(self.running) == 1:
            self._select_model(generation.model_id)
            self._unpacked_cache = DynamicCache(config=self._model.config.get_text_config())
        generation.reused_count, generation.layers = self._prefix_cache.find_prefix(
            generation.model_id, generation.prompt
        )
        generation.cached_count = generation.reused_count

    def _run_packed_pass(self) -> None:
        token_ids, positions, logit_indexes = list[int](), list[int](), list[int]()
        drafts, lengths, history = [], [], _encode_as_text(self._recent_replies)
        for generation in self.running:
            tokens = generation.prompt + generation.reply
            draft = _create_draft(history + _encode_as_text(tokens))
            drafts.append(draft := draft[: generation.max_tokens - len(generation.reply) - 1])
            token_ids += tokens[generation.cached_count :] + draft
            positions += range(generation.cached_count, len(tokens) + len(draft))
            logit_indexes += range(len(token_ids) - len(draft) - 1, len(token_ids))
            lengths.append(len(tokens) + len(draft) - generation.cached_count)
        device = self._model.device
        inputs = create_packed_inputs(
            _CachedSequences(self.running, lengths, device), token_ids, positions, device
        )
        [logits] = self._model(**inputs, logits_to_keep=torch.tensor(logit_indexes, device=device)).logits
        row_groups = logits.split([len(draft) + 1 for draft in drafts])
        for generation, draft, rows in zip(self.running, drafts, row_groups, strict=True):
            is_first_pass = not generation.reply
            # Every token is sampled from the model. A draft token only saves a pass when it matches.
            for index in range(len(rows)):
                generation.reply.append(generation.sampler(rows[index]))
                if self._is_finished(generation) or draft[index : index + 1] != generation.reply[-1:]:
                    break
            tokens = generation.prompt + generation.reply[:-1]
            generation.cached_count = len(tokens)
            if is_first_pass or self._is_finished(generation):
                self._prefix_cache.store_prefix(
                    generation.model_id, tokens, len(generation.prompt), generation.layers
                )

    def _run_single_pass(self) -> None:
        [generation] = self.running
        input_ids = torch.tensor([generation.reply[-1:] or generation.prompt], device=self._model.device)
        output = self._model(
            input_ids=input_ids, cache=self._unpacked_cache, use_cache=True, logits_to_keep=1
        )
        generation.reply.append(generation.sampler(output.logits[0, -1]))

    def _is_finished(self, generation: Generation) -> bool:
        return len(generation.reply) == generation.max_tokens or generation.reply[-1] == self._eos_token_id


def _encode_as_text(tokens: deque[int] | list[int]) -> str:
    return "".join(map(chr, tokens))


def _create_draft(text: str) -> list[int]:
    """Returns the tokens that followed the previous occurrence of the suffix of `text`."""
    for length, draft_length in _DRAFT_LENGTHS.items():
        if (index := text.rfind(text[-length:], 0, -1)) >= 0:
            return list(map(ord, text[index + length :][:draft_length]))
    return []
