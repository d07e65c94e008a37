"""Serves one `Decide` stream: keeps an agent for each open seat and batches their replies."""

import asyncio
import logging
import math
from collections.abc import AsyncGenerator, AsyncIterable, Callable

from enders_api.v1.brain_pb2 import DecideRequest, DecideResponse, SeatRequest, SeatSpec
from enders_api.v1.decision_pb2 import FAULT_SCOPE_MODEL, FAULT_SCOPE_RUN, Fault
from enders_api.v1.model_pb2 import BRAIN_KIND_MODEL
from enders_common.errors import EndersError
from enders_common.plugin.agent import Agent
from enders_common.rpc.batching import MessageBatcher
from enders_common.rpc.brain_client import CALLS_STOPPED, FaultError, create_interruption_fault

# While other requests are pending, a reply is delayed for batching by this fraction of its latency, clamped
# to these bounds in seconds.
_LINGER_FRACTION, _MIN_LINGER, _MAX_LINGER = 0.015, 0.005, 0.02
# Provider replies are forwarded in small batches, so that episodes do not synchronize and contend for the
# CPU.
_MAX_BATCH_SIZE = 16

log = logging.getLogger(__name__)


class DecisionStream:
    def __init__(
        self,
        create_agent: Callable[[SeatSpec], Agent],
        stop_provider_calls: Callable[[FaultError], None] = lambda _: None,
    ) -> None:
        self._create_agent = create_agent
        self._stop_provider_calls = stop_provider_calls
        self._stop_error: FaultError | None = None
        self._seat_specs: dict[int, SeatSpec] = {}
        self._agents: dict[int, Agent] = {}
        self._pending_tasks: dict[int, asyncio.Task[None]] = {}
        self._batcher = MessageBatcher(DecideResponse)

    async def serve_requests(self, requests: AsyncIterable[DecideRequest]) -> AsyncGenerator[DecideResponse]:
        reader_task = asyncio.create_task(self._read_requests(requests))
        try:
            async for batch in self._batcher:
                yield batch
            await reader_task
        finally:
            for task in (reader_task, *self._pending_tasks.values()):
                task.cancel()
            for seat in list(self._seat_specs):
                self._close_seat(seat)

    async def _read_requests(self, requests: AsyncIterable[DecideRequest]) -> None:
        try:
            async for request in requests:
                self._apply_request(request)
            if self._pending_tasks:
                await asyncio.wait(self._pending_tasks.values())
        finally:
            self._batcher.close()

    def _apply_request(self, request: DecideRequest) -> None:
        for seat_spec in request.openings:
            self._seat_specs[seat_spec.seat] = seat_spec
        for seat_request in request.asks:
            self._pending_tasks[seat_request.ticket] = asyncio.create_task(self._handle_request(seat_request))
        for ticket in request.withdrawn_tickets:
            if task := self._pending_tasks.pop(ticket, None):
                task.cancel()
        for seat in request.closed_seats:
            self._close_seat(seat)
        if request.stop_calls:
            self._stop_error = FaultError(create_interruption_fault(CALLS_STOPPED))
            self._stop_provider_calls(self._stop_error)

    def _close_seat(self, seat: int) -> None:
        self._seat_specs.pop(seat, None)
        if close := getattr(self._agents.pop(seat, None), "close", None):
            close()

    async def _handle_request(self, seat_request: SeatRequest) -> None:
        seat_spec = self._seat_specs.get(seat_request.seat)
        try:
            if seat_spec is None:
                raise LookupError(f"seat {seat_request.seat} is not open")
            if self._stop_error:
                raise self._stop_error.with_traceback(None)
            if seat_request.seat not in self._agents:
                self._agents[seat_request.seat] = self._create_agent(seat_spec)
            reply = await self._agents[seat_request.seat].request_reply(seat_request.observation)
            max_size = _MAX_BATCH_SIZE if seat_spec.model.kind == BRAIN_KIND_MODEL else math.inf
            linger = max(_MIN_LINGER, min(reply.latency_seconds * _LINGER_FRACTION, _MAX_LINGER))
            answers = self._batcher.reserve_batch(linger, max_size).answers
            answers.add(ticket=seat_request.ticket).reply.CopyFrom(reply)
        except Exception as error:
            answer = self._batcher.reserve_batch().answers.add(
                ticket=seat_request.ticket, fault=convert_to_fault(error)
            )
            answer.fault.model = seat_spec.model.name if seat_spec else ""
        finally:
            self._pending_tasks.pop(seat_request.ticket, None)
            if not self._pending_tasks or (seat_spec and seat_spec.is_timed):
                self._batcher.flush()


def convert_to_fault(error: Exception) -> Fault:
    if isinstance(error, FaultError):
        return error.fault
    if isinstance(error, EndersError):
        return Fault(kind="setting", scope=FAULT_SCOPE_MODEL, message=str(error), needs_change=True)
    log.error("a brain crashed", exc_info=error)
    message = f"the brain service crashed with {type(error).__name__}; please report this"
    return Fault(kind="service", scope=FAULT_SCOPE_RUN, message=message)
