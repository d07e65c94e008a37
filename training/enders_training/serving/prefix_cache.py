"""Key-value caches of recent prompts. Requests share long prefixes of instructions and tools."""

from os.path import commonprefix
from typing import Any, NamedTuple

# The keys and values of each layer, by index. The tensors are never modified, so caches can share them.
LayerCaches = dict[int, tuple[Any, Any]]


class _CacheEntry(NamedTuple):
    model_id: str
    tokens: list[int]
    prompt_length: int
    layers: LayerCaches


class PrefixCache:
    """Entries are keyed by model, because a key-value cache depends on the weights."""

    def __init__(self, max_entry_count: int) -> None:
        self._entries: list[_CacheEntry] = []
        self._max_entry_count = max_entry_count

    def find_prefix(self, model_id: str, prompt: list[int]) -> tuple[int, LayerCaches]:
        """Returns the length of the longest known prefix of `prompt[:-1]`, and caches that begin with it."""
        matches = (
            (len(commonprefix([entry.tokens, prompt[:-1]])), entry.layers)  # noqa: RUF071 - tokens, not paths
            for entry in self._entries
            if entry.model_id == model_id
        )
        length, layers = max(matches, key=lambda match: match[0], default=(0, {}))
        return length, dict(layers) if length else {}

    def store_prefix(self, model_id: str, tokens: list[int], prompt_length: int, layers: LayerCaches) -> None:
        """Replaces the entries of the same conversation's earlier turns."""
        self._entries = [
            entry
            for entry in self._entries
            if (entry.model_id, entry.tokens[: entry.prompt_length])
            != (model_id, tokens[: entry.prompt_length])
        ][1 - self._max_entry_count :]
        self._entries.append(_CacheEntry(model_id, tokens, prompt_length, dict(layers)))
