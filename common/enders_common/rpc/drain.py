"""Graceful shutdown: ends the request iterator of each open stream, so that its handler can finish."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

import grpc


class DrainInterceptor(grpc.aio.ServerInterceptor):
    def __init__(self) -> None:
        self._is_draining = False
        self._pending_reads: set[asyncio.Timeout] = set()

    def start_draining(self) -> None:
        self._is_draining = True
        for read in self._pending_reads:
            read.reschedule(0)

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler = await continuation(handler_call_details)
        if not (handler and handler.stream_stream):
            return handler

        async def handle_stream(requests: AsyncIterator[Any], context: object) -> AsyncIterator[Any]:
            async with aclosing(
                handler.stream_stream(self._read_until_draining(requests), context)
            ) as responses:
                async for response in responses:
                    yield response

        return handler._replace(stream_stream=handle_stream)

    async def _read_until_draining(self, requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
        while not self._is_draining:
            try:
                async with asyncio.timeout(None) as read:
                    self._pending_reads.add(read)
                    request = await anext(requests)
            except (TimeoutError, StopAsyncIteration):
                return
            finally:
                self._pending_reads.discard(read)
            yield request
