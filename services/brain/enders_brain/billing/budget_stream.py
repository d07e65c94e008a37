"""Serves an `OpenBudget` stream: keeps its ledger open and requests advances from the gateway."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from enders_api.v1.brain_pb2 import OpenBudgetRequest, OpenBudgetResponse
from enders_brain.billing.ledger import BudgetLedger


async def serve_budget(
    requests: AsyncIterator[OpenBudgetRequest], ledgers: dict[str, BudgetLedger]
) -> AsyncGenerator[OpenBudgetResponse]:
    if (request := await anext(requests, None)) is None:
        return
    ledger = ledgers[request.budget_id] = BudgetLedger(
        request.limit_usd, request.advanced_usd, request.cost_profiles
    )
    is_advance_pending = False

    def build_response(**amounts: Any) -> OpenBudgetResponse:
        return OpenBudgetResponse(billed_usd=ledger.billed_usd, cost_profiles=ledger.profiles, **amounts)

    async def read_advances() -> None:
        nonlocal is_advance_pending
        async for advance in requests:
            is_advance_pending = False
            ledger.set_advance(advance.advanced_usd)
            ledger.changed.set()

    reader_task = asyncio.create_task(read_advances())
    reader_task.add_done_callback(lambda _: ledger.changed.set())
    try:
        yield OpenBudgetResponse()
        while not reader_task.done():
            await ledger.changed.wait()
            ledger.changed.clear()
            if not is_advance_pending and (required_usd := ledger.required_advance_usd):
                is_advance_pending = True
                yield build_response(wanted_usd=required_usd)
        ledger.close()
        yield build_response(spent_usd=ledger.max_spent_usd)
        while ledger.is_in_use:
            await ledger.changed.wait()
            ledger.changed.clear()
        yield build_response(spent_usd=ledger.max_spent_usd)
    finally:
        reader_task.cancel()
        ledger.close()
        del ledgers[request.budget_id]
