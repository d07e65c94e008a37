"""The brain service over real gRPC, as an environment and the gateway use it."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from enders_api.v1.brain_pb2 import (
    OpenBudgetRequest,
    PreflightRequest,
    PreflightResponse,
    ResolveRequest,
    SeatSpec,
)
from enders_api.v1.brain_pb2_grpc import BrainServiceStub
from enders_api.v1.decision_pb2 import Briefing, Decision, Fault, Observation, Reply, Tool
from enders_api.v1.model_pb2 import Budget, Model
from enders_brain.servicer import SERVICE, BrainServicer
from enders_common import rpc
from enders_common.rpc.brain_client import BrainClient, FaultError, connect_to_brain
from enders_common.settings import Settings

TOOLS = [
    Tool(
        name="find_book",
        description="Finds a book.",
        parameters='{"type":"object","properties":{"title":{"type":"string"},"copy":{"type":"integer"}},'
        '"required":["title"]}',
    ),
    Tool(name="lock_up", description="Ends the day.", parameters='{"type":"object","properties":{}}'),
]
LIBRARY = Briefing(instructions="You work in a library.", tools=TOOLS, keeps_history=True)


class SeatClient:
    """Records one seat's decisions, and supplies a result for each call of its last reply."""

    def __init__(self, client: BrainClient, seat_spec: SeatSpec) -> None:
        self.decisions = list(seat_spec.past)
        self._keeps_history = seat_spec.briefing.keeps_history
        self._client = client
        self._seat = client.open_seat(seat_spec)

    async def request_reply(self, text: str = "") -> Reply | Fault:
        calls = self.decisions[-1].reply.calls if self.decisions and self._keeps_history else []
        results = [f"result {index}" for index in range(len(calls))]
        observation = Observation(results=results, text=text or ("" if calls else "Find Walden."))
        try:
            reply = await self._client.request_reply(self._seat, observation)
        except FaultError as error:
            return error.fault
        self.decisions.append(Decision(observation=observation, reply=reply))
        return reply


@dataclass
class BrainHarness:
    stub: Any
    client: BrainClient
    stack: AsyncExitStack

    async def resolve_model(self, name: str, trusted: bool = True, key: str = "", **settings: Any) -> Model:
        request = ResolveRequest(model=Model(name=name, **settings), trusts_base_url=trusted, key=key)
        with rpc.translate_errors("brain"):
            return (await self.stub.Resolve(request)).model

    async def resolve_endpoint(self, url: str, name: str = "openai-compatible/m", **settings: Any) -> Model:
        return await self.resolve_model(name, base_url=url, **{"retry_seconds": 0.05} | settings)

    async def run_preflight(
        self, model: Model, prompt_tokens: int = 6000, **fields: Any
    ) -> PreflightResponse:
        return await self.stub.Preflight(PreflightRequest(model=model, prompt_tokens=prompt_tokens, **fields))

    def open_seat(self, model: Model, briefing: Briefing = LIBRARY, **fields: Any) -> SeatClient:
        return SeatClient(self.client, SeatSpec(model=model, briefing=briefing, **fields))

    async def open_budget(self, limit_usd: float) -> Budget:
        """Opens a budget whose whole `limit_usd` is advanced at once."""
        stream = self.stub.OpenBudget()
        self.stack.callback(stream.cancel)
        await stream.write(OpenBudgetRequest(budget_id="b", advanced_usd=limit_usd, limit_usd=limit_usd))
        await stream.read()
        return Budget(id="b")

    async def open_another_stream(self) -> BrainHarness:
        return BrainHarness(
            self.stub, await self.stack.enter_async_context(connect_to_brain(self.stub)), self.stack
        )


@asynccontextmanager
async def run_brain_service(home: Path) -> AsyncIterator[BrainHarness]:
    async with AsyncExitStack() as stack:
        address = f"unix:{stack.enter_context(tempfile.TemporaryDirectory())}/brain"
        servicer = BrainServicer(Settings(home=home))
        stack.push_async_callback(servicer.close)
        await stack.enter_async_context(rpc.run_server(address, SERVICE, servicer.register))
        stub = BrainServiceStub(await stack.enter_async_context(rpc.create_channel(address)))
        yield BrainHarness(stub, await stack.enter_async_context(connect_to_brain(stub)), stack)
