"""The fair clock: each decision takes a fixed number of ticks, regardless of its wall-clock latency."""

import asyncio

from enders_common.rpc.brain_client import FaultError
from enders_world.engine import TICKS_PER_SECOND, Engine
from enders_world.request_dispatcher import RequestDispatcher

DECISION_TICKS = 1 * TICKS_PER_SECOND


async def run_fair_clock(engine: Engine, dispatcher: RequestDispatcher) -> None:
    try:
        while not engine.is_over():
            for request in engine.create_requests():
                dispatcher.send_request(request)
            engine.advance_to_tick(
                min(
                    [
                        engine.get_next_tick(),
                        *[request.request_tick + DECISION_TICKS for request in engine.open_requests.values()],
                    ]
                )
            )
            for name in engine.get_turn_order() if engine.open_requests else ():
                due_request = engine.open_requests.get(name)
                if (
                    due_request
                    and due_request.request_tick + DECISION_TICKS == engine.tick
                    and not engine.is_over()
                ):
                    reply = await dispatcher.reply_tasks[due_request]
                    del dispatcher.reply_tasks[due_request]
                    engine.apply_reply(due_request, reply)
        for reply_task in dispatcher.reply_tasks.values():
            # The episode is over, but replay needs this reply in the record.
            await reply_task
    except FaultError:
        # In-flight calls are billed, so record their replies.
        await asyncio.gather(*dispatcher.reply_tasks.values(), return_exceptions=True)
        raise
