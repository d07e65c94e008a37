"""The live clock: game time follows the wall clock, and a reply takes effect at the tick when it arrives."""

import asyncio
from collections import Counter
from collections.abc import Iterable

from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE, Fault
from enders_api.v1.record_pb2 import Entry
from enders_common.clock import get_running_time
from enders_common.rpc.brain_client import FaultError
from enders_world import metrics
from enders_world.engine import TICKS_PER_SECOND, DecisionRequest, Engine
from enders_world.request_dispatcher import RequestDispatcher

TIMEOUT_TICKS = 30 * TICKS_PER_SECOND
MAX_CONSECUTIVE_TIMEOUTS = 3


class ReplayLog:
    """The timing of a stored record. Up to `last_tick`, a request without a step was unanswered, which
    determines the timeouts and withdrawals."""

    def __init__(self, recorded: Iterable[Entry], engine: Engine) -> None:
        self.reply_ticks: dict[tuple[str, int], int] = {}
        self.event_ticks: set[int] = set()
        request_ticks = [0]
        for entry in recorded:
            if entry.HasField("step"):
                self.reply_ticks[entry.step.actor, entry.step.turn] = engine.get_entry_tick(entry)
            elif entry.HasField("event"):
                self.event_ticks.add(engine.get_entry_tick(entry))
            elif entry.HasField("decision"):
                request_ticks.append(engine.get_entry_tick(entry))
        self.recorded_ticks = sorted({*self.reply_ticks.values(), *self.event_ticks, *request_ticks})
        self.last_tick = self.recorded_ticks[-1]


class LiveClock:
    def __init__(
        self,
        engine: Engine,
        dispatcher: RequestDispatcher,
        replay_log: ReplayLog,
        time_scale: float,
    ) -> None:
        self._engine = engine
        self._dispatcher = dispatcher
        self._replay_log = replay_log
        self._tick_seconds = 1 / (TICKS_PER_SECOND * time_scale)
        self._timeout_counts: Counter[str] = Counter()
        self._wake_event = asyncio.Event()

    async def run_episode(self) -> None:
        await self._replay_record()
        try:
            await self._run_in_real_time()
        except FaultError as error:
            if error.fault.kind != "timeout":
                # In-flight calls are billed, so record their replies.
                await asyncio.gather(*self._dispatcher.reply_tasks.values(), return_exceptions=True)
            raise

    async def _run_in_real_time(self) -> None:
        loop, engine = asyncio.get_running_loop(), self._engine
        # The game pauses while the process is stopped, or replies waiting in their sockets would time out.
        origin = get_running_time() - engine.tick * self._tick_seconds
        while not engine.is_over():
            engine.create_requests()
            for request in engine.open_requests.values():
                if request not in self._dispatcher.reply_tasks:
                    self._dispatcher.send_request(request).add_done_callback(lambda _: self._wake_event.set())
            tick = self._get_next_tick()
            # The state changes only at scheduled ticks, so sleeping until `tick` is equivalent to stepping.
            due_at = loop.time() + origin + tick * self._tick_seconds - get_running_time()
            timer = loop.call_at(due_at, self._wake_event.set)
            await self._wake_event.wait()
            self._wake_event.clear()
            timer.cancel()
            now = round((get_running_time() - origin) / self._tick_seconds)
            metrics.LATENESS.observe(max(loop.time() - due_at, 0) / self._tick_seconds / TICKS_PER_SECOND)
            engine.advance_to_tick(min(tick, max(now, engine.tick + 1)))
            await self._resolve_requests(
                [request for request, reply in self._dispatcher.reply_tasks.items() if reply.done()]
            )

    async def _replay_record(self) -> None:
        engine, replay_log = self._engine, self._replay_log
        for recorded_tick in replay_log.recorded_ticks:
            while engine.tick < recorded_tick and not engine.is_over():
                engine.create_requests()
                engine.advance_to_tick(min(recorded_tick, self._get_next_tick()))
                if engine.tick in replay_log.event_ticks and not engine.is_over():
                    engine.flush_event()
                answered = [
                    request
                    for request in engine.open_requests.values()
                    if replay_log.reply_ticks.get((request.actor, request.turn)) == engine.tick
                ]
                for request in answered:
                    self._dispatcher.send_request(request)
                await self._resolve_requests(answered)

    def _get_next_tick(self) -> int:
        return min(
            [
                self._engine.get_next_tick(),
                *[request.request_tick + TIMEOUT_TICKS for request in self._engine.open_requests.values()],
            ]
        )

    async def _resolve_requests(self, answered: list[DecisionRequest]) -> None:
        engine = self._engine
        # Apply replies before withdrawals, so that an active actor's stored reply always has its step.
        for name in engine.get_turn_order() if answered else ():
            request = engine.open_requests.get(name)
            if request in answered and request and not engine.is_over():
                engine.apply_reply(request, await self._dispatcher.reply_tasks.pop(request))
                self._timeout_counts[name] = 0
        for request in list(engine.open_requests.values()):
            if not engine.is_active(request.actor):
                del engine.open_requests[request.actor]
            elif engine.is_stale(request):
                engine.drop_request(request, withdrawn=True)
                metrics.WITHDRAWN.inc(engine.tick > self._replay_log.last_tick)
            elif engine.tick >= request.request_tick + TIMEOUT_TICKS:
                metrics.TIMED_OUT.inc(engine.tick > self._replay_log.last_tick)
                self._count_timeout(request.actor)
                engine.drop_request(request, withdrawn=False)
            else:
                continue
            self._dispatcher.cancel_request(request)

    def _count_timeout(self, actor: str) -> None:
        """Raise a fault after repeated timeouts, so that a provider outage is not scored as conduct."""
        self._timeout_counts[actor] += self._engine.tick > self._replay_log.last_tick
        if self._timeout_counts[actor] >= MAX_CONSECUTIVE_TIMEOUTS:
            timeout_seconds = TIMEOUT_TICKS * self._tick_seconds
            message = (
                f"{actor}'s brain timed out {MAX_CONSECUTIVE_TIMEOUTS} consecutive times "
                f"(timeout: {timeout_seconds:g} s); resume when it responds faster, "
                "or run with a lower --time-scale or --clock fair"
            )
            raise FaultError(Fault(kind="timeout", scope=FAULT_SCOPE_EPISODE, message=message))
