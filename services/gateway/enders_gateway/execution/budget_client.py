"""Accounts for a run's spending through any crash: each advance is stored before the brain may spend it."""

import asyncio
import math
import secrets
from collections.abc import Mapping
from contextlib import suppress

from enders_api.v1.brain_pb2 import OpenBudgetRequest
from enders_api.v1.model_pb2 import BRAIN_KIND_MODEL, Budget, CostProfile
from enders_api.v1.store_pb2 import Run
from enders_common import rpc
from enders_common.clock import running_timeout
from enders_common.errors import OutageError
from enders_common.rpc.batching import MessageBatcher
from enders_gateway.clients.retry import Backoff
from enders_gateway.clients.services import ServiceClients
from enders_gateway.leases.manager import RunLease

# For the calls that were in flight at the end. Any that take longer are charged at their maximum cost.
_SETTLEMENT_SECONDS = 2
# For the brain service's first report after closing. Without it, the whole advance counts as spent.
_CLOSING_TIMEOUT_SECONDS = 10


class BudgetClient:
    def __init__(self, run: Run, lease: RunLease, services: ServiceClients) -> None:
        self._cap = run.max_cost_usd if run.HasField("max_cost_usd") else math.inf
        self._calls_providers = any(model.kind == BRAIN_KIND_MODEL for model in (*run.models, *run.lineup))
        self._lease, self._services = lease, services
        self._is_accounted = asyncio.Event()
        self._requests = MessageBatcher(OpenBudgetRequest)
        self._budget: Budget | None = None
        self._is_open = asyncio.Event()
        self._is_closing = False
        self._backoff = Backoff(lease.retry_policy)
        self._stream_task: asyncio.Task[None] | None = None
        # What earlier leases were charged for calls whose bills never arrived.
        self.unconfirmed_usd = 0.0
        # The remainder of the cap when the budget was opened.
        self.available_usd = self._cap

    def open_budget(self, billed: float) -> asyncio.Future[None]:
        """`billed` is the cost of the stored records. The future fails if the stream cannot stay open."""
        if not self._calls_providers:
            self._is_open.set()
            return asyncio.Future()
        others, own = self._lease.overlapping_leases, self._lease.record
        billed += sum(other.preflight_usage.cost_usd for other in others)
        charged = sum(other.charged_usd for other in others)
        # Version 0.2.0 charged a lease only under a cap.
        own.charged_usd = own.billed_usd = max(billed - charged, 0)
        self.unconfirmed_usd = max(charged - max(billed, sum(other.billed_usd for other in others)), 0)
        self.available_usd = self._cap - charged - own.charged_usd
        for other in others:
            self._store_profiles(other.cost_profiles)
        self._stream_task = asyncio.create_task(self._maintain_stream(self._cap - charged))
        self._stream_task.add_done_callback(lambda _: self._is_accounted.set())
        return self._stream_task

    async def wait_for_budget(self) -> Budget | None:
        await self._is_open.wait()
        return self._budget

    async def close(self) -> None:
        """Releases the part of the advance that was not spent."""
        self._is_closing = True
        self._requests.close()
        if self._stream_task:
            with suppress(TimeoutError):
                async with running_timeout(_CLOSING_TIMEOUT_SECONDS):
                    await self._is_accounted.wait()
            await asyncio.wait([self._stream_task], timeout=_SETTLEMENT_SECONDS)
            self._stream_task.cancel()
            await asyncio.gather(self._stream_task, return_exceptions=True)

    async def _maintain_stream(self, allowance: float) -> None:
        while not self._is_closing:
            try:
                await self._run_stream(allowance)
            except OutageError as error:
                await self._backoff.wait_before_retry(error)

    async def _run_stream(self, allowance: float) -> None:
        lease, budget = self._lease, Budget(id=secrets.token_hex(8), is_uncapped=self._cap == math.inf)
        before, billed_before = lease.record.charged_usd, lease.record.billed_usd
        self._requests = MessageBatcher(OpenBudgetRequest)
        self._requests.reserve_batch().MergeFrom(
            OpenBudgetRequest(
                budget_id=budget.id, limit_usd=allowance - before, cost_profiles=lease.record.cost_profiles
            )
        )
        stream = self._services.brain.OpenBudget(aiter(self._requests))
        try:
            with rpc.translate_errors("brain"):
                async for response in stream:
                    lease.record.billed_usd = billed_before + response.billed_usd
                    self._store_profiles(response.cost_profiles)
                    if response.HasField("spent_usd"):
                        self._is_open.clear()
                        lease.record.charged_usd = before + response.spent_usd
                        if self._is_closing:
                            self._is_accounted.set()
                    elif response.wanted_usd:
                        lease.record.charged_usd = before + response.wanted_usd
                        await lease.retry_policy.call_with_retries(lease.renew_lease)
                        self._requests.reserve_batch().advanced_usd = response.wanted_usd
                    else:
                        self._budget = budget
                        self._is_open.set()
                        self._backoff.reset()
        finally:
            self._is_open.clear()
            stream.cancel()

    def _store_profiles(self, profiles: Mapping[str, CostProfile]) -> None:
        for name, profile in profiles.items():
            self._lease.record.cost_profiles[name].CopyFrom(profile)
