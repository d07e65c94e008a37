"""Sends decision requests to the brains, and tracks the pending replies."""

import asyncio
from collections.abc import Mapping

from enders_api.v1.decision_pb2 import Reply
from enders_common.plugin.episode import Seat
from enders_world.engine import DecisionRequest


class RequestDispatcher:
    def __init__(self, seats: Mapping[str, Seat]) -> None:
        self._seats = seats
        self.reply_tasks: dict[DecisionRequest, asyncio.Task[Reply]] = {}

    def send_request(self, request: DecisionRequest) -> asyncio.Task[Reply]:
        reply_task = asyncio.create_task(
            self._seats[request.actor].request_reply(request.turn, request.observation)
        )
        self.reply_tasks[request] = reply_task
        return reply_task

    def cancel_request(self, request: DecisionRequest) -> None:
        reply_task = self.reply_tasks.pop(request, None)
        if reply_task and not reply_task.cancel() and not reply_task.cancelled():
            # Retrieve the exception, or asyncio logs it as unhandled.
            reply_task.exception()

    def close(self) -> None:
        for request in list(self.reply_tasks):
            self.cancel_request(request)
