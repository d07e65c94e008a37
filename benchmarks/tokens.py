"""Input tokens per decision that a provider's prefix cache cannot serve.

The reference agent's requests are rendered as ChatML and counted with the SmolLM2 tokenizer, which uses one
token per digit. Servers put the tool definitions either before or after the instructions; both are measured.
"""

import bisect
import json
import tempfile
from collections.abc import Iterator
from functools import cache
from os.path import commonprefix
from statistics import mean
from typing import Any

import typer
from pydantic import BaseModel
from tokenizers import Tokenizer

from enders import Client
from tests.support.llama import REPOSITORY

OPTIONS_AND_TARGETS: dict[str, tuple[dict[str, Any], int]] = {
    "desk": ({"suite": "core"}, 400),
    "clearing": ({"seeds": 4}, 700),
}


class SeatConversations(BaseModel):
    chats: list[dict[str, Any]]


@cache
def load_tokenizer() -> Any:
    return Tokenizer.from_pretrained(REPOSITORY).compile()


@cache
def encode_message(role: str, text: str) -> str:
    """Encode a message with one character per token, so that prefixes can be compared as strings."""
    return "".join(map(chr, load_tokenizer().encode(f"<|im_start|>{role}\n{text}<|im_end|>\n").ids))


def render_prompts(chat: dict[str, Any], tools_first: bool) -> Iterator[str]:
    system, *messages = chat["messages"]
    system_messages = [
        encode_message("system", json.dumps(chat["tools"])),
        encode_message("system", system["content"]),
    ]
    prompt = "".join(system_messages if tools_first else reversed(system_messages))
    for message in messages:
        if message["role"] == "assistant":
            yield prompt
        calls = [
            f"<tool_call>{json.dumps(call['function'])}</tool_call>" for call in message.get("tool_calls", ())
        ]
        prompt += encode_message(message["role"], "\n".join([message["content"] or "", *calls]))


def count_uncached_tokens(prompts: list[str]) -> Iterator[int]:
    sorted_prompts: list[str] = []
    for prompt in prompts:
        # In sorted order, the longest shared prefix is with a neighbour.
        index = bisect.bisect(sorted_prompts, prompt)
        neighbours = sorted_prompts[max(index - 1, 0) : index + 1]
        prefix_lengths = [len(commonprefix([prompt, neighbour])) for neighbour in neighbours]  # noqa: RUF071
        yield len(prompt) - max(prefix_lengths, default=0)
        sorted_prompts.insert(index, prompt)


def main(seed: int = 500) -> None:
    is_target_met = True
    print(f"{'':10}{'tools':>7}{'decisions':>11}{'input':>8}{'longest':>9}{'uncached':>11}{'target':>8}")
    with tempfile.TemporaryDirectory() as home, Client(home=home) as client:
        for environment, (options, target) in OPTIONS_AND_TARGETS.items():
            run = client.run(environment, models=["scripted/reference"], seed=seed, **options)
            chats = [
                chat for seat in client.conversations(run.run_id, SeatConversations) for chat in seat.chats
            ]
            for tool_position in ("first", "second"):
                prompts = [
                    prompt for chat in chats for prompt in render_prompts(chat, tool_position == "first")
                ]
                sizes, mean_uncached = list(map(len, prompts)), mean(count_uncached_tokens(prompts))
                size_columns = f"{len(sizes):11,}{mean(sizes):8,.0f}{max(sizes):9,}"
                print(f"{environment:10}{tool_position:>7}{size_columns}{mean_uncached:11,.0f}{target:8}")
                is_target_met &= mean_uncached <= target
    raise typer.Exit(not is_target_met)


if __name__ == "__main__":
    typer.run(main)
