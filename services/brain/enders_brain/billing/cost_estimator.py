"""Computes a model's costs from reported usage, and bounds the cost of calls without reported usage."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple, Self

from enders_api.v1.model_pb2 import CostProfile, Model, Prices
from enders_brain.billing.usage import Bill, TokenCounts
from enders_common.prices import (
    LONG_CACHE_WRITE_FACTOR,
    MIN_REDUCED_MAX_TOKENS,
    TOKENS_PER_PRICE_UNIT,
    get_cache_write_price,
    get_max_input_price,
)

# An upper bound on the tokens that a provider's template and tool instructions add to a request.
_HIDDEN_TOKENS = 600
_TOKEN_DENSITY_MARGIN = 1.5
# Without a price, these proportions are scaled to the costs that the provider reports.
_RELATIVE_PRICES = Prices(input=1, output=8, cached_input=0.1)
_ROUNDING_TOLERANCE = 1.01
# Where `max_tokens` is no bound, a call may use this multiple of the largest call so far.
_OUTLIER_FACTOR = 2
# Concurrent calls of such a model must fit the remaining budget this many times over.
_UNBOUNDED_EXPOSURE_FACTOR = 4
# Reasoning length varies between cases, so each such call counts as at least this many output tokens.
_UNBOUNDED_OUTPUT_TOKENS = 32_000
# The assumed output of a model's first call in an episode, and the assumed cost of its first call of all.
_FIRST_OUTPUT_TOKENS = 128_000
_FIRST_COST_USD = 2.0
_THINKING_BUDGET = re.compile(rb'"budget_tokens":(\d+)')


class CallSize(NamedTuple):
    """Token limits, summed over `call_count` calls."""

    call_count: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, other: Self, sign: int = 1) -> CallSize:
        return CallSize(self[0] + sign * other[0], self[1] + sign * other[1], self[2] + sign * other[2])


@dataclass(slots=True)
class Reservation:
    estimator: CostEstimator
    request: bytes
    # An upper bound derived from the previous call of the conversation, or 0.
    max_input_tokens: int
    # The remaining fields are set when the reservation is granted.
    size: CallSize = CallSize()  # noqa: RUF009
    exposure_usd: float = 0
    # Nonzero if the budget funds only this `max_tokens`, which is lower than the model's.
    reduced_max_tokens: int = 0


def compute_cost(prices: Prices, tokens: TokenCounts) -> float:
    cached_price = prices.cached_input if prices.HasField("cached_input") else prices.input
    uncached = max(tokens.input - tokens.cached - tokens.written, 0)
    written = tokens.written + tokens.written_long * (LONG_CACHE_WRITE_FACTOR - 1)
    input_cost = (
        uncached * prices.input + tokens.cached * cached_price + written * get_cache_write_price(prices)
    )
    return (input_cost + tokens.output * prices.output) / TOKENS_PER_PRICE_UNIT


class CostEstimator:
    """Estimates costs for one model in one run. Bounds are computed on demand, so each bill revises them."""

    def __init__(self, model: Model, profile: CostProfile) -> None:
        self.profile = profile
        self.in_flight = CallSize()
        # Calls that ended without a bill.
        self.unconfirmed = CallSize()
        self._model = model
        self._has_price = model.HasField("prices")
        self._has_nonzero_price = bool(model.prices.input or model.prices.output)
        self._prices = model.prices if self._has_nonzero_price else _RELATIVE_PRICES
        self._input_price = get_max_input_price(self._prices, model.extra_body) / TOKENS_PER_PRICE_UNIT
        self._output_price = self._prices.output / TOKENS_PER_PRICE_UNIT
        self._price_factor = self._compute_price_factor()

    @property
    def is_priced(self) -> bool:
        return self._has_price or self._price_factor > 0

    def get_size(self, reservation: Reservation) -> CallSize:
        input_tokens, profile = reservation.max_input_tokens, self.profile
        if not input_tokens:
            # A token is never shorter than a byte.
            density = profile.input_tokens / profile.request_bytes if profile.request_bytes else 1
            density = min(density * _TOKEN_DENSITY_MARGIN, 1)
            input_tokens = math.ceil(len(reservation.request) * density) + _HIDDEN_TOKENS
        return CallSize(1, input_tokens, self._model.max_tokens)

    def compute_max_cost(self, size: CallSize) -> float:
        if not (size.call_count and self._price_factor):
            return 0
        outliers = size.call_count * _OUTLIER_FACTOR if self.profile.is_unbounded else 0
        output_tokens = size.output_tokens + outliers * self.profile.max_output_tokens
        priced = size.input_tokens * self._input_price + output_tokens * self._output_price
        return max(priced * self._price_factor, outliers * self.profile.max_cost_usd)

    def compute_exposure(self, size: CallSize) -> float:
        """Returns the estimated cost of `size` that is used to limit concurrency under the cap.

        The estimate decreases as replies arrive.
        """
        profile = self.profile
        floor = 0 if profile.reply_count or profile.request_bytes else _FIRST_COST_USD * size.call_count
        output_tokens, factor = _FIRST_OUTPUT_TOKENS // (1 + profile.reply_count), 1
        if profile.is_unbounded:
            output_tokens, factor = max(output_tokens, _UNBOUNDED_OUTPUT_TOKENS), _UNBOUNDED_EXPOSURE_FACTOR
        initial_estimate = self.compute_max_cost(size._replace(output_tokens=size.call_count * output_tokens))
        return max(factor * self.compute_max_cost(size), initial_estimate, floor)

    def reduce_max_tokens(self, reservation: Reservation, available_usd: float) -> bool:
        """Shrinks `reservation` to what `available_usd` funds. Returns False if that is too little."""
        model, size = self._model, reservation.size
        # OpenRouter derives the reasoning budget from `max_tokens`, so a lower one would change the reply.
        if model.provider == "openrouter" and b'"effort":' in reservation.request:
            return False
        thinking_budget = _THINKING_BUDGET.search(reservation.request)
        min_tokens = max(
            MIN_REDUCED_MAX_TOKENS + (int(thinking_budget[1]) if thinking_budget else 0),
            0 if self.profile.is_unbounded else _OUTLIER_FACTOR * self.profile.max_output_tokens,
        )
        candidates = range(min_tokens, model.max_tokens)

        def resize_call(max_tokens: int) -> CallSize:
            return size._replace(output_tokens=max_tokens)

        count = bisect_right(
            candidates, available_usd, key=lambda limit: self.compute_max_cost(resize_call(limit))
        )
        if count:
            reservation.reduced_max_tokens = candidates[count - 1]
            reservation.size = resize_call(reservation.reduced_max_tokens)
        return count > 0

    def record_bill(self, reservation: Reservation, bill: Bill) -> float | None:
        """Returns the higher of the priced and the reported cost, or None if neither is known."""
        tokens, profile, size = bill.tokens, self.profile, reservation.size
        priced = compute_cost(self._prices, tokens)
        stated = priced if self._has_nonzero_price else 0
        cost = bill.reported_usd
        if self._has_price and (tokens.input or tokens.output):
            cost = max(cost or 0, stated)
        if tokens.input:
            profile.request_bytes += len(reservation.request)
            profile.input_tokens += tokens.input
        if tokens.output > profile.max_output_tokens:
            profile.max_output_tokens = tokens.output
        if tokens.uncounted or tokens.output > size.output_tokens:
            profile.is_unbounded = True
        if cost:
            if cost > min(stated, self.compute_max_cost(size)) * _ROUNDING_TOLERANCE:
                profile.is_unbounded = True
            profile.max_cost_usd = max(profile.max_cost_usd, cost)
            profile.billed_usd += cost
            # A cost without token counts is attributed to the largest call that was possible.
            profile.priced_usd += priced or min(cost, size.output_tokens * self._output_price)
            self._price_factor = self._compute_price_factor()
        return cost

    def _compute_price_factor(self) -> float:
        if self.profile.priced_usd:
            return self.profile.billed_usd / self.profile.priced_usd
        return 1 if self._has_nonzero_price else 0
