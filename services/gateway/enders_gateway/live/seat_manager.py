"""Creates the visitors' seats of a run, and assigns them to sessions."""

import asyncio
from contextlib import AsyncExitStack, suppress

from enders_api.schemas import RunSummary
from enders_api.v1.store_pb2 import Run
from enders_common.errors import ConflictError, EndersError, NotFoundError
from enders_common.plugin.registry import get_environment
from enders_gateway.access.sessions import Caller
from enders_gateway.gateway import Gateway
from enders_gateway.live.visitor_seat import VISITOR, VisitorSeat
from enders_gateway.requests.runs import RunRequest


def has_visitors(run: Run) -> bool:
    return any(model.name.startswith(f"{VISITOR}-") for model in run.lineup)


class SeatManager:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._seats: dict[str, list[VisitorSeat]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def launch_run(self, request: RunRequest) -> RunSummary:
        """Launches `request` with an open seat for each `human/visitor` in its lineup."""
        time_scale = getattr(request.options, "time_scale", None) or 1
        timeout = get_environment(request.environment).person_timeout_seconds / time_scale
        seats = {index: VisitorSeat(timeout) for index, name in enumerate(request.lineup) if name == VISITOR}
        lineup = [seats[index].name if index in seats else name for index, name in enumerate(request.lineup)]
        async with AsyncExitStack() as connections:
            for seat in seats.values():
                await connections.enter_async_context(seat.connect_to_brain(self._gateway.services))
            summary = await self._gateway.launch_run(request.model_copy(update={"lineup": lineup}))
            if seats:
                self._seats[summary.run_id] = list(seats.values())
                task = asyncio.create_task(self._close_seats_after_run(summary.run_id, connections.pop_all()))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
        return summary

    def list_open_seats(self, run_id: str) -> list[VisitorSeat]:
        return [seat for seat in self._seats.get(run_id, ()) if seat.is_open]

    def find_seat(self, run_id: str, session_id: str) -> VisitorSeat | None:
        return next(
            (seat for seat in self._seats.get(run_id, ()) if session_id and seat.session_id == session_id),
            None,
        )

    def assign_seat(self, run_id: str, session_id: str) -> VisitorSeat:
        if run_id not in self._seats:
            raise NotFoundError(f"run {run_id!r} is not running with seats for visitors")
        if not (seat := self.find_seat(run_id, session_id) or next(iter(self.list_open_seats(run_id)), None)):
            raise ConflictError("this run has no open seat")
        seat.session_id, seat.was_taken = session_id, True
        return seat

    def transfer_seats(self, previous_session_id: str, session_id: str) -> None:
        for run_id in self._seats:
            if seat := self.find_seat(run_id, previous_session_id):
                seat.session_id = session_id

    def is_hidden_from(self, run_id: str, caller: Caller) -> bool:
        """Whether a visitor is playing, unless `caller` is an operator without a seat in the run."""
        if caller.role == "operator":
            return bool(self.find_seat(run_id, caller.session_id))
        return self.is_occupied(run_id)

    def is_occupied(self, run_id: str) -> bool:
        return any(seat.was_taken for seat in self._seats.get(run_id, ()))

    def is_sealed(self, run: Run, is_running: bool) -> bool:
        """Whether `run` is hidden from spectators. Seats on another gateway are assumed to be occupied."""
        return is_running and has_visitors(run) and (run.id not in self._seats or self.is_occupied(run.id))

    async def _close_seats_after_run(self, run_id: str, connections: AsyncExitStack) -> None:
        try:
            async with connections:
                with suppress(EndersError):
                    async for _ in self._gateway.stream_progress(run_id):
                        pass
        finally:
            del self._seats[run_id]
