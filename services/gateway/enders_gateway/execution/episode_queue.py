"""The episodes of a run that are waiting to start, in one queue per model."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence


class EpisodeQueue:
    """A model's queue is blocked until `unblock_model`. A slow model cannot take every concurrency slot."""

    def __init__(
        self,
        indexes_by_model: Sequence[Sequence[int]],
        concurrency: int,
        started: set[int],
        get_model_index: Callable[[int], int],
    ) -> None:
        self._get_model_index = get_model_index
        self._blocked = {model: deque(indexes) for model, indexes in enumerate(indexes_by_model) if indexes}
        self._ready: dict[int, deque[int]] = {}
        self._running_counts = Counter[int]()
        self.slot_count = min(concurrency, self.queued_count)
        # The indexes of the episodes that may have a stored record.
        self.started = started
        self._changed = asyncio.Event()

    @property
    def blocked_models(self) -> list[int]:
        return list(self._blocked)

    @property
    def queued_count(self) -> int:
        return sum(map(len, (*self._blocked.values(), *self._ready.values())))

    @property
    def is_finished(self) -> bool:
        return not (self.queued_count or self._running_counts.total())

    def notify_change(self) -> None:
        self._changed.set()

    async def wait_for_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def unblock_model(self, model: int) -> None:
        if model in self._blocked:
            self._ready[model] = self._blocked.pop(model)
        self.notify_change()

    def take_episodes(self, max_count: int) -> list[int]:
        """Each free slot goes to the model with the fewest running episodes."""
        indexes: list[int] = []
        while len(indexes) < max_count and self._running_counts.total() < self.slot_count:
            models = [model for model, queue in self._ready.items() if queue]
            if not models:
                break
            model = min(models, key=self._running_counts.__getitem__)
            # Reserves a blocked model's share of the slots, because a stalled model would never release them.
            if (
                self._blocked
                and self._running_counts[model] * (len(models) + len(self._blocked)) >= self.slot_count
            ):
                break
            self._running_counts[model] += 1
            indexes.append(self._ready[model].popleft())
        return indexes

    def finish_episode(self, episode_index: int) -> None:
        self._running_counts[self._get_model_index(episode_index)] -= 1
        self.notify_change()

    def requeue_episodes(self, indexes: Iterable[int]) -> None:
        for episode_index in sorted(indexes, reverse=True):
            self.started.add(episode_index)
            self.finish_episode(episode_index)
            if (queue := self._ready.get(self._get_model_index(episode_index))) is not None:
                queue.appendleft(episode_index)

    def discard_model(self, episode_index: int) -> None:
        """Discards the queued episodes of the model that plays `episode_index`."""
        for queues in (self._blocked, self._ready):
            queues.pop(self._get_model_index(episode_index), None)
        self.notify_change()

    def discard_queued(self) -> None:
        self._blocked.clear()
        self._ready.clear()
        self.notify_change()
