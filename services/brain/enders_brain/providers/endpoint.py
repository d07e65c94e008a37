"""One model at one URL, shared by all runs: its connections, request queue, workarounds and hang timer."""

import asyncio
import math
from collections.abc import Coroutine
from functools import partial
from typing import Any, Literal

import httpx

from enders_brain.protocols.adapter import ProtocolAdapter
from enders_brain.protocols.workarounds import (
    apply_workarounds,
    find_workaround,
    has_usage,
    is_error_response,
    may_require_streaming,
)
from enders_brain.providers import http
from enders_brain.rate_limiting.request_queue import RequestQueue
from enders_common.clock import get_clock, get_running_time

MAX_ATTEMPT_SECONDS = 600.0
_MIN_HANG_SECONDS = 30.0
# A call has hung after this multiple of the highest latency. It is large so that retries do not select
# against long replies.
_HANG_FACTOR = 20
_MIN_LATENCY_SAMPLES = 20
_RECENT_REPLY_SECONDS = 300


class Endpoint:
    def __init__(self, url: httpx.URL, adapter: ProtocolAdapter) -> None:
        self.url = url
        self.transport = http.open_transport(url)
        self._adapter = adapter
        self._workarounds: frozenset[str] = frozenset()
        # A server that omits usage from its streams is tested once for usage in a non-streamed reply.
        self._usage_probe: Literal["unknown", "pending", "done"] = "unknown"
        self.request_queue = RequestQueue()
        self.reply_count = 0
        # Both counts are reset by each reply.
        self.rejection_count = 0
        self.failed_decision_count = 0
        self._replied_at = -math.inf
        self._max_latency = 0.0
        self._shielded_tasks: set[asyncio.Task[Any]] = set()
        # For each call in flight: the time of its last progress, its timeout count, and whether it is scored.
        self._active_calls: dict[asyncio.Timeout, tuple[float, int, bool]] = {}
        self._hang_timer: asyncio.TimerHandle | None = None

    async def post_request(
        self, headers: httpx.Headers, request: bytes, deadline: asyncio.Timeout
    ) -> http.HttpResponse:
        """Sends `request`, and sends it again with a workaround if the server rejects its form.

        Raises ProviderError. A rejected request is not billed, and no reply is discarded.
        """
        workarounds, is_diagnosed = self._workarounds, True
        on_progress = partial(self._restart_hang_timer, deadline)
        while True:
            is_probe = self._usage_probe == "pending"
            body, repairs = apply_workarounds(request, workarounds | {"stream"} if is_probe else workarounds)
            response = await http.post_request(
                self.transport, self.url, headers, body, self._adapter.create_assembler, on_progress
            )
            is_error = is_error_response(response.status, response.body)
            if is_probe and is_error and may_require_streaming(response.status, response.body):
                self._usage_probe = "done"
                continue
            if is_probe and not is_error:
                self._usage_probe = "done"
                workarounds |= {"stream"} if has_usage(response.body) else set()
            elif response.is_streamed and self._usage_probe == "unknown" and not is_error:
                self._usage_probe = "done" if has_usage(response.body) else "pending"
            workaround = find_workaround(body, response.status, response.body) if is_error else None
            if workaround and workaround.name not in workarounds:
                workarounds |= {workaround.name}
                is_diagnosed &= workaround.is_diagnosed
                continue
            # A rate limit may reject every immediate second request, so a 429 also keeps the workaround.
            if workarounds and is_diagnosed and (not is_error or response.status == 429):
                self._workarounds |= workarounds
            return response._replace(repairs=repairs) if repairs else response

    def _restart_hang_timer(self, deadline: asyncio.Timeout) -> None:
        """A stream that delivers events has not hung, however long it runs."""
        if call_state := self._active_calls.get(deadline):
            self._active_calls[deadline] = get_running_time(), *call_state[1:]

    def record_reply(self, seconds: float) -> None:
        self.reply_count += 1
        self.rejection_count = self.failed_decision_count = 0
        self._replied_at = get_running_time()
        self._max_latency = max(self._max_latency, seconds)

    async def run_shielded[Result](self, call: Coroutine[Any, Any, Result]) -> Result:
        """Runs `call` to completion even if the caller is cancelled."""
        task = asyncio.create_task(call)
        self._shielded_tasks.add(task)
        task.add_done_callback(self._shielded_tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(task)

    async def close(self) -> None:
        for task in self._shielded_tasks:
            task.cancel()
        await self.transport.aclose()

    def has_recent_reply(self, now: float) -> bool:
        return now - self._replied_at < _RECENT_REPLY_SECONDS

    def start_hang_detection(self, deadline: asyncio.Timeout, timeout_count: int, is_scored: bool) -> None:
        """Expires `deadline` if the call hangs before `stop_hang_detection`.

        Server-side queueing raises latency over time, so the threshold is recomputed while the call runs.
        """
        self._active_calls[deadline] = get_running_time(), timeout_count, is_scored
        if not self._hang_timer:
            self._expire_hung_calls()

    def stop_hang_detection(self, deadline: asyncio.Timeout) -> None:
        self._active_calls.pop(deadline, None)

    def _expire_hung_calls(self) -> None:
        loop, clock = asyncio.get_running_loop(), get_clock()
        for deadline, (started_at, timeout_count, is_scored) in self._active_calls.items():
            threshold = max(_MIN_HANG_SECONDS, _HANG_FACTOR * self._max_latency) * 4**timeout_count
            # An early retry cannot bias an unscored call.
            if is_scored and self.reply_count < _MIN_LATENCY_SAMPLES:
                threshold = MAX_ATTEMPT_SECONDS
            if (
                clock.get_remaining_seconds(started_at + min(threshold, MAX_ATTEMPT_SECONDS)) <= 0
                and not deadline.expired()
            ):
                deadline.reschedule(loop.time())
        self._hang_timer = (
            loop.call_later(_MIN_HANG_SECONDS / 30, self._expire_hung_calls) if self._active_calls else None
        )
