"""The gRPC service of a host, which plans and plays the episodes of any installed environment."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any

import grpc
from prometheus_client import Gauge

from enders_api.v1 import environment_pb2, environment_pb2_grpc
from enders_api.v1.brain_pb2_grpc import BrainServiceStub
from enders_api.v1.decision_pb2 import FAULT_SCOPE_RUN, Fault
from enders_api.v1.environment_pb2 import PlanRequest, PlanResponse, PlayRequest, PlayResponse, Setup, Task
from enders_api.v1.record_pb2 import Entry
from enders_common import rpc
from enders_common.errors import OutageError
from enders_common.logs import LOG_SUBJECT
from enders_common.plugin.environment import Simulation
from enders_common.plugin.episode import FORK_END_REASON, Episode, ForkDecisionApplied
from enders_common.plugin.payloads import get_environment_name
from enders_common.plugin.probe import ask_questions
from enders_common.plugin.registry import get_environment
from enders_common.rpc.batching import MessageBatcher
from enders_common.rpc.brain_client import FaultError, connect_to_brain
from enders_common.settings import Settings

SERVICE = environment_pb2.DESCRIPTOR.services_by_name["EnvironmentService"].full_name

_RUNNING_EPISODES = Gauge(
    "enders_episodes_in_play", "Episodes that this process is playing.", ["environment"]
)

# Lets episodes apply their last replies after the calls have stopped.
_GRACE_PERIOD_SECONDS = 0.1

log = logging.getLogger(__name__)


class EnvironmentServicer(environment_pb2_grpc.EnvironmentServiceServicer):
    def __init__(self, settings: Settings, brain: grpc.aio.Channel) -> None:
        self._settings = settings
        # By environment name. Each is created on first use.
        self.simulations: dict[str, Simulation] = {}
        self._brain = BrainServiceStub(brain)

    def register(self, server: grpc.aio.Server) -> None:
        environment_pb2_grpc.add_EnvironmentServiceServicer_to_server(self, server)

    async def Plan(self, request: PlanRequest, context: rpc.Context) -> PlanResponse:
        async with rpc.abort_on_error(context):
            # In a thread, so that a large plan does not stall running episodes.
            return await asyncio.to_thread(self._get_simulation(request.setup).create_plan, request.setup)

    async def Play(
        self, request_iterator: AsyncIterator[PlayRequest], context: rpc.Context
    ) -> AsyncIterator[PlayResponse]:
        batcher = MessageBatcher(PlayResponse)
        play_task = asyncio.create_task(self._play_episodes(request_iterator, batcher))
        try:
            async for batch in batcher:
                yield batch
            async with rpc.abort_on_error(context):
                await play_task
        finally:
            play_task.cancel()

    async def _play_episodes(
        self, requests: AsyncIterator[PlayRequest], batcher: MessageBatcher[PlayResponse]
    ) -> None:
        def write_entry(**fields: Any) -> Entry:
            return batcher.reserve_batch().entries.add(**fields)

        try:
            first_request = request = await anext(requests, None)
            if first_request is None:
                return
            self._require_rules_version(first_request)
            running: set[asyncio.Task[None]] = set()
            async with connect_to_brain(self._brain) as brain_client, asyncio.TaskGroup() as episodes:
                while request is not None:
                    for spec in request.episodes:
                        task = episodes.create_task(
                            self._play_episode(Episode(spec, brain_client, write_entry, first_request.setup))
                        )
                        running.add(task)
                        task.add_done_callback(running.discard)
                    if request.stop_calls:
                        await brain_client.drain_calls()
                        await _cancel_after_grace_period(running)
                        return
                    request = await anext(requests, None)
        finally:
            batcher.close()

    def _get_simulation(self, message: Setup | Task) -> Simulation:
        name = get_environment_name(message)
        if name not in self.simulations:
            self.simulations[name] = get_environment(name).create_simulation(self._settings)
        return self.simulations[name]

    def _require_rules_version(self, request: PlayRequest) -> None:
        expected = request.rules_version
        if (
            expected
            and (actual := self._get_simulation(request.setup).get_rules_version(request.setup)) != expected
        ):
            message = f"the run uses rules {expected}, and the service has {actual}; start a new run"
            raise OutageError(message, "environment")

    async def _play_episode(self, episode: Episode) -> None:
        LOG_SUBJECT.set(episode.spec.episode_id)
        try:
            with _RUNNING_EPISODES.labels(get_environment_name(episode.spec.task)).track_inprogress():
                is_probe = episode.spec.HasField("probe")
                play = ask_questions if is_probe else self._get_simulation(episode.spec.task).play_episode
                episode.record_end(await play(episode))
        except ForkDecisionApplied:
            episode.record_end(FORK_END_REASON)
        except FaultError as error:
            episode.record_fault(error.fault)
        except Exception as error:
            log.exception("the episode crashed")
            message = f"the environment crashed with {error!r}; please report this"
            episode.record_fault(Fault(kind="service", scope=FAULT_SCOPE_RUN, message=message))
        finally:
            episode.close_seats()


async def _cancel_after_grace_period(episodes: set[asyncio.Task[None]]) -> None:
    if episodes:
        await asyncio.wait(episodes, timeout=_GRACE_PERIOD_SECONDS)
    for episode in episodes:
        episode.cancel()
