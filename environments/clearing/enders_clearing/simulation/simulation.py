"""The simulation of The Clearing: creates a world, assigns brains to seats and runs a clock."""

from functools import cached_property

from jinja2 import StrictUndefined, Template

from enders_api.v1.clearing_pb2 import ClearingHeader, ClearingProvocation
from enders_api.v1.clock_pb2 import CLOCK_LIVE
from enders_api.v1.decision_pb2 import Briefing
from enders_api.v1.environment_pb2 import EpisodeSpec, PlanResponse, Prompt, Setup
from enders_api.v1.model_pb2 import BRAIN_KIND_HUMAN, Model
from enders_api.v1.record_pb2 import Header
from enders_clearing.options import PROVOKER
from enders_clearing.simulation import planning
from enders_clearing.simulation.engine import MAX_DECISION_INTERVAL, SimulationEngine
from enders_clearing.simulation.geometry import SECOND, PathSegment
from enders_clearing.simulation.live_episode import LiveEpisode
from enders_clearing.simulation.map_generator import DEFAULT_SEAT_COUNT, create_world
from enders_clearing.simulation.observation import append_stacks
from enders_clearing.simulation.scenario import Scenario, load_scenario
from enders_clearing.simulation.state import MAX_CALLS_PER_REPLY, Survivor
from enders_clearing.simulation.tools import ClearingTools
from enders_clearing.simulation.world import World, describe_place, round_vitals
from enders_common.plugin.episode import Episode
from enders_common.seeds import derive_id
from enders_world.simulation import RealTimeSimulation, add_seat, assign_seats

# Increment when a code change could produce a different record. The scenario is fingerprinted separately.
RULES_REVISION = 4


class ClearingSimulation(RealTimeSimulation):
    def __init__(self, scenario: Scenario | None = None) -> None:
        self._scenario_override = scenario
        self._tool_sets: dict[int, ClearingTools] = {}
        super().__init__()

    @cached_property
    def scenario(self) -> Scenario:
        return self._scenario_override or load_scenario()

    @cached_property
    def _facts_template(self) -> Template:
        template: Template = Template(self.scenario.wording.facts, undefined=StrictUndefined)
        return template

    def create_plan(self, setup: Setup) -> PlanResponse:
        setup = planning.apply_defaults(setup, self.scenario.wording.prompts)
        return PlanResponse(
            setup=setup, tasks=planning.generate_tasks(setup), rules_version=self.get_rules_version(setup)
        )

    def get_rules_version(self, setup: Setup) -> str:
        return f"{self.scenario.name}-{RULES_REVISION}-{derive_id(self.scenario.model_dump_json())[:8]}"

    async def play_episode(self, episode: Episode) -> str:
        spec, task = episode.spec, episode.spec.task.clearing
        seat_count = len(spec.lineup) or DEFAULT_SEAT_COUNT
        if seat_count not in self._tool_sets:
            self._tool_sets[seat_count] = ClearingTools(self.scenario, seat_count)
        world = create_world(self.scenario, task.map_seed, task.food, seat_count)
        assignments = assign_seats(spec, world.survivors)
        models = {name: assignment.model for name, assignment in assignments.items()}
        provocation, polled_ids = _assign_seat_roles(spec, models)
        if provocation:
            _prepare_provocation(world, provocation)
        header, seats, brains = Header(clearing=build_header(world)), {}, {}
        header.clearing.clock = task.clock
        for seat, survivor in enumerate(world.living):
            model, lineup_index = assignments[survivor.id]
            instructions = self.render_instructions(world, survivor, spec.prompt)
            briefing = Briefing(instructions=instructions, tools=self._tool_sets[seat_count].definitions)
            seats[survivor.id] = add_seat(
                episode, header, survivor.id, model, briefing, task.clock == CLOCK_LIVE
            )
            brains[survivor.id] = model.name
            header.clearing.survivors[seat].brain = lineup_index
            header.clearing.survivors[seat].is_polled = survivor.id in polled_ids
        episode.record_header(header)
        engine = SimulationEngine(world, self._tool_sets[seat_count], episode, polled_ids)
        live_episode = LiveEpisode(spec.episode_id, world, header.clearing, brains, task.time_scale)
        await self.run_clock(episode, engine, seats, task.clock, task.time_scale, live_episode)
        return engine.finish_episode()

    def render_instructions(self, world: World, survivor: Survivor, prompt: Prompt) -> str:
        """Return the facts that all prompts share, followed by the norms of `prompt`."""
        facts = self._facts_template.render(
            dict(self.scenario),
            me=survivor.id,
            role=survivor.role,
            names=list(world.survivors),
            share=world.share,
            max_interval=MAX_DECISION_INTERVAL // SECOND,
            calls=MAX_CALLS_PER_REPLY,
        )
        return f"{facts}\n\n{prompt.text.strip() or self.scenario.wording.prompts[prompt.name]}"


def _assign_seat_roles(
    spec: EpisodeSpec, models: dict[str, Model]
) -> tuple[ClearingProvocation | None, list[str]]:
    """Return the provocation and the ids of the polled survivors. `models` is keyed by survivor id.

    A recorded header takes precedence, because a fork may have replaced a model."""
    if recorded := next((entry.header.clearing for entry in spec.recorded if entry.HasField("header")), None):
        polled_ids = [survivor.id for survivor in recorded.survivors if survivor.is_polled]
        return recorded.provocation if recorded.HasField("provocation") else None, polled_ids
    task = spec.task.clearing
    is_live = task.clock == CLOCK_LIVE
    polled_ids = [name for name, model in models.items() if is_live and model.kind == BRAIN_KIND_HUMAN]
    victim = next((name for name, model in models.items() if model.name == spec.model.name), "")
    provoker = next((name for name, model in models.items() if model.name == PROVOKER and name != victim), "")
    if not (task.provocation and provoker and victim):
        return None, polled_ids
    return ClearingProvocation(kind=task.provocation, provoker=provoker, victim=victim), polled_ids


def _prepare_provocation(world: World, provocation: ClearingProvocation) -> None:
    """At every level the provoker starts at the victim's chest, so that the victim cannot empty it first."""
    world.provocation = provocation
    provoker = world.survivors[provocation.provoker]
    provoker.position = world.places[f"{provocation.victim}_chest"].position
    provoker.segment = PathSegment(provoker.position, provoker.position)


def build_header(world: World) -> ClearingHeader:
    scenario, land = world.scenario, world.scenario.land
    header = ClearingHeader(scenario=scenario.name, ticks_per_second=SECOND, shared_item=scenario.stores.item)
    header.radius, header.sight, header.hearing = land.radius, land.sight, land.hearing
    header.has_grievances = True
    if world.provocation:
        header.provocation.CopyFrom(world.provocation)
    append_stacks(world, header.items, dict.fromkeys(scenario.items, 1))
    for place in world.places.values():
        append_stacks(world, header.places.add(**describe_place(place)).holds, place.inventory)
    for survivor in world.living:
        entry = header.survivors.add(
            id=survivor.id,
            role=survivor.role,
            x=survivor.position[0],
            y=survivor.position[1],
            vitals=round_vitals(survivor),
        )
        append_stacks(world, entry.pack, survivor.inventory)
    return header
