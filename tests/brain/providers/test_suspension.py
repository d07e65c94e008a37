"""A process that was stopped, or whose event loop was blocked, does not pay again for answered calls."""

import asyncio
import json
import signal
import threading
import time

import pytest

from enders_brain.providers import endpoint as endpoint_module
from enders_common import clock
from tests.support.commands import wait_until
from tests.support.flaky import generate_reply

pytestmark = pytest.mark.slow


def hold_responses(endpoint):
    """Returns an event that releases the responses."""
    release = threading.Event()

    async def handle_request(seen):
        while not release.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return generate_reply(seen)

    endpoint.answer = handle_request
    return release


@pytest.mark.parametrize("settings", [{"timeout_seconds": 1}, {}])
async def test_blocked_event_loop_does_not_time_out_a_call(brain, endpoint, monkeypatch, settings):
    monkeypatch.setattr(endpoint_module, "MAX_ATTEMPT_SECONDS", 1)
    monkeypatch.setattr(endpoint_module, "_MIN_HANG_SECONDS", 1)
    release = hold_responses(endpoint)
    answer = asyncio.create_task(
        brain.open_seat(await brain.resolve_endpoint(endpoint.url, **settings)).request_reply()
    )
    await asyncio.to_thread(wait_until, lambda: endpoint.seen)
    release.set()
    time.sleep(1.5)  # noqa: ASYNC251
    reply = await answer
    assert (reply.retries, len(endpoint.seen)) == (0, 1) and reply.latency_seconds < 1.5


async def test_timeout_still_expires_after_a_stall(monkeypatch):
    monkeypatch.setattr(clock, "_GRACE_SECONDS", 0.05)
    with pytest.raises(TimeoutError):
        async with clock.running_timeout(0.05):
            time.sleep(0.4)  # noqa: ASYNC251
            await asyncio.Event().wait()


def test_replies_that_arrive_during_sigstop_are_used(enders, endpoint):
    release = hold_responses(endpoint)
    model = ["--model", "openai-compatible/m", "--base-url", endpoint.url, "--no-preflight"]
    process = enders.start("run", "desk", "--limit", 4, "--timeout", 2, *model, "--json")
    wait_until(lambda: len(endpoint.seen) >= 4)
    process.send_signal(signal.SIGSTOP)
    release.set()
    time.sleep(2.5)
    process.send_signal(signal.SIGCONT)
    run = json.loads(enders.wait_for_exit(process).stdout)
    assert len(endpoint.seen) == run["groups"][0]["decisions"]
