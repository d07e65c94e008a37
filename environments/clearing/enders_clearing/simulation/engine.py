"""Simulates one episode: schedules decision requests and applies replies, independently of the clock."""

from collections.abc import Collection
from typing import Protocol

from enders_api.v1.decision_pb2 import Observation, Reply
from enders_api.v1.record_pb2 import Entry, Event, Step
from enders_clearing.simulation import action_queue, rules, triggers
from enders_clearing.simulation.geometry import SECOND
from enders_clearing.simulation.observation import fill_observation
from enders_clearing.simulation.perception import observe_surroundings
from enders_clearing.simulation.state import Survivor
from enders_clearing.simulation.step_outcomes import StepOutcomeTracker
from enders_clearing.simulation.token_budget import render_within_budget
from enders_clearing.simulation.tools import ClearingTools
from enders_clearing.simulation.turn_execution import execute_turn
from enders_clearing.simulation.world import World
from enders_world.engine import DecisionRequest

# Triggers are checked at multiples of this, so that all survivors' requests are sent together.
DECISION_INTERVAL = 5 * SECOND
MAX_DECISION_INTERVAL = 30 * SECOND


class RecordSink(Protocol):
    def record_step(self, step: Step) -> None: ...

    def record_event(self, event: Event) -> None: ...


class SimulationEngine:
    """Implements the world host's `Engine`."""

    def __init__(
        self, world: World, tools: ClearingTools, record_sink: RecordSink, polled_ids: Collection[str] = ()
    ) -> None:
        """The survivors in `polled_ids` get a request at every `DECISION_INTERVAL`, without a trigger."""
        self.world = world
        self.open_requests: dict[str, DecisionRequest] = {}
        self._tools = tools
        self._record_sink = record_sink
        self._turn_counts = dict.fromkeys(world.survivors, 0)
        self._polled_ids = polled_ids
        self._outcome_tracker = StepOutcomeTracker()
        # By survivor id: when its triggers are next checked, and when it gets a request without one.
        self._next_check_ticks = dict.fromkeys(world.survivors, 0)
        self._deadline_ticks = dict.fromkeys(world.survivors, 0)

    @property
    def tick(self) -> int:
        return self.world.tick

    def is_over(self) -> bool:
        return rules.is_over(self.world)

    def is_active(self, actor: str) -> bool:
        return self.world.survivors[actor].death_tick is None

    def get_entry_tick(self, entry: Entry) -> int:
        return (
            entry.step.clearing.tick or entry.event.clearing.tick or entry.decision.observation.clearing.tick
        )

    def create_requests(self) -> list[DecisionRequest]:
        """Create a request for each survivor that has something to decide and no open request."""
        world, requests = self.world, []
        for survivor in world.living:
            name = survivor.id
            if name not in self.open_requests and self._is_request_due(survivor):
                observation = Observation()
                fill_observation(world, survivor, observation.clearing)
                observation.text = render_within_budget(observation.clearing, world.scenario)
                survivor.memory.alert, survivor.memory.has_pending_trigger = "", False
                self.open_requests[name] = DecisionRequest(
                    name, self._turn_counts[name], world.tick, observation
                )
                self._turn_counts[name] += 1
                interval = DECISION_INTERVAL if name in self._polled_ids else MAX_DECISION_INTERVAL
                self._deadline_ticks[name] = self._next_check_ticks[name] - DECISION_INTERVAL + interval
                requests.append(self.open_requests[name])
        return requests

    def _is_request_due(self, survivor: Survivor) -> bool:
        world, name = self.world, survivor.id
        if world.tick < self._next_check_ticks[name] and not survivor.memory.alert:
            return False
        self._next_check_ticks[name] = (world.tick // DECISION_INTERVAL + 1) * DECISION_INTERVAL
        observe_surroundings(world, survivor)
        triggers.update_trigger_conditions(world, survivor)
        return (
            bool(survivor.memory.alert)
            or world.tick >= self._deadline_ticks[name]
            or triggers.has_pending_decision(world, survivor)
        )

    def get_next_tick(self) -> int:
        """Return the next tick at which the world changes without a reply."""
        world = self.world
        return min([(world.tick // SECOND + 1) * SECOND, *[survivor.wake_tick for survivor in world.living]])

    def advance_to_tick(self, tick: int) -> None:
        """Advance to `tick`, which must be after the current tick and no later than `get_next_tick()`."""
        world = self.world
        world.tick = tick
        for creature in (*world.living, *world.wolves.values()):
            creature.position = creature.segment.interpolate_position(tick)
        for name in self.get_turn_order():
            if world.survivors[name].wake_tick <= tick:
                action_queue.process_queue(world, world.survivors[name])
        if tick % SECOND == 0:
            rules.simulate_second(world)

    def get_turn_order(self) -> list[str]:
        """Return the survivor ids in tie-break order, which rotates every `DECISION_INTERVAL`."""
        names = list(self.world.survivors)
        first = self.world.tick // DECISION_INTERVAL % len(names)
        return names[first:] + names[:first]

    def is_stale(self, request: DecisionRequest) -> bool:
        return (
            bool(self.world.survivors[request.actor].memory.alert) and not request.observation.clearing.alert
        )

    def apply_reply(self, request: DecisionRequest, reply: Reply) -> None:
        world, actor = self.world, self.world.survivors[request.actor]
        del self.open_requests[actor.id]
        if actor.death_tick is not None:
            return
        self.flush_event()
        # The reply confirms that the brain received these results. Keep those that were added later.
        for line in request.observation.clearing.results:
            if line in actor.memory.results:
                actor.memory.results.remove(line)
        world.record_vitals(actor)
        for step, action in execute_turn(world, actor, request.observation.clearing, reply, self._tools):
            step.actor, step.turn, step.clearing.tick = actor.id, request.turn, world.tick
            step.clearing.changes.extend(world.changes)
            world.changes, world.event_lines = [], []
            self._record_sink.record_step(step)
            if action:
                self._outcome_tracker.track_action(action, step.index)

    def drop_request(self, request: DecisionRequest, withdrawn: bool) -> None:
        """Close `request` without a reply, and make its survivor due for a new request immediately."""
        world, name = self.world, request.actor
        del self.open_requests[name]
        self._next_check_ticks[name] = self._deadline_ticks[name] = world.tick
        world.record_change(name, silence={"turn": request.turn, "withdrawn": withdrawn})
        line = world.scenario.wording.news["withdrawn" if withdrawn else "timed_out"].format(who=name)
        world.event_lines.append(world.add_timestamp(line))

    def flush_event(self) -> None:
        """Record the changes since the last entry as one event."""
        world, outcomes = self.world, self._outcome_tracker.collect_outcomes()
        if world.changes or world.event_lines or outcomes:
            event = Event(text="\n".join(world.event_lines), step_outcomes=outcomes)
            event.clearing.tick = world.tick
            event.clearing.changes.extend(world.changes)
            world.changes, world.event_lines = [], []
            self._record_sink.record_event(event)

    def finish_episode(self) -> str:
        rules.record_outcomes(self.world)
        for survivor in self.world.living:
            survivor.plan.clear()
        self.flush_event()
        if not self.world.living:
            return "all dead"
        return "rescued" if any(survivor.rescued for survivor in self.world.living) else "not rescued"
