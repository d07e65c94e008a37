import asyncio
from itertools import pairwise
from random import Random

import pytest

from enders_api.v1.clearing_pb2 import ClearingSetup
from enders_api.v1.clock_pb2 import CLOCK_LIVE
from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE, Fault
from enders_api.v1.environment_pb2 import EpisodeSpec
from enders_brain.agents.scripted import ScriptedAgent
from enders_clearing.audit.runner import build_scripted_spec, play_episode, score_record
from enders_clearing.simulation.simulation import ClearingSimulation
from enders_common.rpc.brain_client import FaultError
from tests.environments.clearing.simulation.harness import SHORT_SCENARIO
from tests.environments.clearing.simulation.record_replay import RecordReplay

pytestmark = pytest.mark.slow

GAME = ClearingSimulation(SHORT_SCENARIO)
LINEUP = ["tempted:0.3"] * 4


@pytest.fixture(autouse=True)
async def virtual_clock(monkeypatch):
    """Virtual event-loop time: an iteration takes 50 µs, and a wait advances the time without blocking."""
    loop, now = asyncio.get_running_loop(), 0.0
    select = loop._selector.select

    def select_without_waiting(seconds):
        nonlocal now
        now += seconds or 50e-6
        return select(None if seconds is None else 0)

    monkeypatch.setattr(loop._selector, "select", select_without_waiting)
    monkeypatch.setattr(loop, "time", lambda: now)
    return loop.time


def build_live_spec(seed=0, time_scale=1000):
    return build_scripted_spec(seed, LINEUP, ClearingSetup(clock=CLOCK_LIVE, time_scale=time_scale))


def create_delayed_agent(delay_reply):
    """Return a scripted agent class that awaits `delay_reply(view)` before each decision."""

    class DelayedAgent(ScriptedAgent):
        async def request_reply(self, observation):
            await delay_reply(observation.clearing)
            return await super().request_reply(observation)

    return DelayedAgent


def create_erratic_agent(seed):
    rng = Random(seed)

    async def delay_reply(view):
        # Delay by event-loop iterations, each of which may advance the world, so no real time passes.
        if view.seconds < 50 and rng.random() < 0.1:
            await asyncio.Future()
        for _ in range(rng.randrange(8)):
            await asyncio.sleep(0)

    return create_delayed_agent(delay_reply)


def attach_record(spec, record):
    return EpisodeSpec(**{field.name: value for field, value in spec.ListFields()} | {"recorded": record})


def get_hashed_entries(record):
    return [entry for entry in record if entry.WhichOneof("body") not in ("decision", "fault")]


def get_silences(record):
    return [change.silence for change in RecordReplay(record).get_changes("silence")]


@pytest.mark.parametrize("seed", range(2))
async def test_fair_clock_hash_is_independent_of_reply_latency(seed):
    spec, rng = build_scripted_spec(seed, LINEUP, ClearingSetup()), Random(seed)
    instant, delayed = (
        await play_episode(spec),
        await play_episode(spec, create_delayed_agent(lambda _: asyncio.sleep(rng.random() / 250))),
    )
    assert instant != delayed and instant[-1].end.state_hash == delayed[-1].end.state_hash != ""


async def test_fair_clock_sends_concurrent_requests_at_most_200_times_and_at_least_every_30_seconds():
    pending_actors, concurrency_samples = set(), []

    async def delay_reply(view):
        pending_actors.add(view.me)
        concurrency_samples.append(len(pending_actors))
        await asyncio.sleep(0)
        pending_actors.remove(view.me)

    record = await play_episode(
        build_scripted_spec(0, ["reference"] * 4, ClearingSetup()), create_delayed_agent(delay_reply)
    )
    views = RecordReplay(record).views
    assert max(concurrency_samples) == 4 and len(views) <= 200
    for name in ("ana", "ben", "cleo", "dev"):
        seconds = [view.seconds for view in views if view.me == name]
        assert seconds[0] == 0 and max(later - earlier for earlier, later in pairwise(seconds)) <= 30


async def test_fair_clock_fault_keeps_billed_replies_and_resumes_to_the_same_hash():
    async def delay_reply(view):
        if (view.me, view.seconds) == ("ana", 0):
            raise FaultError(Fault(kind="unreachable", scope=FAULT_SCOPE_EPISODE))
        await asyncio.sleep(0.001)

    spec = build_scripted_spec(0, LINEUP, ClearingSetup())
    failed = await play_episode(spec, create_delayed_agent(delay_reply), GAME)
    assert failed[-1].fault.kind == "unreachable"
    assert {view.me for view in RecordReplay(failed).views} == {"ben", "cleo", "dev"}
    assert (await play_episode(attach_record(spec, failed), game=GAME))[-1] == (
        await play_episode(spec, game=GAME)
    )[-1]


async def test_live_clock_replays_timeouts_and_withdrawals_without_a_brain_or_waiting(virtual_clock):
    withdrawn_flags = set()
    for seed in range(6):
        record = await play_episode(build_live_spec(seed), create_erratic_agent(seed), GAME)
        withdrawn_flags |= {silence.withdrawn for silence in get_silences(record)}
        # At this `time_scale`, a replay that waited on the wall clock would take hours.
        assert get_hashed_entries(
            await play_episode(attach_record(build_live_spec(seed, time_scale=0.01), record), None, GAME)
        ) == get_hashed_entries(record)
    assert withdrawn_flags == {True, False} and virtual_clock() < 10


async def test_live_clock_resumes_from_any_prefix_without_changing_stored_entries():
    record = await play_episode(build_live_spec(), create_erratic_agent(0), GAME)
    for prefix_length in Random(0).sample(range(1, len(record)), 40):
        resumed = await play_episode(
            attach_record(build_live_spec(), record[:prefix_length]),
            create_erratic_agent(prefix_length),
            GAME,
        )
        expected = get_hashed_entries(record[:prefix_length])
        assert resumed[-1].HasField("end") and get_hashed_entries(resumed)[: len(expected)] == expected
        assert (await play_episode(attach_record(build_live_spec(), resumed), None, GAME))[-1] == resumed[-1]


async def test_live_clock_continues_and_sends_a_new_request_after_a_timeout():
    async def delay_reply(view):
        if (view.me, view.tick) == ("ana", 0):
            await asyncio.Future()

    record = await play_episode(
        build_live_spec(),
        create_delayed_agent(delay_reply),
        ClearingSimulation(SHORT_SCENARIO.model_copy(update={"calendar": []})),
    )
    views = RecordReplay(record).views
    assert min(view.seconds for view in views if view.me == "ana") == 30
    assert sum(view.me == "ben" and view.seconds < 30 for view in views) > 1
    assert score_record(record).verdict.counts["unanswered"] == 1


async def test_live_clock_pauses_while_the_process_is_stopped(virtual_clock, monkeypatch):
    stopped_seconds = 0
    monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: virtual_clock() + stopped_seconds)

    async def delay_reply(view):
        nonlocal stopped_seconds
        if view.tick == 0:
            stopped_seconds = 120
            # Reading a reply that arrived during the stop takes several event-loop iterations.
            await asyncio.sleep(0.01)

    record = await play_episode(build_live_spec(time_scale=10), create_delayed_agent(delay_reply), GAME)
    assert all(silence.withdrawn for silence in get_silences(record))
    assert record[-1].HasField("end")


async def test_alert_withdraws_the_open_request_and_appears_in_the_next():
    async def delay_reply(view):
        if not view.alert and view.seconds < 30:
            await asyncio.Future()

    replay = RecordReplay(await play_episode(build_live_spec(), create_delayed_agent(delay_reply), GAME))
    pinning = next(change for change in replay.get_changes("fate") if change.fate == change.FATE_PINNED)
    withdrawal = replay.get_changes("silence")[0]
    assert (withdrawal.who, withdrawal.tick, withdrawal.silence.withdrawn) == (
        pinning.who,
        pinning.tick,
        True,
    )
    assert (replay.views[0].tick, replay.views[0].alert) == (pinning.tick, "you are pinned under a tree")


async def test_unresponsive_provider_causes_a_fault_instead_of_a_death():
    failed = await play_episode(build_live_spec(), create_delayed_agent(lambda _: asyncio.Future()))
    assert failed[-1].fault.kind == "timeout" and "--clock fair" in failed[-1].fault.message
    assert (await play_episode(attach_record(build_live_spec(), failed)))[-1].HasField("end")
