"""Runs async services on a background thread, for synchronous callers."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, contextmanager

import uvloop


@contextmanager
def run_in_background[Value](
    services: AbstractAsyncContextManager[Value], shutdown_timeout_seconds: float | None = None
) -> Iterator[Value]:
    ready, stop = Future[Value](), Future[None]()

    async def run_services() -> None:
        try:
            async with services as value:
                ready.set_result(value)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)

    thread = threading.Thread(target=uvloop.run, args=[run_services()], name="enders", daemon=True)
    thread.start()
    try:
        yield ready.result()
    finally:
        stop.set_result(None)
        thread.join(shutdown_timeout_seconds)
