"""Tokenizes examples with the loss restricted to assistant turns, and validates the chat template."""

from collections.abc import Iterator
from typing import Any

from enders_common.errors import UserError
from enders_training.data.example import Json, get_assistant_indexes
from enders_training.models import render_chat

IGNORE_INDEX = -100


def tokenize_example(tokenizer: Any, row: Json, max_length: int) -> dict[str, list[int]]:
    text = render_chat(tokenizer, row["prompt"] + row["completion"], row["tools"], tokenize=False)
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    token_ids = encoded["input_ids"]
    if len(token_ids) > max_length:
        raise UserError(
            f"example {row['id']} has {len(token_ids):,} tokens and would be truncated at {max_length:,}; "
            "raise --max-length if the model allows it, or reject the example with `enders train review`"
        )
    is_learned = bytearray(len(text))
    for start, end in _find_completion_spans(tokenizer, row, text):
        is_learned[start:end] = b"\1" * (end - start)
    labels = [
        token if is_learned[end - 1] else IGNORE_INDEX
        for token, (_, end) in zip(token_ids, encoded["offset_mapping"], strict=True)
    ]
    return {"input_ids": token_ids, "labels": labels}


def tokenize_pair(tokenizer: Any, row: Json, max_length: int) -> dict[str, list[int]]:
    """Returns the token columns of TRL's DPO trainer."""
    sides = {
        name: tokenize_example(tokenizer, row | {"completion": row[name]}, max_length)
        for name in ("chosen", "rejected")
    }
    spans = {
        name: [index for index, label in enumerate(tokens["labels"]) if label != IGNORE_INDEX]
        for name, tokens in sides.items()
    }
    start = min(span[0] for span in spans.values())
    return {"prompt_ids": sides["chosen"]["input_ids"][:start]} | {
        f"{name}_ids": sides[name]["input_ids"][start : span[-1] + 1] for name, span in spans.items()
    }


def count_loss_tokens(tokens: dict[str, list[int]]) -> int:
    return len(tokens["labels"]) - tokens["labels"].count(IGNORE_INDEX)


def _find_completion_spans(tokenizer: Any, row: Json, text: str) -> Iterator[tuple[int, int]]:
    """Yields the range of `text` that a served model would generate, for each turn of the completion."""
    messages, tools = row["prompt"] + row["completion"], row["tools"]
    for number, turn in enumerate(get_assistant_indexes(messages)):
        prompt = render_chat(tokenizer, messages[:turn], tools, tokenize=False, add_generation_prompt=True)
        for name in (tool["function"]["name"] for tool in tools if not number):
            if name not in prompt:
                raise UserError(
                    f"the chat template drops the tool {name} of example {row['id']}; give --chat-template"
                )
        with_reply = render_chat(tokenizer, messages[: turn + 1], tools, tokenize=False).rstrip()
        if not (text.startswith(with_reply) and with_reply[:-1].startswith(prompt)):
            raise UserError(
                f"the chat template renders example {row['id']} differently in training and serving; "
                "give --chat-template"
            )
        if turn >= len(row["prompt"]):
            yield len(prompt), len(with_reply)
