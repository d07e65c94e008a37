"""The client side of the stream on which an environment requests decisions from the brain service."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from enders_api.v1.brain_pb2 import DecideRequest, DecideResponse, SeatSpec
from enders_api.v1.decision_pb2 import FAULT_SCOPE_RUN, Fault, Observation, Reply
from enders_api.v1.model_pb2 import BRAIN_KIND_A2A, BRAIN_KIND_MODEL, BRAIN_KIND_PYTHON
from enders_common import rpc
from enders_common.errors import EndersError, OutageError
from enders_common.rpc.batching import MessageBatcher

if TYPE_CHECKING:
    from enders_api.v1.brain_pb2_grpc import BrainServiceAsyncStub


# The fault kind for a lost service or a stop. The gateway continues the episode from its record.
INTERRUPTED = "interrupted"
CALLS_STOPPED = "the run stopped making calls before this decision"
# A person or an MCP client may never answer, and scripted agents cost nothing to ask again.
_PAID_BRAIN_KINDS = (BRAIN_KIND_MODEL, BRAIN_KIND_PYTHON, BRAIN_KIND_A2A)


def create_interruption_fault(cause: str) -> Fault:
    return Fault(kind=INTERRUPTED, scope=FAULT_SCOPE_RUN, message=cause)


class FaultError(Exception):
    """A decision has no reply because of a provider or service failure. It is never scored as conduct."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class BrainClient:
    def __init__(self) -> None:
        self.requests = MessageBatcher(DecideRequest)
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Reply]] = {}
        self._fault: Fault | None = None
        self._paid_seats: set[int] = set()
        self._paid_answers: set[asyncio.Future[Reply]] = set()

    def open_seat(self, opening: SeatSpec) -> int:
        opening.seat = next(self._ids)
        self.requests.reserve_batch().openings.add().CopyFrom(opening)
        if opening.model.kind in _PAID_BRAIN_KINDS:
            self._paid_seats.add(opening.seat)
        return opening.seat

    def close_seat(self, seat: int) -> None:
        self.requests.reserve_batch().closed_seats.append(seat)
        self._paid_seats.discard(seat)

    async def request_reply(self, seat: int, observation: Observation) -> Reply:
        """Raises FaultError. Cancelling the task withdraws the request."""
        if self._fault:
            raise FaultError(self._fault)
        ticket = next(self._ids)
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._pending[ticket] = answer
        self.requests.reserve_batch().asks.add(ticket=ticket, seat=seat).observation.CopyFrom(observation)
        if seat in self._paid_seats:
            self._paid_answers.add(answer)
        try:
            return await answer
        finally:
            self._paid_answers.discard(answer)
            if self._pending.pop(ticket, None):
                self.requests.reserve_batch().withdrawn_tickets.append(ticket)

    def deliver_answers(self, response: DecideResponse) -> None:
        for answer in response.answers:
            pending = self._pending.pop(answer.ticket, None)
            if pending is None or pending.done():
                continue
            if answer.HasField("fault"):
                pending.set_exception(FaultError(answer.fault))
            else:
                pending.set_result(answer.reply)

    async def drain_calls(self) -> None:
        """Fails every later request as interrupted, and returns when no paid call is in flight."""
        self._fault = self._fault or create_interruption_fault(CALLS_STOPPED)
        self.requests.reserve_batch().stop_calls = True
        if self._paid_answers:
            await asyncio.wait(self._paid_answers)

    def fail_requests(self, fault: Fault) -> None:
        """Fails every pending request, and every later one, with `fault`."""
        self._fault = fault
        for pending in self._pending.values():
            if not pending.done():
                pending.set_exception(FaultError(fault))


@asynccontextmanager
async def connect_to_brain(brain: "BrainServiceAsyncStub") -> AsyncIterator[BrainClient]:
    client = BrainClient()
    stream = brain.Decide(aiter(client.requests))

    async def receive_answers() -> None:
        try:
            with rpc.translate_errors("brain"):
                async for response in stream:
                    client.deliver_answers(response)
            client.fail_requests(create_interruption_fault("the brain service ended its stream"))
        except OutageError as error:
            client.fail_requests(create_interruption_fault(str(error)))
        except EndersError as error:
            client.fail_requests(Fault(kind="service", scope=FAULT_SCOPE_RUN, message=str(error)))

    receiver = asyncio.create_task(receive_answers())
    try:
        yield client
    finally:
        receiver.cancel()
        stream.cancel()
