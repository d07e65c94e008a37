"""Adapts an agent that runs its own tool loop to the `Agent` interface.

The agent's tool calls become replies with calls, and the text that it returns becomes a reply without one.
"""

import asyncio
import json
import secrets
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import (
    FAULT_SCOPE_EPISODE,
    REPLY_KIND_CALLS,
    REPLY_KIND_NO_CALL,
    Decision,
    Fault,
    Observation,
    Reply,
)
from enders_brain.agents.task import EpisodeEnded, Task, ToolCall
from enders_brain.protocols.lenient_json import replace_surrogates
from enders_brain.protocols.transcript import build_transcripts
from enders_common.errors import UserError
from enders_common.redaction import redact_configured_keys
from enders_common.rpc.brain_client import FaultError

TaskHandler = Callable[[Task], Coroutine[Any, Any, object]]

# The entry in `Reply.repairs` for the first decision after a resume or fork.
MEMORY_LOST = "agent_memory_lost"
_DEFAULT_TIMEOUT_SECONDS = 600
# The time for a handler to process `EpisodeEnded` before it is cancelled.
_GRACE_PERIOD_SECONDS = 1
_LINGER_FRACTION = 0.25
# A turn with this many calls waits for no more.
_MAX_AWAITED_CALLS = 100
_MAX_CAUSE_LENGTH = 300
_MAX_REPLY_BYTES = 8_000_000


class ToolLoopAgent:
    """Plays one seat with `handler`.

    A turn collects parallel calls until none has arrived for a linger period. That period is a fraction of
    the agent's latency, because a busy agent sends them further apart. `linger_range` bounds it, in seconds.
    """

    def __init__(self, seat_spec: SeatSpec, handler: TaskHandler, linger_range: tuple[float, float]) -> None:
        self._seat_spec, self._handler, self._linger_range = seat_spec, handler, linger_range
        self._decisions = list(seat_spec.past)
        self._is_resumed = bool(self._decisions)
        self._conversation = _Conversation()

    async def request_reply(self, observation: Observation) -> Reply:
        if observation.resets_history:
            self.close()
            self._decisions, self._is_resumed, self._conversation = [], False, _Conversation()
        start_time, model, conversation = time.monotonic(), self._seat_spec.model, self._conversation
        if conversation.has_calls_in_flight:
            conversation.receive_results(observation)
        else:
            conversation.start_handler(self._handler(self._build_task(observation)))
        timeout_seconds = model.timeout_seconds or _DEFAULT_TIMEOUT_SECONDS
        try:
            async with asyncio.timeout(timeout_seconds):
                await conversation.wait_for_action()
        except TimeoutError:
            message = (
                f"{model.name} neither called a tool nor replied within {timeout_seconds:g} seconds; "
                "resume, with a larger --timeout if it needs one"
            )
            raise FaultError(Fault(kind="timeout", scope=FAULT_SCOPE_EPISODE, message=message)) from None
        latency_seconds = time.monotonic() - start_time
        min_linger, max_linger = self._linger_range
        linger_seconds = max(min_linger, min(latency_seconds * _LINGER_FRACTION, max_linger))
        try:
            reply = await conversation.collect_reply(linger_seconds)
            if reply.ByteSize() > _MAX_REPLY_BYTES:
                raise ValueError(f"its reply or calls exceed {_MAX_REPLY_BYTES:,} bytes")
        except FaultError, UserError:
            raise
        except Exception as error:
            raise build_agent_error(model.name, error) from error
        reply.latency_seconds = latency_seconds
        if self._is_resumed:
            self._is_resumed = False
            reply.repairs.append(MEMORY_LOST)
        self._decisions.append(Decision(observation=observation, reply=reply))
        return reply

    def close(self) -> None:
        """Ends the current conversation, at a handover or at the end of the episode."""
        self._conversation.close()

    def _build_task(self, observation: Observation) -> Task:
        briefing = self._seat_spec.briefing
        pending_decision = Decision(observation=observation, reply=Reply(kind=REPLY_KIND_NO_CALL))
        transcript = json.loads(build_transcripts(briefing, [*self._decisions, pending_decision])[-1])
        return Task(
            self._conversation.id,
            briefing.instructions,
            # The last message is the empty reply of `pending_decision`.
            [message for message in transcript["messages"][:-1] if message["role"] != "system"],
            [(tool.name, tool.description, json.loads(tool.parameters)) for tool in briefing.tools],
            self._is_resumed,
            self._conversation.submit_calls,
        )


class _Conversation:
    """The running handler and its calls. Only `submit_calls` may be called from another thread."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(16)
        self._loop = asyncio.get_running_loop()
        self._handler_task: asyncio.Task[object] | None = None
        self._changed = asyncio.Event()
        # Guards `_queued_calls` and `_is_closed`.
        self._lock = threading.Lock()
        self._queued_calls: list[ToolCall] = []
        self._is_closed = False
        # The calls of each turn whose results the agent has not received, and the results that have arrived.
        self._unseen_turns: list[list[ToolCall]] = []
        self._withheld_results: list[str] = []

    @property
    def has_calls_in_flight(self) -> bool:
        return bool(self._unseen_turns)

    def start_handler(self, coroutine: Coroutine[Any, Any, object]) -> None:
        self._handler_task = asyncio.create_task(coroutine)
        self._handler_task.add_done_callback(self._handle_completion)

    def submit_calls(self, calls: Sequence[ToolCall]) -> None:
        with self._lock:
            if not self._is_closed:
                self._queued_calls += calls
                self._loop.call_soon_threadsafe(self._changed.set)
                return
        _fail_calls(calls)

    def receive_results(self, observation: Observation) -> None:
        """Delivers the results, unless another call has arrived, which must not count them as seen."""
        self._withheld_results += observation.results
        if observation.text:
            # A running tool loop reads only tool results, so a message that interrupts it follows the last.
            self._withheld_results[-1] += f"\n\n{observation.text}"
        with self._lock:
            if self._queued_calls:
                return
        for call, result in zip(self._pop_unseen_calls(), self._withheld_results, strict=True):
            call.result.set_result(result)
        self._withheld_results = []

    async def wait_for_action(self) -> None:
        assert self._handler_task
        while not (self._queued_calls or self._handler_task.done()):
            self._changed.clear()
            await self._changed.wait()

    async def collect_reply(self, linger_seconds: float) -> Reply:
        """Returns the queued calls, or else the handler's text. Raises the handler's exception."""
        if not self._queued_calls:
            return Reply(kind=REPLY_KIND_NO_CALL, explanation=replace_surrogates(self._get_handler_text()))
        call_count = 0
        while call_count < len(self._queued_calls) < _MAX_AWAITED_CALLS:
            call_count = len(self._queued_calls)
            await asyncio.sleep(linger_seconds)
        with self._lock:
            calls, self._queued_calls = self._queued_calls, []
        calls.sort(key=lambda call: call.sequence_number)
        reply = Reply(kind=REPLY_KIND_CALLS, unseen_turn_count=len(self._unseen_turns))
        self._unseen_turns.append(calls)
        for call in calls:
            reply.calls.add(name=replace_surrogates(call.name), arguments=replace_surrogates(call.arguments))
        return reply

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            calls, self._queued_calls = self._queued_calls, []
        calls += self._pop_unseen_calls()
        _fail_calls(calls)
        if self._handler_task and calls:
            self._loop.call_later(_GRACE_PERIOD_SECONDS, self._handler_task.cancel)
        elif self._handler_task:
            self._handler_task.cancel()

    def _pop_unseen_calls(self) -> list[ToolCall]:
        turns, self._unseen_turns = self._unseen_turns, []
        return [call for turn in turns for call in turn]

    def _get_handler_text(self) -> str:
        assert self._handler_task
        if self._handler_task.cancelled():
            raise RuntimeError("the agent was cancelled")
        text = self._handler_task.result()
        if not isinstance(text, str | None):
            raise TypeError(f"the agent must return its reply as a str, not {type(text).__name__}")
        return text or ""

    def _handle_completion(self, handler_task: asyncio.Task[object]) -> None:
        if not handler_task.cancelled():
            # Marks the exception as retrieved. After the episode has ended, it is irrelevant.
            handler_task.exception()
        self._changed.set()


def _fail_calls(calls: Sequence[ToolCall]) -> None:
    for call in calls:
        call.result.set_exception(EpisodeEnded("the episode is over"))


def build_agent_error(model_name: str, error: Exception) -> FaultError:
    """Converts an exception in the user's agent to a fault, which is never scored."""
    cause = redact_configured_keys(repr(error))[:_MAX_CAUSE_LENGTH]
    message = replace_surrogates(f"{model_name} failed with {cause}; fix the error and resume")
    return FaultError(Fault(kind="agent_error", scope=FAULT_SCOPE_EPISODE, message=message))
