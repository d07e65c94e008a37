"""Batching for long-lived streams, in which a message costs far more than each item that it carries."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Callable


class MessageBatcher[Batch]:
    """Yields one message holding whatever was added while the previous one was being sent."""

    def __init__(self, create_batch: Callable[[], Batch]) -> None:
        self._create_batch = create_batch
        self._batches: deque[Batch] = deque()
        # The number of items in the last batch.
        self._item_count = 0
        self._linger_timer: asyncio.TimerHandle | None = None
        self._flush_requested = asyncio.Event()
        self._is_closed = False

    def reserve_batch(self, linger_seconds: float = 0, max_items: float = math.inf) -> Batch:
        """Returns the batch for one more item. Add the item at once: any `await` may send the batch.

        A new batch is delayed by up to `linger_seconds` to collect more items. The Nth queued batch holds up
        to N times `max_items`, so that an overloaded process sends fewer messages.
        """
        if not self._batches or self._item_count >= max_items * len(self._batches):
            if linger_seconds and not self._batches:
                self._linger_timer = asyncio.get_running_loop().call_later(linger_seconds, self.flush)
            else:
                self.flush()
            self._batches.append(self._create_batch())
            self._item_count = 0
        self._item_count += 1
        return self._batches[-1]

    def flush(self) -> None:
        """Sends the pending batches without waiting for more items."""
        self._flush_requested.set()

    def close(self) -> None:
        """Ends the iteration after the pending batches."""
        self._is_closed = True
        self.flush()

    async def __aiter__(self) -> AsyncIterator[Batch]:
        while self._batches or not self._is_closed:
            await self._flush_requested.wait()
            if not self._is_closed and len(self._batches) < 2:
                self._flush_requested.clear()
            if self._linger_timer:
                self._linger_timer.cancel()
            if self._batches:
                yield self._batches.popleft()
