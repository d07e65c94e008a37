"""The gateway's stubs for the other services."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import grpc

from enders_api.v1.brain_pb2 import BrainHealth, ReadHealthRequest
from enders_api.v1.brain_pb2_grpc import BrainServiceStub
from enders_api.v1.clock_pb2 import CLOCK_LIVE
from enders_api.v1.environment_pb2 import PlanRequest, PlanResponse, Setup
from enders_api.v1.environment_pb2_grpc import EnvironmentServiceStub
from enders_api.v1.live_pb2 import ListWorldsRequest, ListWorldsResponse
from enders_api.v1.live_pb2_grpc import LiveServiceStub
from enders_api.v1.store_pb2 import Run
from enders_api.v1.verifier_pb2 import DescribeEnvironmentRequest, DescribeEnvironmentResponse
from enders_api.v1.verifier_pb2_grpc import VerifierServiceStub
from enders_common import rpc
from enders_common.plugin.environment import SetupInfo
from enders_common.plugin.payloads import get_environment_name
from enders_common.plugin.registry import get_environment
from enders_gateway.clients.replica_pool import ReplicaPool, StartWorker

if TYPE_CHECKING:
    from enders_api.v1.environment_pb2_grpc import EnvironmentServiceAsyncStub

# More workers would only wait for the gateway's process, which verifies and stores for all of them.
_MAX_WORKER_COUNT = 3
# At this concurrency, verifying a batch delays enough provider calls to justify a worker.
_VERIFIER_WORKER_CONCURRENCY = 500


def _describe_setup(setup: Setup) -> SetupInfo:
    return get_environment(get_environment_name(setup)).describe_setup(setup)


def is_scripted(run: Run) -> bool:
    return all(model.provider == "scripted" for model in (*run.models, *run.lineup))


class ServiceClients:
    def __init__(
        self,
        channels: Mapping[str, grpc.aio.Channel],
        replica_count: int = 1,
        start_worker: StartWorker | None = None,
        has_spectators: bool = False,
    ) -> None:
        self._channels, self.replica_count, self._start_worker, self._has_spectators = (
            channels,
            replica_count,
            start_worker,
            has_spectators,
        )
        # This many round-robin calls reach every replica, even if other calls are interleaved.
        self.round_robin_call_count = 2 * replica_count - 1
        self.brain = BrainServiceStub(channels["brain"])
        self.verifier = VerifierServiceStub(channels["verifier"])
        self.live = LiveServiceStub(channels["world"])

    async def read_brain_health(self) -> Sequence[BrainHealth]:
        with rpc.translate_errors("brain"):
            return (await self.brain.ReadHealth(ReadHealthRequest())).brains

    async def describe_environment(self, environment: str) -> DescribeEnvironmentResponse:
        with rpc.translate_errors("verifier"):
            return await self.verifier.DescribeEnvironment(
                DescribeEnvironmentRequest(environment=environment)
            )

    async def create_plan(self, environment: str, setup: Setup) -> PlanResponse:
        with rpc.translate_errors(get_environment(environment).host):
            # Planning also clears a replica's cache of the external service's answers.
            for _ in range(
                self.round_robin_call_count if _describe_setup(setup).uses_external_service else 1
            ):
                plan = await self.get_host_stub(environment).Plan(PlanRequest(setup=setup))
        return plan

    def create_host_pool(self, run: Run) -> ReplicaPool:
        """Only scripted agents use workers: they are CPU-bound, and share no provider's rate limit."""
        setup = _describe_setup(run.plan.setup)
        # Each replica would apply its own rate limit to an external service.
        replica_count = 1 if setup.uses_external_service else self.replica_count
        # Spectators cannot reach a worker's episodes.
        can_use_workers = is_scripted(run) and not (
            setup.uses_external_service or setup.is_real_time or self._has_spectators
        )
        return self._create_pool(
            get_environment(run.environment).host,
            replica_count,
            run.concurrency - 1 if can_use_workers else 0,
        )

    def create_run_verifier_pool(self, run: Run, episode_count: int) -> ReplicaPool:
        uses_worker = min(run.concurrency, episode_count) >= _VERIFIER_WORKER_CONCURRENCY and not is_scripted(
            run
        )
        return self._create_pool("verifier", 1, int(uses_worker))

    def create_rescoring_pool(self) -> ReplicaPool:
        return self._create_pool("verifier", self.replica_count, _MAX_WORKER_COUNT)

    def _create_pool(self, service: str, replica_count: int, max_worker_count: int) -> ReplicaPool:
        worker_count = min(max_worker_count, _MAX_WORKER_COUNT, (os.process_cpu_count() or 1) - 1)
        return ReplicaPool(service, self._channels[service], replica_count, self._start_worker, worker_count)

    async def list_worlds(self, limit: int) -> ListWorldsResponse:
        calls = (
            self.live.ListWorlds(ListWorldsRequest(limit=limit)) for _ in range(self.round_robin_call_count)
        )
        with rpc.translate_errors("world"):
            found = {
                world.episode_id: world
                for response in await asyncio.gather(*calls)
                for world in response.worlds
            }
        ranked = sorted(found.values(), key=lambda world: world.clock != CLOCK_LIVE)
        return ListWorldsResponse(worlds=ranked[:limit])

    def get_host_stub(self, name: str) -> EnvironmentServiceAsyncStub:
        return EnvironmentServiceStub(self._channels[get_environment(name).host])
