"""Price rules that the brain service and the gateway share."""

from enders_api.v1.model_pb2 import Model, Prices

TOKENS_PER_PRICE_UNIT = 1_000_000
# The lowest value to which a cost cap may reduce a request's `max_tokens`.
MIN_REDUCED_MAX_TOKENS = 1024
# Anthropic charges 1.25 times the input price for a 5-minute cache entry, and 2 times for a 1-hour entry.
_CACHE_WRITE_FACTOR = 1.25
LONG_CACHE_WRITE_FACTOR = 2 / _CACHE_WRITE_FACTOR


def get_cache_write_price(prices: Prices) -> float:
    return prices.cache_write if prices.HasField("cache_write") else prices.input * _CACHE_WRITE_FACTOR


def get_max_input_price(prices: Prices, extra_body: str) -> float:
    write_price = get_cache_write_price(prices) * (LONG_CACHE_WRITE_FACTOR if '"1h"' in extra_body else 1)
    return max(prices.input, prices.cached_input, write_price)


def compute_call_cost(model: Model, input_tokens: int, max_tokens: int) -> float:
    """Returns the maximum cost of a call of this size at the model's prices."""
    input_cost = input_tokens * get_max_input_price(model.prices, model.extra_body)
    return (input_cost + max_tokens * model.prices.output) / TOKENS_PER_PRICE_UNIT
