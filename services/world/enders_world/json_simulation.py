"""A real-time simulation with JSON payloads: it plans the tasks, assigns the seats and runs a clock."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from pydantic import BaseModel

from enders_api.v1.clock_pb2 import CLOCK_FAIR, CLOCK_LIVE, Clock
from enders_api.v1.decision_pb2 import Briefing
from enders_api.v1.environment_pb2 import PlanResponse, Setup
from enders_api.v1.live_pb2 import Frame, ListWorldsResponse
from enders_api.v1.record_pb2 import Entry, Header
from enders_common.plugin.episode import Episode
from enders_common.plugin.payloads import decode_payload, encode_payload
from enders_common.plugin.prompts import resolve_prompts
from enders_world import planning
from enders_world.engine import TICKS_PER_SECOND, DecisionRequest, Engine
from enders_world.environment import JsonRealTimeEnvironment
from enders_world.simulation import RealTimeSimulation, add_seat, assign_seats

_CLOCKS = {"fair": CLOCK_FAIR, "live": CLOCK_LIVE}


class JsonEngine(Engine, ABC):
    """An `Engine` that records each change when it occurs, and never withdraws a request."""

    def __init__(self) -> None:
        self.open_requests: dict[str, DecisionRequest] = {}

    @abstractmethod
    def build_briefings(self) -> Mapping[str, Briefing]:
        """Returns each actor's briefing, in seat order."""

    @abstractmethod
    def build_truth(self) -> BaseModel | dict[str, Any]:
        """Returns the header's payload."""

    @abstractmethod
    def build_visible_state(self, actor: str) -> BaseModel:
        """Returns a live frame's state: what `actor` perceives, or everything if `actor` is empty."""

    @abstractmethod
    def get_end_reason(self) -> str: ...

    def is_stale(self, request: DecisionRequest) -> bool:
        return False

    def flush_event(self) -> None:
        return

    def get_entry_tick(self, entry: Entry) -> int:
        bodies = {"step": entry.step, "event": entry.event, "decision": entry.decision.observation}
        return int(decode_payload(bodies[str(entry.WhichOneof("body"))])["tick"])


@dataclass(frozen=True)
class _LiveEpisode:
    episode_id: str
    engine: JsonEngine
    # By actor.
    brain_names: Mapping[str, str]
    clock: Clock.ValueType
    time_scale: float

    def describe_world(self) -> ListWorldsResponse.World:
        seconds = self.engine.tick // TICKS_PER_SECOND
        return ListWorldsResponse.World(
            episode_id=self.episode_id, seconds=seconds, clock=self.clock, brains=self.brain_names.values()
        )

    def build_frame(self, brain_name: str) -> Frame | None:
        actor = next((actor for actor, name in self.brain_names.items() if name == brain_name), "")
        if brain_name and not actor:
            return None
        state_json = self.engine.build_visible_state(actor).model_dump_json()
        return Frame(tick=self.engine.tick, time_scale=self.time_scale, me=actor, state_json=state_json)


class JsonRealTimeSimulation(RealTimeSimulation):
    """A task's payload holds `clock`, `time_scale` and one value of each of the environment's treatments."""

    def __init__(
        self,
        environment: JsonRealTimeEnvironment,
        create_engine: Callable[[Episode], JsonEngine],
        rules_version: str,
    ) -> None:
        super().__init__()
        self._environment, self._create_engine, self._rules_version = (
            environment,
            create_engine,
            rules_version,
        )

    def get_rules_version(self, setup: Setup) -> str:
        return self._rules_version

    def create_plan(self, setup: Setup) -> PlanResponse:
        environment, options = self._environment, self._environment.read_options(setup)
        resolve_prompts(setup, environment.prompts)
        setup.seeds = setup.seeds or environment.default_seed_count
        options.clock = options.clock or "fair"
        options.time_scale = (
            planning.resolve_time_scale(_CLOCKS[options.clock], options.time_scale or 0) or None
        )
        for name, default in environment.treatments.items():
            setattr(options, name, list(dict.fromkeys(getattr(options, name))) or [default])
        environment.write_options(options, setup)
        conditions = [
            dict(zip(environment.treatments, values, strict=True))
            for values in product(*(getattr(options, name) for name in environment.treatments))
        ]
        plan = PlanResponse(setup=setup, rules_version=self._rules_version)
        seeds = planning.list_cluster_seeds(
            setup.seed, setup.seeds, setup.limit, len(conditions), options.held_out
        )
        clock_fields = {"clock": options.clock, "time_scale": options.time_scale}
        for seed, values in product(seeds, conditions):
            condition = ",".join(f"{name}={value}" for name, value in values.items())
            plan.tasks.add(
                id=f"{seed}/{condition}",
                seed=seed,
                cluster=str(seed),
                condition=condition,
                level=values[environment.level.name] if environment.level else 0,
                split="held-out" if options.held_out else "train",
                plugin=encode_payload(environment.name, values | clock_fields),
            )
        return plan

    async def play_episode(self, episode: Episode) -> str:
        task, engine = decode_payload(episode.spec.task), self._create_engine(episode)
        clock, time_scale = _CLOCKS[task["clock"]], task["time_scale"] or 0
        header = Header(plugin=encode_payload(self._environment.name, engine.build_truth()))
        briefings, seats, brain_names = engine.build_briefings(), {}, {}
        for actor, (model, lineup_index) in assign_seats(episode.spec, briefings).items():
            seats[actor] = add_seat(episode, header, actor, model, briefings[actor], clock == CLOCK_LIVE)
            header.seats[-1].lineup_index, brain_names[actor] = lineup_index, model.name
        episode.record_header(header)
        live_episode = _LiveEpisode(episode.spec.episode_id, engine, brain_names, clock, time_scale)
        await self.run_clock(episode, engine, seats, clock, time_scale, live_episode)
        return engine.get_end_reason()
