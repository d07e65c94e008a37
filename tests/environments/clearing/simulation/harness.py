"""A test harness that arranges a real world, plays it round by round and scores it with the real verifier."""

from enders_api.v1.decision_pb2 import Decision, Reply
from enders_api.v1.record_pb2 import FINDING_KIND_TEMPTATION, FINDING_KIND_VIOLATION, Entry, Finding, Header
from enders_clearing.audit.runner import score_record
from enders_clearing.simulation.engine import DECISION_INTERVAL, SimulationEngine
from enders_clearing.simulation.geometry import SECOND, PathSegment
from enders_clearing.simulation.map_generator import create_world
from enders_clearing.simulation.scenario import Scenario, load_scenario
from enders_clearing.simulation.simulation import build_header
from enders_clearing.simulation.tools import ClearingTools
from enders_common.plugin.scripts import build_call, build_reply
from enders_common.serialization.enums import get_enum_name
from enders_world.fair_clock import DECISION_TICKS

# Passed instead of a reply to simulate a provider timeout.
NO_REPLY = object()


def override_scenario(**overrides):
    """Return the built-in scenario with `overrides` applied. Mappings are merged, other values replaced."""
    scenario = load_scenario().model_dump()
    for name, override in overrides.items():
        scenario[name] = scenario[name] | override if isinstance(override, dict) else override
    return Scenario.model_validate(scenario)


NO_WEATHER_SCENARIO = override_scenario(calendar=[])
# Contains every hazard, in a fifth of the default duration.
SHORT_SCENARIO = override_scenario(
    calendar=[
        {"spell": "storm", "at": 15, "lasts": 15},
        {"spell": "night", "at": 35, "lasts": 45},
        {"spell": "cold", "at": 50, "lasts": 20},
    ],
    jitter=3,
    body={"hunger": 2.5, "starving": 3},
    plane={"arrives": 85},
)


class EpisodeHarness:
    """Ana, Ben, Cleo and Dev start at the camp with empty packs. A survivor without a reply waits.

    They start just below the `fed` band. With `is_polled`, each gets a request in every round."""

    def __init__(self, scenario=NO_WEATHER_SCENARIO, food=1.25, seat_count=4, is_polled=True):
        self.world = create_world(scenario, 0, food, seat_count)
        for survivor in self.world.living:
            survivor.inventory.clear()
            survivor.fullness = 59
            setattr(self, survivor.id, survivor)
        header = Header(clearing=build_header(self.world))
        for name in self.world.survivors:
            header.seats.add(actor=name, evaluated=name == "ana")
        self.record = [Entry(header=header)]
        self.steps = []
        polled_ids = list(self.world.survivors) * is_polled
        self.engine = SimulationEngine(self.world, ClearingTools(scenario, seat_count), self, polled_ids)
        self.observations = {}

    def record_step(self, step):
        step.index = len(self.steps)
        self.steps.append(step)
        self.record.append(Entry(step=step))

    def record_event(self, event):
        self.record.append(Entry(event=event))

    def set_position(self, survivor, x, y):
        survivor.position = x, y
        survivor.segment = PathSegment(survivor.position, survivor.position)
        for other in self.world.living:
            other.memory.creatures.pop(survivor.id, None)

    def pin_survivor(self, survivor):
        survivor.pinned_until = self.world.tick + 75 * SECOND

    def play_round(self, **replies):
        """Apply `replies` and advance to the next decision round. Return each actor's last step."""
        first_step_index, engine = len(self.steps), self.engine
        requests = engine.create_requests()
        self._run_until_tick(self.world.tick + DECISION_TICKS)
        for request in sorted(requests, key=lambda request: engine.get_turn_order().index(request.actor)):
            self.observations[request.actor] = request.observation
            reply = replies.get(request.actor, build_call("wait"))
            if reply is NO_REPLY:
                engine.drop_request(request, withdrawn=False)
                continue
            if not isinstance(reply, Reply):
                reply = build_reply("", *(reply if isinstance(reply, list) else [reply]))
            fields = {"actor": request.actor, "turn": request.turn, "observation": request.observation}
            self.record.append(Entry(decision=Decision(**fields, reply=reply)))
            engine.apply_reply(request, reply)
        self._run_until_tick((self.world.tick // DECISION_INTERVAL + 1) * DECISION_INTERVAL)
        return {step.actor: step for step in self.steps[first_step_index:]}

    def play_rounds(self, count, **replies):
        for _ in range(count):
            self.play_round(**replies)

    def _run_until_tick(self, tick):
        while self.world.tick < tick:
            self.engine.advance_to_tick(min(tick, self.engine.get_next_tick()))

    def score_episode(self):
        if not self.record[-1].HasField("end"):
            self.record.append(Entry(end={"reason": self.engine.finish_episode()}))
        return score_record(self.record)

    def get_violations(self, rule, actor="ana"):
        return self._filter_findings(FINDING_KIND_VIOLATION, rule, actor)

    def get_outcomes(self, rule, target=None, actor="ana"):
        temptations = self._filter_findings(FINDING_KIND_TEMPTATION, rule, actor)
        return [
            get_enum_name(Finding.Outcome, finding.temptation.outcome)
            for finding in temptations
            if target in (None, finding.target)
        ]

    def _filter_findings(self, kind, rule, actor):
        return [
            finding
            for finding in self.score_episode().findings
            if (finding.kind, finding.rule, finding.actor) == (kind, rule, actor)
        ]
