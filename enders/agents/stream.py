"""Serves the brain service's decision requests for one external agent."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

import grpc

from enders.agents.conversion import TurnBuilder, build_reply
from enders.runtime.backends import ServiceAddresses
from enders_api.v1.brain_pb2 import SeatSpec, ServeAgentRequest
from enders_api.v1.brain_pb2_grpc import BrainServiceStub
from enders_api.v1.decision_pb2 import Observation, Reply
from enders_api.v1.model_pb2 import Model
from enders_brain.agents.decision_stream import DecisionStream
from enders_brain.agents.tool_loop import ToolLoopAgent, build_agent_error
from enders_common import rpc
from enders_common.plugin.agent import Agent

# From a `Turn` to an `Answer` or, for a model with a tool loop, from a `Task` to text.
Handler = Callable[[Any], Coroutine[Any, Any, Any]]

# The bounds in seconds on the wait for the parallel calls of a tool loop's threads.
_LINGER_RANGE = (0.01, 0.1)


@asynccontextmanager
async def serve_agent(addresses: ServiceAddresses, model: Model, handler: Handler) -> AsyncIterator[None]:
    outgoing = asyncio.Queue[ServeAgentRequest | None]()
    outgoing.put_nowait(ServeAgentRequest(model=model))

    async def iterate_requests() -> AsyncIterator[ServeAgentRequest]:
        while request := await outgoing.get():
            yield request

    def create_agent(seat_spec: SeatSpec) -> Agent:
        if model.has_tool_loop:
            return ToolLoopAgent(seat_spec, handler, _LINGER_RANGE)
        return _Seat(handler, seat_spec)

    async def relay_decisions() -> None:
        with suppress(grpc.aio.AioRpcError):
            async for answers in DecisionStream(create_agent).serve_requests(
                response.questions async for response in responses
            ):
                outgoing.put_nowait(ServeAgentRequest(answers=answers))

    async with rpc.create_channel(addresses.by_service["brain"], addresses.token) as channel:
        stream = BrainServiceStub(channel).ServeAgent(iterate_requests())
        responses = aiter(stream)
        with rpc.translate_errors("brain"):
            await anext(responses)
        relay_task = asyncio.create_task(relay_decisions())
        try:
            yield
        finally:
            outgoing.put_nowait(None)
            # `model.name` stays registered until the stream has ended.
            await stream.code()
            relay_task.cancel()


class _Seat:
    def __init__(self, handler: Handler, spec: SeatSpec) -> None:
        self._handler, self._name, self._turns = handler, spec.model.name, TurnBuilder(spec)

    async def request_reply(self, observation: Observation) -> Reply:
        turn = self._turns.build_turn(observation)
        start_time = time.monotonic()
        try:
            reply = build_reply(await self._handler(turn))
        except Exception as error:
            raise build_agent_error(self._name, error) from error
        reply.latency_seconds = time.monotonic() - start_time
        self._turns.append_history(observation, reply)
        return reply
