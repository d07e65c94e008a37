"""Sends a run's attempts to one model, applying its credentials, cost cap and rate limits."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import httpx
import orjson

from enders_api.v1.decision_pb2 import REPLY_KIND_CUT_OFF
from enders_api.v1.model_pb2 import Model
from enders_brain.billing.cost_estimator import CallSize, Reservation
from enders_brain.billing.ledger import BudgetLedger, UsageAccumulator
from enders_brain.billing.usage import Bill, TokenCounts, read_bill, read_tokens
from enders_brain.credentials.model_credentials import Credentials
from enders_brain.protocols.conversation import ADAPTERS, Conversation, Turn
from enders_brain.protocols.error_classification import classify_error
from enders_brain.protocols.lenient_json import as_object, as_text, parse_json
from enders_brain.providers import http
from enders_brain.providers.endpoint import Endpoint
from enders_brain.providers.errors import ProviderError
from enders_brain.providers.health import HealthTracker
from enders_brain.rate_limiting.rate_limiter import Permit, RateLimits
from enders_brain.rate_limiting.retry_headers import read_retry_delay
from enders_common.clock import get_running_time, running_timeout
from enders_common.rpc.brain_client import FaultError

_REJECTION_KINDS = ("rate_limit", "overloaded")
# An HTTP error status is free unless the model may have run before it was sent.
_BILLABLE_ERRORS = ("timeout", "lost_call", "content_filter")


@dataclass(slots=True)
class Attempt:
    conversation: Conversation
    request: bytes
    usage: UsageAccumulator
    timeout_count: int
    # An upper bound derived from the conversation's previous call, or 0.
    max_input_tokens: int = 0
    billed_usd: float = 0
    # Bounds the tokens that may have been billed but were not reported.
    unbilled: CallSize | None = None


class AttemptResult(NamedTuple):
    turn: Turn
    tokens: TokenCounts
    raw: bytes
    served_model: str
    seconds: float


class ProviderClient:
    def __init__(
        self,
        model: Model,
        endpoint: Endpoint,
        credentials: Credentials,
        health: HealthTracker,
        ledger: BudgetLedger,
        is_scored: bool,
    ) -> None:
        self.model = model
        self.endpoint = endpoint
        self.credentials = credentials
        self.health = health
        self._ledger = ledger
        self._estimator = ledger.get_estimator(model)
        self._is_scored = is_scored
        self._limits = RateLimits(model.requests_per_minute, model.max_in_flight)
        self._adapter = ADAPTERS[model.protocol]
        self._headers = httpx.Headers(
            http.HEADERS | self._adapter.build_headers(credentials.key) | credentials.headers
        )
        self._stop_error: FaultError | None = None
        self._is_stopped = asyncio.Event()

    def fail_model(self, error: FaultError) -> None:
        """Fails the calls of all the run's seats with `error`, and marks the model as unhealthy."""
        self.stop_calls(error)
        self.health.record_fault(error.fault)

    def stop_calls(self, error: FaultError) -> None:
        """Fails queued and later attempts with `error`. Attempts in flight are not affected."""
        self._stop_error = error
        self._is_stopped.set()
        self.endpoint.request_queue.reject_requests(self, error)

    async def wait_before_retry(self, seconds: float) -> None:
        """Returns early after `stop_calls`."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_stopped.wait(), seconds)

    async def send_attempt(self, attempt: Attempt, is_withdrawable: bool) -> AttemptResult:
        """Raises ProviderError if the attempt fails, or FaultError if the budget or the model has stopped."""
        reservation = Reservation(self._estimator, attempt.request, attempt.max_input_tokens)
        exchange = self._execute_attempt(attempt, await self._acquire_permit(reservation), reservation)
        # A withdrawn call is still billed, and only its response reports the cost.
        must_finish = is_withdrawable and self._estimator.is_priced
        return await (self.endpoint.run_shielded(exchange) if must_finish else exchange)

    async def _acquire_permit(self, reservation: Reservation) -> Permit:
        """Reserves the call's maximum cost, and then waits for the rate limiter."""
        request_queue = self.endpoint.request_queue
        while True:
            await self._ledger.reserve_cost(reservation)
            try:
                if self._stop_error:
                    raise self._stop_error.with_traceback(None)
                with self.health.metrics.queued.track_inprogress():
                    permit = await request_queue.acquire_permit(self._limits, self)
            except BaseException:
                self._ledger.release_reservation(reservation)
                raise
            if not self._ledger.is_overcommitted:
                return permit
            request_queue.rate_limiter.record_abandonment()
            request_queue.process_queue()
            self._ledger.release_reservation(reservation)

    async def _execute_attempt(
        self, attempt: Attempt, permit: Permit, reservation: Reservation
    ) -> AttemptResult:
        endpoint, rate_limiter = self.endpoint, self.endpoint.request_queue.rate_limiter
        attempt.unbilled, retry_delay, sent_at = reservation.size, None, get_running_time()
        try:
            response = await self._post_request(attempt, reservation.reduced_max_tokens)
            seconds = get_running_time() - sent_at
            # Responses that arrived together are then parsed consecutively, which reduces CPU cache misses.
            await asyncio.sleep(0)
            retry_delay = read_retry_delay(response.headers)
            result = self._read_response(attempt, reservation, response, seconds)
        except ProviderError as error:
            error.retry_delay = retry_delay
            self.health.record_failure(error.kind)
            if error.kind == "unreachable":
                attempt.unbilled = None
            if error.kind in _REJECTION_KINDS:
                endpoint.rejection_count += 1
                rate_limiter.record_rejection(permit, time.monotonic(), retry_delay)
            else:
                rate_limiter.record_abandonment()
            raise
        except BaseException:
            rate_limiter.record_abandonment()
            raise
        else:
            rate_limiter.record_acceptance(permit, time.monotonic(), retry_delay)
            endpoint.record_reply(result.seconds)
            self.health.record_reply(result.seconds)
            self._estimator.profile.reply_count += self._is_scored
            return result
        finally:
            endpoint.request_queue.process_queue()
            self._ledger.release_reservation(reservation, attempt.billed_usd, attempt.unbilled)

    async def _post_request(self, attempt: Attempt, reduced_max_tokens: int) -> http.HttpResponse:
        endpoint, timeout_seconds, request = self.endpoint, self.model.timeout_seconds, attempt.request
        if reduced_max_tokens:
            request = orjson.dumps(orjson.loads(request) | {self.model.max_tokens_field: reduced_max_tokens})
        try:
            timeout = running_timeout(timeout_seconds) if timeout_seconds else asyncio.Timeout(None)
            async with timeout as deadline:
                if not timeout_seconds:
                    endpoint.start_hang_detection(deadline, attempt.timeout_count, self._is_scored)
                try:
                    return await endpoint.post_request(self._headers, request, deadline)
                finally:
                    endpoint.stop_hang_detection(deadline)
        except TimeoutError:
            raise ProviderError("timeout") from None

    def _read_response(
        self, attempt: Attempt, reservation: Reservation, response: http.HttpResponse, seconds: float
    ) -> AttemptResult:
        raw = self.credentials.redact_body(response.body)
        body = parse_json(raw)
        fields = as_object(body)
        tokens = read_tokens(self.model.protocol, fields)
        bill = read_bill(self.model, fields, response.headers, tokens)
        self._record_bill(attempt, reservation, bill)
        if not 200 <= response.status < 300:
            error = classify_error(response.status, body, raw[:2000].decode(errors="replace"))
            if error.kind not in _BILLABLE_ERRORS:
                attempt.unbilled = None
            raise error
        if not isinstance(body, dict):
            raise ProviderError("malformed_reply", raw[:2000].decode(errors="replace"))
        # A reply truncated by the cost cap is not the model's invalid output, so it is discarded.
        reduced_max_tokens = reservation.reduced_max_tokens
        if reduced_max_tokens and tokens.output - tokens.uncounted >= reduced_max_tokens:
            raise self._ledger.reject_reservation(reservation)
        try:
            turn = attempt.conversation.read_turn(body, tokens)
        except ProviderError as error:
            if reduced_max_tokens and error.kind == "context_overflow":
                raise self._ledger.reject_reservation(reservation) from None
            raise
        if reduced_max_tokens and turn.outcome.kind == REPLY_KIND_CUT_OFF:
            raise self._ledger.reject_reservation(reservation)
        if turn.outcome.calls and not (tokens.output or attempt.unbilled or bill.reported_usd):
            # A tool call takes tokens, so an output count of 0 is a placeholder.
            attempt.unbilled = reservation.size._replace(input_tokens=0)
        turn.outcome.repairs += response.repairs
        return AttemptResult(turn, tokens, raw, as_text(body.get("model")), seconds)

    def _record_bill(self, attempt: Attempt, reservation: Reservation, bill: Bill) -> None:
        tokens, size = bill.tokens, reservation.size
        cost_usd = self._estimator.record_bill(reservation, bill)
        attempt.usage.add_usage(tokens, cost_usd)
        self.health.metrics.record_bill(tokens, cost_usd)
        attempt.billed_usd = cost_usd or 0
        has_output = bill.has_output_count
        if bill.reported_usd or (tokens.input and has_output):
            attempt.unbilled = None
        else:
            attempt.unbilled = CallSize(
                1, 0 if tokens.input else size.input_tokens, 0 if has_output else size.output_tokens
            )
