"""Tracks launches, resumes and forks that are still being prepared, so that they can be cancelled."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from enders_api.v1.store_pb2 import Run
from enders_common.errors import UserError
from enders_gateway.episodes.shards import Shard


class _PendingLaunch(NamedTuple):
    run_id: str | None
    shard: Shard | None
    preparation: asyncio.Task[Run | None]
    ended: asyncio.Event


class PendingLaunches:
    def __init__(self) -> None:
        self._launches: set[_PendingLaunch] = set()

    @asynccontextmanager
    async def track_preparation(
        self, run_id: str | None, shard: Shard | None, prepare: Coroutine[Any, Any, Run | None]
    ) -> AsyncIterator[Run | None]:
        """Cancelling interrupts `prepare`, but waits for the `with` block, which stores the run."""
        launch = _PendingLaunch(run_id, shard, preparation := asyncio.create_task(prepare), asyncio.Event())
        self._launches.add(launch)
        try:
            await asyncio.wait([preparation])
            if preparation.cancelled():
                raise UserError(f"{run_id} was cancelled before it began")
            yield preparation.result()
        finally:
            preparation.cancel()
            self._launches.remove(launch)
            launch.ended.set()

    async def cancel_launch(self, run_id: str, shard: Shard | None) -> None:
        for launch in [
            item for item in self._launches if item.run_id == run_id and shard in (None, item.shard)
        ]:
            launch.preparation.cancel()
            await launch.ended.wait()
