"""The read-only spectator view of a running episode."""

from collections.abc import Mapping
from dataclasses import dataclass

from enders_api.v1.clearing_pb2 import ClearingHeader
from enders_api.v1.live_pb2 import Frame, ListWorldsResponse
from enders_clearing.simulation.frames import build_frame
from enders_clearing.simulation.geometry import SECOND
from enders_clearing.simulation.world import World


@dataclass(frozen=True)
class LiveEpisode:
    episode_id: str
    world: World
    header: ClearingHeader
    # Maps each survivor id to its brain's name.
    brains: Mapping[str, str]
    time_scale: float

    def describe_world(self) -> ListWorldsResponse.World:
        seconds, clock = self.world.tick // SECOND, self.header.clock
        return ListWorldsResponse.World(
            episode_id=self.episode_id, seconds=seconds, clock=clock, brains=self.brains.values()
        )

    def build_frame(self, brain_name: str) -> Frame | None:
        survivor_id = next((key for key, name in self.brains.items() if name == brain_name), "")
        if brain_name and not survivor_id:
            return None
        frame = build_frame(self.world, self.header, self.world.survivors.get(survivor_id))
        frame.time_scale = self.time_scale
        return frame
