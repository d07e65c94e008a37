"""Distributes one service's work over its replicas and over local worker processes.

A worker process runs a private copy of the service, so that CPU-bound work can use the other cores.
A worker may fail or run upgraded code, so the replicas always remain able to do its work.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from typing import Any, NamedTuple

import grpc

from enders_common.errors import EndersError

# Starts the named service in a new process.
StartWorker = Callable[[str], AbstractAsyncContextManager[grpc.aio.Channel]]
# Work that finishes sooner starts no worker.
_WORKER_DELAY_SECONDS = 0.2


class Replica(NamedTuple):
    channel: grpc.aio.Channel
    is_worker: bool = False


class ReplicaPool:
    def __init__(
        self,
        service: str,
        channel: grpc.aio.Channel,
        replica_count: int,
        start_worker: StartWorker | None,
        worker_count: int,
    ) -> None:
        """`channel` balances its calls over `replica_count` replicas."""
        self.service, self.replica_count = service, replica_count
        self.worker_count = worker_count if start_worker else 0
        self._replica, self._start_worker = Replica(channel), start_worker

    @asynccontextmanager
    async def acquire_replica(self) -> AsyncIterator[Replica]:
        """Yields a worker if the pool has one left to start, and otherwise a regular replica."""
        async with AsyncExitStack() as stack:
            replica = self._replica
            if self._start_worker and self.worker_count:
                self.worker_count -= 1
                with suppress(OSError):
                    replica = Replica(await stack.enter_async_context(self._start_worker(self.service)), True)
            yield replica

    async def call_with_fallback[Result](
        self, replica: Replica, operation: Callable[[Replica], Awaitable[Result]]
    ) -> Result:
        if replica.is_worker:
            with suppress(EndersError):
                return await operation(replica)
        return await operation(self._replica)

    async def run_consumers(
        self,
        consume: Callable[[Replica], Awaitable[None]],
        has_queued_work: Callable[[], bool] = lambda: True,
        consumers_per_worker: int = 1,
    ) -> None:
        """Calls `consume` for every replica and worker, and returns when all of those calls have returned."""

        consumers: list[asyncio.Future[None]] = []
        finished = asyncio.Queue[asyncio.Future[None]]()

        def add_consumers(replica: Replica, count: int) -> None:
            for _ in range(count):
                consumers.append(asyncio.ensure_future(consume(replica)))
                consumers[-1].add_done_callback(finished.put_nowait)

        async def add_worker() -> None:
            await asyncio.sleep(_WORKER_DELAY_SECONDS)
            if has_queued_work():
                async with self.acquire_replica() as replica:
                    add_consumers(replica, consumers_per_worker if replica.is_worker else 0)
                    await asyncio.Future()

        add_consumers(self._replica, self.replica_count)
        workers = [asyncio.create_task(add_worker()) for _ in range(self.worker_count)]
        try:
            # The list grows as workers start.
            for _ in consumers:
                (await finished.get()).result()
        finally:
            await cancel_tasks(*consumers, *workers)


async def cancel_tasks(*tasks: asyncio.Future[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
