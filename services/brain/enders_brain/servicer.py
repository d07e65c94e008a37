"""The gRPC servicer of the brain service."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING

import grpc

from enders_api.v1 import brain_pb2, brain_pb2_grpc
from enders_api.v1.brain_pb2 import (
    BuildTranscriptsRequest,
    BuildTranscriptsResponse,
    DecideRequest,
    DecideResponse,
    DeleteKeyRequest,
    DeleteKeyResponse,
    OpenBudgetRequest,
    OpenBudgetResponse,
    PreflightRequest,
    PreflightResponse,
    ReadHealthRequest,
    ReadHealthResponse,
    ResolveRequest,
    ResolveResponse,
    SeatSpec,
    ServeAgentRequest,
    ServeAgentResponse,
)
from enders_api.v1.model_pb2 import BRAIN_KIND_A2A, BRAIN_KIND_MODEL
from enders_brain.agents import external
from enders_brain.agents.decision_stream import DecisionStream
from enders_brain.agents.scripted import ScriptedAgent
from enders_brain.credentials.vault import Vault
from enders_brain.model_resolution import resolve_model
from enders_common import rpc
from enders_common.errors import UserError
from enders_common.plugin.agent import Agent
from enders_common.rpc.brain_client import FaultError
from enders_common.settings import Settings

if TYPE_CHECKING:
    from enders_brain.agents.a2a_agent import A2aAgentPool
    from enders_brain.providers.client import ProviderClient
    from enders_brain.providers.pool import ProviderPool

SERVICE = brain_pb2.DESCRIPTOR.services_by_name["BrainService"].full_name


class BrainServicer(brain_pb2_grpc.BrainServiceServicer):
    def __init__(self, settings: Settings) -> None:
        self._settings, self._vault = settings, Vault(settings)
        self._external_agents = external.ExternalAgentRegistry()
        self._pool: ProviderPool | None = None
        self._a2a_pool: A2aAgentPool | None = None

    def register(self, server: grpc.aio.Server) -> None:
        brain_pb2_grpc.add_BrainServiceServicer_to_server(self, server)

    async def close(self) -> None:
        if self._pool:
            await self._pool.close()
        if self._a2a_pool:
            await self._a2a_pool.close()

    async def Resolve(self, request: ResolveRequest, context: rpc.Context) -> ResolveResponse:
        async with rpc.abort_on_error(context):
            model = resolve_model(request, self._vault, self._external_agents)
            if model.kind == BRAIN_KIND_A2A and not request.defers_key:
                model.version = await self._get_a2a_pool().read_version(model)
            return ResolveResponse(model=model)

    async def DeleteKey(self, request: DeleteKeyRequest, context: rpc.Context) -> DeleteKeyResponse:
        async with rpc.abort_on_error(context):
            self._vault.delete_keys(request.model)
            return DeleteKeyResponse()

    async def Preflight(self, request: PreflightRequest, context: rpc.Context) -> PreflightResponse:
        if request.model.kind != BRAIN_KIND_MODEL:
            return PreflightResponse()
        async with rpc.abort_on_error(context):
            return await self._get_pool().run_preflight(request)

    async def ReadHealth(self, request: ReadHealthRequest, context: rpc.Context) -> ReadHealthResponse:
        trackers = self._pool.health.values() if self._pool else ()
        return ReadHealthResponse(brains=[health.build_report() for health in trackers])

    async def BuildTranscripts(
        self, request: BuildTranscriptsRequest, context: rpc.Context
    ) -> BuildTranscriptsResponse:
        from enders_brain.protocols.transcript import build_transcripts

        return BuildTranscriptsResponse(conversations=build_transcripts(request.briefing, request.decisions))

    async def Decide(
        self, request_iterator: AsyncIterator[DecideRequest], context: rpc.Context
    ) -> AsyncIterator[DecideResponse]:
        clients: dict[bytes, ProviderClient] = {}

        def stop_provider_calls(error: FaultError) -> None:
            for client in clients.values():
                client.stop_calls(error)

        stream = DecisionStream(partial(self._create_agent, clients), stop_provider_calls)
        async with aclosing(stream.serve_requests(request_iterator)) as batches:
            async for batch in batches:
                yield batch

    async def ServeAgent(
        self, request_iterator: AsyncIterator[ServeAgentRequest], context: rpc.Context
    ) -> AsyncIterator[ServeAgentResponse]:
        async with (
            rpc.abort_on_error(context),
            aclosing(self._external_agents.serve_agent(request_iterator)) as batches,
        ):
            async for batch in batches:
                yield batch

    async def OpenBudget(
        self, request_iterator: AsyncIterator[OpenBudgetRequest], context: rpc.Context
    ) -> AsyncIterator[OpenBudgetResponse]:
        from enders_brain.billing.budget_stream import serve_budget

        async with aclosing(serve_budget(request_iterator, self._get_pool().ledgers)) as responses:
            async for response in responses:
                yield response

    def _create_agent(self, clients: dict[bytes, ProviderClient], seat_spec: SeatSpec) -> Agent:
        if seat_spec.model.provider == "scripted":
            return ScriptedAgent(seat_spec)
        if seat_spec.model.provider in external.EXTERNAL_BRAIN_KINDS:
            return self._external_agents.create_agent(seat_spec)
        if seat_spec.model.kind == BRAIN_KIND_A2A:
            return self._get_a2a_pool().create_agent(seat_spec)
        return self._get_pool().create_agent(seat_spec, clients)

    def _get_a2a_pool(self) -> A2aAgentPool:
        if self._a2a_pool is None:
            try:
                from enders_brain.agents.a2a_agent import A2aAgentPool
            except ModuleNotFoundError as error:
                raise UserError(f"an A2A agent needs `pip install 'enders-bench[a2a]'`: {error}") from error
            self._a2a_pool = A2aAgentPool(self._settings, self._vault)
        return self._a2a_pool

    def _get_pool(self) -> ProviderPool:
        if self._pool is None:
            from enders_brain.providers.pool import ProviderPool

            self._pool = ProviderPool(self._vault)
        return self._pool
