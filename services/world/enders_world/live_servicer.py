"""The gRPC servicer that lists the running episodes and streams their frames."""

from collections.abc import AsyncIterator, Mapping

import grpc

from enders_api.v1 import live_pb2_grpc
from enders_api.v1.clock_pb2 import CLOCK_LIVE
from enders_api.v1.live_pb2 import ListWorldsRequest, ListWorldsResponse, WatchRequest, WatchResponse
from enders_common import rpc
from enders_common.plugin.environment import Simulation
from enders_world.simulation import LiveEpisode, RealTimeSimulation


class LiveServicer(live_pb2_grpc.LiveServiceServicer):
    def __init__(self, simulations: Mapping[str, Simulation]) -> None:
        self._simulations = simulations

    def register(self, server: grpc.aio.Server) -> None:
        live_pb2_grpc.add_LiveServiceServicer_to_server(self, server)

    async def ListWorlds(self, request: ListWorldsRequest, context: rpc.Context) -> ListWorldsResponse:
        worlds = [
            episode.describe_world()
            for episodes in self._list_episode_maps()
            for episode in episodes.values()
        ]
        worlds.sort(key=lambda world: world.clock != CLOCK_LIVE)
        return ListWorldsResponse(worlds=worlds[: request.limit])

    async def Watch(
        self, request_iterator: AsyncIterator[WatchRequest], context: rpc.Context
    ) -> AsyncIterator[WatchResponse]:
        async for request in request_iterator:
            found = (episodes.get(request.episode_id) for episodes in self._list_episode_maps())
            episode = next(filter(None, found), None)
            yield WatchResponse(frame=episode.build_frame(request.through) if episode else None)

    def _list_episode_maps(self) -> list[Mapping[str, LiveEpisode]]:
        return [
            simulation.live_episodes
            for simulation in self._simulations.values()
            if isinstance(simulation, RealTimeSimulation)
        ]
