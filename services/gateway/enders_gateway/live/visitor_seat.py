"""A visitor's seat, which connects to the brain service like any other external agent."""

import asyncio
import math
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from time import monotonic

import grpc

from enders_api.v1.brain_pb2 import DecideRequest, ServeAgentRequest
from enders_api.v1.decision_pb2 import REPLY_KIND_CALLS, Briefing, Call, Reply
from enders_api.v1.model_pb2 import Model
from enders_common import rpc
from enders_common.errors import ConflictError
from enders_common.rpc.batching import MessageBatcher
from enders_gateway.clients.services import ServiceClients

VISITOR = "human/visitor"

# An active actor receives its next request within this many seconds of the previous request's timeout.
_INACTIVE_AFTER_SECONDS = 20
# The number of calls that one reply may contain.
MAX_QUEUED_CALLS = 4
IDLE_REPLY = Reply(kind=REPLY_KIND_CALLS, calls=[Call(name="wait", arguments="{}")], raw=b'{"idle": true}')


class VisitorSeat:
    def __init__(self, timeout_seconds: float) -> None:
        self.name = f"{VISITOR}-{secrets.token_hex(3)}"
        self.session_id = ""
        # Stays true after the visitor leaves, so that nobody can view the full state and then return.
        self.was_taken = False
        self.briefing = Briefing()
        self.observation = ""
        self.queued_calls: list[Call] = []
        self.has_briefing = asyncio.Event()
        self._reply_timeout = timeout_seconds
        self._batcher = MessageBatcher(ServeAgentRequest)
        self._ticket, self._requested_at = 0, math.inf

    @property
    def is_open(self) -> bool:
        elapsed_seconds = monotonic() - self._requested_at
        return not self.session_id and elapsed_seconds < self._reply_timeout + _INACTIVE_AFTER_SECONDS

    def release_seat(self) -> None:
        self.session_id, self.queued_calls = "", []

    def submit_calls(self, calls: list[Call]) -> None:
        """Answers the pending request, or else the next one. Calls that are already queued come first."""
        if len(self.queued_calls) + len(calls) > MAX_QUEUED_CALLS:
            raise ConflictError(f"at most {MAX_QUEUED_CALLS} actions can wait for a turn; try again after it")
        self.queued_calls += calls
        if self._ticket:
            self._send_reply(self._ticket)

    @asynccontextmanager
    async def connect_to_brain(self, services: ServiceClients) -> AsyncIterator[None]:
        self._batcher.reserve_batch().model.CopyFrom(Model(name=self.name))
        stream = services.brain.ServeAgent(aiter(self._batcher))
        responses = aiter(stream)
        with rpc.translate_errors("brain"):
            await anext(responses)

        async def receive_requests() -> None:
            # The run's executor reports an unavailable brain service.
            with suppress(grpc.aio.AioRpcError):
                async for response in responses:
                    self._handle_request(response.questions)

        receive_task = asyncio.create_task(receive_requests())
        try:
            yield
        finally:
            receive_task.cancel()
            stream.cancel()

    def _handle_request(self, questions: DecideRequest) -> None:
        for opening in questions.openings:
            self.briefing = opening.briefing
            self.has_briefing.set()
        for ask in questions.asks:
            self._ticket, self._requested_at = ask.ticket, monotonic()
            self.observation = ask.observation.text
            asyncio.get_running_loop().call_later(
                0 if self.queued_calls else self._reply_timeout, self._send_reply, ask.ticket
            )
        if self._ticket in questions.withdrawn_tickets:
            self._ticket = 0

    def _send_reply(self, ticket: int) -> None:
        if ticket != self._ticket:
            return
        reply = Reply(kind=REPLY_KIND_CALLS, calls=self.queued_calls) if self.queued_calls else IDLE_REPLY
        answer = self._batcher.reserve_batch().answers.answers.add(ticket=ticket, reply=reply)
        answer.reply.latency_seconds = monotonic() - self._requested_at
        self._ticket, self.queued_calls = 0, []
