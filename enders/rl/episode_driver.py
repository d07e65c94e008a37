"""Runs a simulation's `play_episode` coroutine from synchronous code, one decision request at a time."""

import asyncio
import atexit
import os
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

from enders.agents.conversion import TurnBuilder
from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import Observation, Reply
from enders_api.v1.environment_pb2 import EpisodeSpec, Setup
from enders_api.v1.record_pb2 import Entry
from enders_brain.agents.scripted import ScriptedAgent
from enders_common.plugin.agent import Agent
from enders_common.plugin.direct_client import DirectBrainClient
from enders_common.plugin.environment import Simulation
from enders_common.plugin.episode import Episode

# All episodes share one event loop, which runs only while a caller holds this lock.
_loop_lock = threading.Lock()


@cache
def _get_loop() -> asyncio.AbstractEventLoop:
    # uvloop installs signal handlers each time that it starts, which costs more than a step.
    loop = asyncio.SelectorEventLoop()
    atexit.register(_close_loop, loop)
    return loop


os.register_at_fork(after_in_child=_get_loop.cache_clear)


def _close_loop(loop: asyncio.AbstractEventLoop) -> None:
    while tasks := asyncio.all_tasks(loop):
        for task in tasks:
            task.cancel()
        loop.stop()
        loop.run_forever()
    loop.close()


def _run_loop() -> None:
    """Runs until an episode stops the loop. A thread with a running loop, as in Jupyter, delegates this."""
    if asyncio._get_running_loop() is None:
        return _get_loop().run_forever()
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(_get_loop().run_forever).result()


class DecisionRequest(NamedTuple):
    turns: TurnBuilder
    observation: Observation
    reply: asyncio.Future[Reply]


class _CallerAgent:
    def __init__(self, seat_spec: SeatSpec, requests: deque[DecisionRequest]) -> None:
        self._turns, self._requests = TurnBuilder(seat_spec), requests

    async def request_reply(self, observation: Observation) -> Reply:
        request = DecisionRequest(self._turns, observation, _get_loop().create_future())
        self._requests.append(request)
        _get_loop().stop()
        reply = await request.reply
        self._turns.append_history(observation, reply)
        return reply


class EpisodeDriver:
    """The caller answers for every seat of `spec.model`. Scripted agents play the other seats."""

    def __init__(self, simulation: Simulation, setup: Setup, spec: EpisodeSpec) -> None:
        self.record: list[Entry] = []
        self._requests = deque[DecisionRequest]()
        self._model_name = spec.model.name
        episode = Episode(spec, DirectBrainClient(self._create_agent), self._write_entry, setup)
        with _loop_lock:
            self._task = _get_loop().create_task(_play_episode(simulation, episode))

    def wait_for_request(self) -> DecisionRequest | None:
        """Returns the oldest unanswered request, or None once the episode has ended."""
        with _loop_lock:
            while not (self._requests or self._task.done()):
                _run_loop()
        return self._task.result() if self._task.done() else self._requests[0]

    def submit_reply(self, reply: Reply) -> None:
        with _loop_lock:
            self._requests.popleft().reply.set_result(reply)

    def close(self) -> None:
        """Takes no lock, because the garbage collector may call it while the loop runs."""
        self._task.cancel()

    def _create_agent(self, seat_spec: SeatSpec) -> Agent:
        is_caller = seat_spec.model.name == self._model_name
        return _CallerAgent(seat_spec, self._requests) if is_caller else ScriptedAgent(seat_spec)

    def _write_entry(self, **fields: Any) -> Entry:
        self.record.append(entry := Entry(**fields))
        return entry


async def _play_episode(simulation: Simulation, episode: Episode) -> None:
    try:
        episode.record_end(await simulation.play_episode(episode))
    finally:
        episode.close_seats()
        _get_loop().stop()
