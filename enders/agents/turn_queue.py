"""A queue of decision requests for an agent that handles one at a time: a person or an MCP client."""

import asyncio
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from enders.agents.turn import Answer, Turn


class TurnQueue:
    def __init__(self) -> None:
        self._requests = queue.SimpleQueue[tuple[Turn, Future[Answer]] | None]()
        self._pending: tuple[Turn, Future[Answer]] | None = None
        self._is_closed = False
        self._briefed_seats: set[int] = set()

    async def request_answer(self, turn: Turn) -> Answer:
        answer = Future[Answer]()
        self._requests.put((turn, answer))
        return await asyncio.wrap_future(answer)

    def close_after(self, wait: Callable[[], object]) -> None:
        """Closes the queue when `wait` returns, which it must do once the run has stopped."""

        def close() -> None:
            # The consumer gets the same error when it requests the run's summary.
            with suppress(Exception):
                wait()
            self._requests.put(None)

        threading.Thread(target=close, daemon=True).start()

    def wait_for_turn(self) -> Turn | None:
        """Blocks until a turn is pending. Returns None once the run has stopped."""
        while not self._is_closed and (self._pending is None or self._pending[1].done()):
            self._pending = self._requests.get()
            self._is_closed = self._pending is None
        return self._pending[0] if self._pending else None

    def submit_answer(self, answer: Answer) -> bool:
        """Answers the last returned turn. Returns False if it has expired, as under a live clock."""
        with suppress(InvalidStateError):
            if self._pending:
                self._pending[1].set_result(answer)
                return True
        return False

    def mark_briefed(self, turn: Turn) -> bool:
        """Records that the seat has been briefed. Returns True if it had not been."""
        is_new = turn.seat not in self._briefed_seats
        self._briefed_seats.add(turn.seat)
        return is_new
