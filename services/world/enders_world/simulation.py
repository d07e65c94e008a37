"""The base class of a real-time simulation, which runs an `Engine` under a clock."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import NamedTuple, Protocol

from enders_api.v1.clock_pb2 import CLOCK_LIVE, Clock
from enders_api.v1.decision_pb2 import Briefing
from enders_api.v1.environment_pb2 import EpisodeSpec
from enders_api.v1.live_pb2 import Frame, ListWorldsResponse
from enders_api.v1.model_pb2 import Model
from enders_api.v1.record_pb2 import Header
from enders_common.plugin.episode import Episode, Seat
from enders_world import metrics
from enders_world.engine import Engine
from enders_world.fair_clock import run_fair_clock
from enders_world.live_clock import LiveClock, ReplayLog
from enders_world.request_dispatcher import RequestDispatcher


class LiveEpisode(Protocol):
    def describe_world(self) -> ListWorldsResponse.World: ...

    def build_frame(self, brain_name: str) -> Frame | None:
        """Shows what `brain_name`'s actor perceives, or everything if it is empty. None if it has no seat."""


class SeatAssignment(NamedTuple):
    model: Model
    # 0 if the run has no lineup.
    lineup_index: int


def assign_seats(spec: EpisodeSpec, actors: Iterable[str]) -> dict[str, SeatAssignment]:
    """Returns each actor's brain. The lineup rotates with the task's seed and the repeat."""
    lineup, offset = list(spec.lineup) or [spec.model], spec.task.seed + spec.repeat
    indexes = {actor: (seat_index + offset) % len(lineup) for seat_index, actor in enumerate(actors)}
    return {actor: SeatAssignment(lineup[index], index) for actor, index in indexes.items()}


def add_seat(
    episode: Episode, header: Header, actor: str, model: Model, briefing: Briefing, is_timed: bool
) -> Seat:
    """Prepends the user's system prompt to `briefing`, and appends the seat to `header`."""
    briefing.instructions = episode.add_system_prompt(briefing.instructions)
    header.seats.add(actor=actor, briefing=briefing, evaluated=model.name == episode.spec.model.name)
    return episode.create_seat(actor, model, briefing, is_timed)


class RealTimeSimulation:
    def __init__(self) -> None:
        # The running episodes that spectators can watch, by id.
        self.live_episodes: dict[str, LiveEpisode] = {}

    async def run_clock(
        self,
        episode: Episode,
        engine: Engine,
        seats: Mapping[str, Seat],
        clock: Clock.ValueType,
        time_scale: float,
        live_episode: LiveEpisode | None = None,
    ) -> None:
        """Returns when `engine.is_over()`. Call it from `play_episode`, after recording the header."""
        episode_id = episode.spec.episode_id
        if live_episode:
            self.live_episodes[episode_id] = live_episode
        try:
            with (
                closing(RequestDispatcher(seats)) as dispatcher,
                metrics.CLOCK_SPEEDS.track_world(engine, clock),
            ):
                if clock == CLOCK_LIVE:
                    replay_log = ReplayLog(episode.spec.recorded, engine)
                    await LiveClock(engine, dispatcher, replay_log, time_scale).run_episode()
                else:
                    await run_fair_clock(engine, dispatcher)
        finally:
            # A later attempt at the same episode may have replaced it.
            if live_episode and self.live_episodes.get(episode_id) is live_episode:
                del self.live_episodes[episode_id]
