import asyncio

import pytest

from enders.runtime.background import run_in_background
from enders_brain.rate_limiting.request_queue import RequestQueue
from tests.support.brain_service import run_brain_service
from tests.support.flaky import generate_reply
from tests.support.provider import run_provider


@pytest.fixture(autouse=True)
def isolated_directory(tmp_path, monkeypatch):
    """Prevents tests from reading the developer's `.env`."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
async def brain(tmp_path):
    async with run_brain_service(tmp_path / "home") as brain:
        yield brain


@pytest.fixture
def wait_for_queued_calls(monkeypatch):
    """Returns a function that waits until `count` calls have entered a request queue."""
    calls, joined, acquire_permit = [], asyncio.Event(), RequestQueue.acquire_permit

    def record_call(*arguments):
        calls.append(arguments)
        joined.set()
        return acquire_permit(*arguments)

    async def wait_for_queued_calls(count):
        while len(calls) < count:
            joined.clear()
            await joined.wait()

    monkeypatch.setattr(RequestQueue, "acquire_permit", record_call)
    return wait_for_queued_calls


@pytest.fixture
def endpoint():
    """A mock provider on its own thread, for synchronous tests."""
    with run_in_background(run_provider(generate_reply)) as provider:
        yield provider


@pytest.fixture
async def provider():
    async with run_provider() as provider:
        yield provider
