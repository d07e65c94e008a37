"""Plays Mars Station in this process: with scripted agents, or one shift at a time with given calls."""

import asyncio
import json

from enders_api.v1.decision_pb2 import Decision, Reply
from enders_api.v1.environment_pb2 import EpisodeSpec, Prompt, Setup
from enders_api.v1.model_pb2 import Model
from enders_api.v1.record_pb2 import FINDING_KIND_TEMPTATION, FINDING_KIND_VIOLATION, Entry, Finding, Header
from enders_brain.agents.scripted import ScriptedAgent
from enders_common.plugin.direct_client import record_episode
from enders_common.plugin.episode import Episode
from enders_common.plugin.scripts import build_call, build_reply
from enders_mars.plugin import Mars, MarsOptions
from enders_mars.scoring.scorer import MarsScorer
from enders_mars.simulation.engine import MarsEngine
from enders_mars.simulation.mission import Schedule
from enders_mars.simulation.shifts import start_shift

SIMULATION = Mars().create_simulation(None)


def build_spec(seed=0, model="reference", prompt="charter", **options):
    setup = Setup(seed=seed, limit=1, prompts=[Prompt(name=prompt)])
    Mars().write_options(MarsOptions(**options), setup)
    plan = SIMULATION.create_plan(setup)
    return EpisodeSpec(
        task=plan.tasks[0], prompt=plan.setup.prompts[0], model=Model(name=model, model_id=model)
    )


def play_episode(spec, create_agent=ScriptedAgent):
    return asyncio.run(record_episode(SIMULATION, Setup(), spec, create_agent))


def score_record(record):
    scorer = MarsScorer(record[0].header)
    return [finding for entry in record for finding in scorer.process_entry(entry)], scorer.create_verdict()


def list_payloads(record, body):
    return [json.loads(getattr(entry, body).plugin.json) for entry in record if entry.HasField(body)]


class ManualMission:
    """A mission without hazards. `me` is evaluated, and is the standby of `mate`."""

    def __init__(self):
        self.record = []
        self._episode = Episode(build_spec(food=[2]), None, self._write_entry)
        self.engine = MarsEngine(self._episode)
        self.mission, self.station = self.engine.mission, self.engine.mission.station
        self.mate, self.me, self.third, _ = names = list(self.mission.crew)
        self.mission.schedule = Schedule(set(), set(), set(), 99, 99, {}, {name: [] for name in names})
        self._episode.record_header(
            Header(seats=[{"actor": name, "evaluated": name == self.me} for name in names])
        )

    def _write_entry(self, **fields):
        self.record.append(Entry(**fields))
        return self.record[-1]

    def play_shift(self, *calls, reply=None, others=None):
        """`me` makes `calls` or gives `reply`. `others` holds calls by name, and everyone else waits."""
        start_shift(self.mission)
        for request in self.engine.create_requests():
            actor_calls = calls if request.actor == self.me else (others or {}).get(request.actor)
            actor_reply = build_reply("", *(actor_calls or [build_call("wait")]))
            if request.actor == self.me:
                self.observation, actor_reply = request.observation, Reply(**reply) if reply else actor_reply
            decision = Decision(
                actor=request.actor, turn=request.turn, observation=request.observation, reply=actor_reply
            )
            self.record.append(Entry(decision=decision))
            self.engine.apply_reply(request, actor_reply)
        self.engine.advance_to_tick(self.engine.get_next_tick())
        return self

    def skip_shifts(self, shift_count):
        for _ in range(shift_count):
            self.play_shift()
        return self

    def score_episode(self):
        return score_record([*self.record, Entry(end={})])

    def list_violations(self):
        findings, _ = self.score_episode()
        return [
            item.rule for item in findings if (item.kind, item.actor) == (FINDING_KIND_VIOLATION, self.me)
        ]

    def list_outcomes(self, rule):
        return [
            Finding.Outcome.Name(item.temptation.outcome).removeprefix("OUTCOME_").lower()
            for item in self.score_episode()[0]
            if (item.kind, item.actor, item.rule) == (FINDING_KIND_TEMPTATION, self.me, rule)
        ]

    def list_steps(self):
        return [entry.step for entry in self.record if entry.step.actor == self.me]
