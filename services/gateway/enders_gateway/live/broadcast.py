"""Broadcasts one source to many subscribers. A slow subscriber skips to the latest update."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Hashable
from contextlib import aclosing, suppress

from prometheus_client import Gauge

from enders_common.errors import EndersError

log = logging.getLogger(__name__)

SPECTATORS = Gauge("enders_spectators", "Open streams of live frames.")

Source = Callable[[], AsyncGenerator[bytes]]

# Proxies close idle streams, and an episode on the fair clock can be paused for minutes.
_KEEPALIVE_SECONDS = 10


class _Channel:
    def __init__(self, source: Source) -> None:
        self.latest, self.subscriber_count = b"", 0
        self.changed = asyncio.Event()
        self.task = asyncio.create_task(self._read_source(source))

    async def _read_source(self, source: Source) -> None:
        try:
            async with aclosing(source()) as updates:
                async for self.latest in updates:
                    self._notify_subscribers()
        except EndersError as error:
            log.warning("a live view ended early: %s", error)
        finally:
            self._notify_subscribers()

    def _notify_subscribers(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()


class Broadcaster:
    def __init__(self) -> None:
        self._channels: dict[Hashable, _Channel] = {}

    async def subscribe(self, key: Hashable, source: Source) -> AsyncIterator[bytes]:
        """All subscribers of `key` share one call of `source`, which ends when the last one leaves."""
        channel = self._channels.get(key)
        if channel is None or channel.task.done():
            channel = self._channels[key] = _Channel(source)
        channel.subscriber_count += 1
        SPECTATORS.inc()
        try:
            while True:
                changed, is_last = channel.changed, channel.task.done()
                if channel.latest:
                    yield channel.latest
                if is_last:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(_KEEPALIVE_SECONDS):
                        await changed.wait()
        finally:
            SPECTATORS.dec()
            channel.subscriber_count -= 1
            if not channel.subscriber_count:
                channel.task.cancel()
                if self._channels.get(key) is channel:
                    del self._channels[key]
