"""Sums token usage and cost."""

from typing import Any

from enders_api import schemas
from enders_api.v1.decision_pb2 import Usage

CHARACTERS_PER_TOKEN = 3.7


def add_usage(total: Usage, addend: Usage) -> None:
    total.input_tokens += addend.input_tokens
    total.cached_tokens += addend.cached_tokens
    total.output_tokens += addend.output_tokens
    total.reasoning_tokens += addend.reasoning_tokens
    if addend.HasField("cost_usd"):
        total.cost_usd += addend.cost_usd


def build_usage(usage: Usage) -> schemas.Usage:
    return schemas.Usage(**build_usage_row(usage))


def build_usage_row(usage: Usage) -> dict[str, Any]:
    return {
        "input_tokens": usage.input_tokens,
        "cached_tokens": usage.cached_tokens,
        "output_tokens": usage.output_tokens,
        "reasoning_tokens": usage.reasoning_tokens,
        "cost_usd": usage.cost_usd if usage.HasField("cost_usd") else None,
    }
