"""Excludes held-out material from datasets. No option disables this."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from enders_training.data.example import Example, ExampleSource
from enders_training.environments import get_training_rules, list_training_rules


def get_source_exclusion_reason(source: ExampleSource) -> str | None:
    """The environment's current rules exclude a cluster even if its recorded split is `train`."""
    # An unlabelled authored example has no environment. Only its text can be checked.
    if not source.environment:
        return None
    rules = get_training_rules(source.environment)
    is_held_out = rules.is_held_out(source.cluster)
    if source.split != "train" or is_held_out:
        return f"held-out {rules.cluster.singular}"
    return "unknown split" if is_held_out is None and source.author == "authored" else None


def get_exclusion_reason(example: Example) -> str | None:
    """Also checks the text, which catches a held-out task that was copied under another label."""
    words = _split_words(
        " ".join(_iterate_strings([example.prompt, example.completion, example.rejected, example.tools]))
    )
    has_held_out_name = any(
        not names.isdisjoint(zip(*(words[start:] for start in range(word_count)), strict=False))
        for word_count, names in _index_names_by_word_count().items()
    )
    return get_source_exclusion_reason(example.source) or ("held-out persona" if has_held_out_name else None)


@cache
def _index_names_by_word_count() -> dict[int, set[tuple[str, ...]]]:
    index = defaultdict(set)
    for rules in list_training_rules().values():
        for words in map(_split_words, rules.list_held_out_names()):
            index[len(words)].add(tuple(words))
    return index


def _split_words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", text.casefold())


def _iterate_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iterate_strings(item)
