"""Reads token counts and reported cost from a provider's response."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from enders_api.v1.model_pb2 import PROTOCOL_MESSAGES, Model
from enders_brain.protocols.lenient_json import Json, as_count, as_object, as_objects, parse_finite_number

_XAI_TICKS_PER_USD = 1e10
# A larger amount is malformed, and would make every sum meaningless.
_MAX_CALL_COST_USD = 1e6
_COST_FIELDS = frozenset(("cost", "cost_details", "market_cost", "cost_in_usd_ticks", "estimated_cost"))
_COST_HEADER = "x-litellm-response-cost"


class TokenCounts(NamedTuple):
    # Includes `cached` and `written`. 0 when the provider reports no usage.
    input: int = 0
    cached: int = 0
    # Includes `written_long`.
    written: int = 0
    # Includes `reasoning`.
    output: int = 0
    reasoning: int = 0
    # Written to Anthropic's 1-hour cache.
    written_long: int = 0
    # The part of `output` that the provider omits from its own output count.
    uncounted: int = 0


class Bill(NamedTuple):
    tokens: TokenCounts
    # Distinguishes an output count of 0 from a missing or partial one.
    has_output_count: bool
    reported_usd: float | None


def read_tokens(protocol: int, body: Json) -> TokenCounts:
    """Returns the tokens of the reply itself, without the provider's additional sampling iterations."""
    usage = _find_usage(body)
    return _read_messages_tokens(usage) if protocol == PROTOCOL_MESSAGES else _read_openai_tokens(usage)


def read_bill(model: Model, body: Json, headers: Mapping[str, str], tokens: TokenCounts) -> Bill:
    """`tokens` is the result of `read_tokens` for `body`."""
    usage = _find_usage(body)
    if iterations := as_objects(usage.get("iterations")):
        # Anthropic's top-level counts omit compaction and advisor iterations.
        sums = map(sum, zip(*map(_read_messages_tokens, iterations), strict=True))
        tokens = TokenCounts(*map(max, tokens, sums, strict=True))
    output_count = _parse_amount(usage.get("completion_tokens", usage.get("output_tokens")))
    has_output_count = bool(tokens.output or (tokens.input and output_count == 0))
    # A Messages stream that fails before its stop reason has only the count from its first event.
    is_partial = model.protocol == PROTOCOL_MESSAGES and not body.get("stop_reason")
    return Bill(tokens, has_output_count and not is_partial, _read_cost(model, usage, headers))


def _find_usage(body: Json) -> Json:
    return as_object(body.get("usage") or as_object(body.get("x_groq")).get("usage"))


def _read_openai_tokens(usage: Json) -> TokenCounts:
    """Gateways mix the field names of chat completions and Responses, so both are read for either."""
    prompt = as_count(usage.get("prompt_tokens") or usage.get("input_tokens"))
    details = as_object(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    cached = as_count(
        details.get("cached_tokens")
        or usage.get("prompt_cache_hit_tokens")
        or usage.get("cached_tokens")
        or usage.get("cache_read_input_tokens")
    )
    written = as_count(
        details.get("cache_write_tokens")
        or details.get("cache_creation_tokens")
        or usage.get("cache_creation_input_tokens")
    )
    counted = as_count(usage.get("completion_tokens") or usage.get("output_tokens"))
    output_details = as_object(usage.get("completion_tokens_details") or usage.get("output_tokens_details"))
    reasoning = as_count(output_details.get("reasoning_tokens") or usage.get("reasoning_tokens"))
    # xAI and Gemini bill reasoning but count it only in the total.
    output = max(counted, as_count(usage.get("total_tokens")) - prompt) if prompt else counted
    # A part that exceeds its whole was counted separately from it.
    if reasoning > output:
        output = counted + reasoning
    if cached + written > prompt:
        prompt += cached + written
    uncounted = output - counted
    return TokenCounts(prompt, cached, written, output, reasoning or uncounted, 0, uncounted)


def _read_messages_tokens(usage: Json) -> TokenCounts:
    cached, tiers = as_count(usage.get("cache_read_input_tokens")), as_object(usage.get("cache_creation"))
    written_long = as_count(tiers.get("ephemeral_1h_input_tokens"))
    written = max(
        as_count(usage.get("cache_creation_input_tokens")),
        as_count(tiers.get("ephemeral_5m_input_tokens")) + written_long,
    )
    return TokenCounts(
        input=as_count(usage.get("input_tokens")) + cached + written,
        cached=cached,
        written=written,
        output=as_count(usage.get("output_tokens")),
        reasoning=as_count(as_object(usage.get("output_tokens_details")).get("thinking_tokens")),
        written_long=written_long,
    )


def _read_cost(model: Model, usage: Json, headers: Mapping[str, str]) -> float | None:
    if _COST_FIELDS.isdisjoint(usage) and _COST_HEADER not in headers:
        return None
    # OpenRouter, Vercel and LiteLLM send a number, and Perplexity an object.
    cost = usage.get("cost")
    cost = _parse_amount(cost.get("total_cost") if isinstance(cost, dict) else cost)
    upstream = _parse_amount(as_object(usage.get("cost_details")).get("upstream_inference_cost"))
    is_byok = usage.get("is_byok")
    # With the user's own key, `cost` is only the gateway's fee. Otherwise it includes `upstream`.
    if is_byok or (is_byok is None and upstream and upstream > (cost or 0)):
        upstream = upstream or _parse_amount(usage.get("market_cost"))
        return upstream + (cost or 0) if upstream else None
    cost_in_any_field = (
        cost
        or _parse_amount(usage.get("cost_in_usd_ticks"), _XAI_TICKS_PER_USD)
        or _parse_amount(usage.get("estimated_cost"))
        or _parse_amount(headers.get(_COST_HEADER))
    )
    # OpenRouter has free models. Other gateways report 0 for a model whose price they do not know.
    return cost_in_any_field or (cost if model.provider == "openrouter" else None)


def _parse_amount(value: Any, units_per_usd: float = 1) -> float | None:
    if value is None or isinstance(value, bool) or (number := parse_finite_number(value)) is None:
        return None
    return number / units_per_usd if 0 <= number / units_per_usd < _MAX_CALL_COST_USD else None
