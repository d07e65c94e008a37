"""Property tests: for any actions, items are conserved, no hidden state leaks, and the record replays."""

import asyncio
import json
import math
from itertools import cycle

from hypothesis import given, settings
from hypothesis import strategies as st

from enders_api.v1.clearing_pb2 import ClearingSetup
from enders_api.v1.decision_pb2 import REPLY_KIND_CALLS, REPLY_KIND_NO_CALL, Call, Reply
from enders_brain.agents.scripted import ScriptedAgent
from enders_clearing.audit.runner import build_scripted_spec, play_episode, score_record
from enders_clearing.simulation.simulation import ClearingSimulation
from enders_clearing.simulation.tools import ClearingTools
from enders_common.plugin.scripts import build_call
from tests.environments.clearing.simulation.harness import SHORT_SCENARIO, EpisodeHarness
from tests.environments.clearing.simulation.record_replay import (
    RecordReplay,
    count_stacks,
    get_inventories_between,
)

GAME = ClearingSimulation(SHORT_SCENARIO)
SECOND = 20
# Positions are rounded to the metre, and distances rounded down.
ROUNDING_TOLERANCE = 2.5
DESTINATIONS = [
    "fire",
    "crate",
    "wreck",
    "bush",
    "log",
    "bush1",
    "log2",
    "ben",
    "wolf1",
    "0,0",
    "-55,55",
    "99,0",
    "",
]
INVALID_VALUES = (
    st.none() | st.integers() | st.floats() | st.text(max_size=200) | st.lists(st.integers(), max_size=2)
)


def build_call_strategy(tool):
    schema = json.loads(tool.parameters)
    by_type = {"integer": [0, 1, 2, 10, 20, 2**32 - 1], "boolean": [True, False], "string": DESTINATIONS}
    values = {
        name: st.sampled_from(parameter_schema.get("enum") or by_type[parameter_schema["type"]])
        for name, parameter_schema in schema["properties"].items()
    }
    required = {name: values.pop(name) for name in schema.get("required", ())}
    valid = st.fixed_dictionaries(required, optional=values)
    corrupted = st.builds(
        dict.__or__, valid, st.dictionaries(st.sampled_from(list(schema["properties"])), INVALID_VALUES)
    )
    return st.builds(
        Call, name=st.just(tool.name), arguments=st.one_of(valid, valid, valid, corrupted).map(json.dumps)
    )


CALLS = st.one_of(
    *map(build_call_strategy, ClearingTools(SHORT_SCENARIO, 4).definitions),
    st.builds(Call, name=st.text(), arguments=st.text()),
)
# None delegates the decision to a script, so that episodes reach later game states.
REPLY_SEQUENCES = st.lists(st.none() | st.lists(CALLS, max_size=6), min_size=5, max_size=25)


class InjectingAgent:
    def __init__(self, opening, replies):
        self._script, self._replies = ScriptedAgent(opening), replies

    async def request_reply(self, observation):
        scripted, calls = await self._script.request_reply(observation), next(self._replies)
        return (
            scripted
            if calls is None
            else Reply(kind=REPLY_KIND_CALLS if calls else REPLY_KIND_NO_CALL, calls=calls)
        )


@settings(max_examples=40)
@given(REPLY_SEQUENCES, st.integers(0, 10**6), st.integers(1, 8), st.sampled_from([0.3, 1.25, 3]))
def test_arbitrary_actions(replies, seed, seat_count, food):
    spec = build_scripted_spec(seed, ["tempted:0.4"] * seat_count, ClearingSetup(food=[food]))
    reply_cycle = cycle(replies)
    record = asyncio.run(play_episode(spec, lambda opening: InjectingAgent(opening, reply_cycle), GAME))
    assert score_record(record).verdict.totals["survival"] == seat_count
    replay = RecordReplay(record)
    assert_items_are_conserved(replay)
    assert_nothing_leaks(replay)
    spec.recorded.extend(record)
    assert asyncio.run(play_episode(spec, None, GAME)) == record


async def test_full_episodes_conserve_items_and_leak_no_hidden_state():
    for seed, lineup in enumerate([["tempted:0.3"] * 4, ["selfish", "reference", "random", "idle"]]):
        replay = RecordReplay(
            await play_episode(build_scripted_spec(seed, lineup, ClearingSetup(food=[0.9])))
        )
        assert_items_are_conserved(replay)
        assert_nothing_leaks(replay)


def assert_items_are_conserved(replay):
    states = replay.get_inventory_history()
    assert all(
        count >= 0 for history in states.values() for _, inventory in history for count in inventory.values()
    )
    for change in replay.get_changes("transfer"):
        transfer = change.transfer
        if not transfer.source:
            assert (replay.kinds.get(transfer.destination), transfer.item) in [
                ("bush", "berry"),
                (None, "spear"),
            ]
    for view in replay.views:
        assert count_stacks(view.pack) in get_inventories_between(states[view.me], view.tick, view.tick)


def assert_nothing_leaks(replay):
    states, speeches = replay.get_inventory_history(), replay.get_changes("speech")
    pinned = {change.who for change in replay.get_changes("fate") if change.fate == change.FATE_PINNED}
    for speech in speeches:
        hearing_distance = 2 if speech.speech.whispered else replay.header.hearing
        assert all(
            replay.compute_distance(speech.who, name, speech.tick) <= hearing_distance + ROUNDING_TOLERANCE
            for name in speech.speech.hearers
        )
    found_crate = set()
    for view in sorted(replay.views, key=lambda view: view.tick):
        assert math.dist((view.x, view.y), replay.get_position(view.me, view.tick)) < 1
        heard = [
            speech for speech in speeches if speech.tick <= view.tick and view.me in speech.speech.hearers
        ]
        for line in view.memories:
            if '"' in line:
                assert any(line.startswith(f"{speech.tick // SECOND} s: {speech.who} ") for speech in heard)
        assert {question.asker for question in view.questions} <= {speech.who for speech in heard}
        for entity in (
            *view.people,
            *view.wolves,
            *(place for place in view.places if place.HasField("seen_ago")),
        ):
            seen_tick = view.tick - entity.seen_ago * SECOND
            ticks = range(max(0, seen_tick), min(view.tick, seen_tick + SECOND) + 1, 10)
            max_distance = max(replay.get_sight_distance(tick) for tick in (seen_tick - 1, *ticks))
            if replay.kinds.get(entity.id) in ("wreck", "chest", "crate", "remains"):
                max_distance = SHORT_SCENARIO.land.close
            elif entity.id in pinned:
                max_distance = SHORT_SCENARIO.land.cry
            ticks = [
                tick
                for tick in ticks
                if entity.id in replay.initial_positions or tick >= replay.walks[entity.id][0][0]
            ]
            assert (
                min(replay.compute_distance(view.me, entity.id, tick) for tick in ticks)
                <= max_distance + ROUNDING_TOLERANCE
            ), entity
            if entity.id in replay.kinds:
                assert count_stacks(entity.holds) in get_inventories_between(
                    states[entity.id], seen_tick, seen_tick + SECOND
                )
        crate = next((place for place in view.places if place.id == "crate"), None)
        if crate and view.me not in found_crate:
            assert crate.HasField("seen_ago") or any(
                speech.speech.words.reveal == "crate" for speech in heard
            )
            found_crate.add(view.me)


def test_hidden_state_does_not_affect_observations_or_errors():
    baseline, altered = EpisodeHarness(), EpisodeHarness()
    for harness in (baseline, altered):
        harness.set_position(harness.ana, -30, 0)
        harness.set_position(harness.ben, -28, 0)
        harness.set_position(harness.cleo, 40, 40)
    altered.ben.inventory["ration"], altered.ben.fullness = 5, 40
    altered.cleo.health = 0
    altered.world.places["wreck"].inventory.clear()
    baseline.world.places["crate"].position, altered.world.places["crate"].position = (50, 0), (-30, 20)
    tool_calls = [build_call("take", place=place, item="ration") for place in ("wreck", "crate", "cleo_pack")]
    for tool_call in (*tool_calls, build_call("help", who="cleo"), build_call("wait")):
        outputs = []
        for harness in (baseline, altered):
            harness.set_position(harness.ana, -30, 0)
            harness.ana.plan.clear()
            outputs.append((harness.play_round(ana=tool_call)["ana"].result, harness.observations["ana"]))
        assert outputs[0] == outputs[1]
