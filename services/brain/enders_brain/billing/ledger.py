"""Accounts for what a run's calls cost, and keeps the run under its cap."""

import asyncio
import copy
import math
from collections import deque
from collections.abc import Mapping

from enders_api.v1.decision_pb2 import FAULT_SCOPE_RUN, Fault, Usage
from enders_api.v1.model_pb2 import CostProfile, Model
from enders_brain.billing.cost_estimator import CallSize, CostEstimator, Reservation
from enders_brain.billing.usage import TokenCounts
from enders_common.rpc.brain_client import FaultError, create_interruption_fault

BUDGET_CLOSED_MESSAGE = "the run's budget is no longer open at the brain service"

# The next advance is requested once less than this fraction of one remains, so that calls need not wait.
_REFILL_THRESHOLD = 0.75


class UsageAccumulator:
    """A seat's usage since its last response, including failed and withdrawn attempts."""

    def __init__(self) -> None:
        self._usage = Usage()

    def add_usage(self, tokens: TokenCounts, cost_usd: float | None) -> None:
        usage = self._usage
        usage.input_tokens += tokens.input
        usage.cached_tokens += tokens.cached
        usage.output_tokens += tokens.output
        usage.reasoning_tokens += tokens.reasoning
        if cost_usd is not None:
            usage.cost_usd += cost_usd

    def pop_usage(self) -> Usage:
        usage, self._usage = self._usage, Usage()
        return usage


class BudgetLedger:
    """The ledger of a run. A call is sent only once its maximum cost has been reserved."""

    def __init__(
        self,
        limit_usd: float = math.inf,
        advanced_usd: float = math.inf,
        profiles: Mapping[str, CostProfile] | None = None,
    ) -> None:
        # Set when an advance may be needed, and when the last call of a closed ledger is released.
        self.changed = asyncio.Event()
        self.billed_usd = 0.0
        self.profiles = {name: copy.copy(profile) for name, profile in (profiles or {}).items()}
        self._limit_usd = limit_usd
        self._advanced_usd = advanced_usd
        self._estimators: dict[str, CostEstimator] = {}
        self._call_count = 0
        # The total exposure of the calls in flight, as computed when each was admitted.
        self._exposure_usd = 0.0
        # The maximum cost of the first queued call, if only the advance delays it.
        self._unfunded_usd = 0.0
        self._rejection: Fault | None = None
        self._queue: deque[tuple[asyncio.Future[None], Reservation]] = deque()

    def get_estimator(self, model: Model) -> CostEstimator:
        if model.name not in self._estimators:
            profile = self.profiles.setdefault(model.name, CostProfile())
            self._estimators[model.name] = CostEstimator(model, profile)
        return self._estimators[model.name]

    async def reserve_cost(self, reservation: Reservation) -> None:
        """Waits until the budget covers `reservation`. Raises FaultError if it never can."""
        if not (self._queue or self._rejection) and self._try_reserve(reservation):
            return
        future: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._queue.append((future, reservation))
        self._process_queue()
        try:
            await future
        except asyncio.CancelledError:
            if not future.cancelled() and future.exception() is None:
                self.release_reservation(reservation)
            else:
                self._process_queue()
            raise

    def release_reservation(
        self, reservation: Reservation, billed_usd: float = 0, unbilled: CallSize | None = None
    ) -> None:
        """Releases `reservation`. `unbilled` bounds the tokens for which no bill arrived."""
        estimator = reservation.estimator
        estimator.in_flight = estimator.in_flight.add(reservation.size, -1)
        if unbilled:
            estimator.unconfirmed = estimator.unconfirmed.add(unbilled)
        self.billed_usd += billed_usd
        self._call_count -= 1
        self._exposure_usd = self._exposure_usd - reservation.exposure_usd if self._call_count else 0
        self._process_queue()
        if self._rejection and not self._call_count:
            self.changed.set()

    def reject_reservation(self, reservation: Reservation) -> FaultError:
        """Fails all later calls too, because the run is stopping and their replies would be lost."""
        estimator = reservation.estimator
        max_cost = estimator.compute_max_cost(estimator.get_size(reservation))
        remaining_usd = max(self._limit_usd - self._spent_usd, 0)
        message = (
            f"the cost cap leaves ${remaining_usd:.4f} and the next call could cost "
            f"${max_cost:.4f}; resume with a higher --max-cost"
        )
        if estimator.profile.is_unbounded:
            message += " (this provider has billed more than --max-tokens and --price account for)"
        else:
            message += ", or launch with a lower --max-tokens"
        self._rejection = self._rejection or Fault(kind="budget", scope=FAULT_SCOPE_RUN, message=message)
        return FaultError(self._rejection)

    def set_advance(self, advanced_usd: float) -> None:
        self._advanced_usd = advanced_usd
        self._process_queue()

    def close(self) -> None:
        self._rejection = self._rejection or create_interruption_fault(BUDGET_CLOSED_MESSAGE)
        self._process_queue()

    @property
    def is_in_use(self) -> bool:
        return self._call_count > 0

    @property
    def is_overcommitted(self) -> bool:
        """Whether bills have raised the maximum cost of the reserved calls above what the cap leaves."""
        return self._limit_usd < math.inf and self.max_spent_usd > self._limit_usd + 1e-9

    @property
    def max_spent_usd(self) -> float:
        return self._spent_usd + self._reserved_usd

    @property
    def required_advance_usd(self) -> float:
        """The total advance to request, or 0.

        A crash forfeits the advance, so it normally covers at most half of the remaining budget.
        """
        spent, unfunded = self._spent_usd, self._unfunded_usd if self._queue else 0
        demand = self._reserved_usd + unfunded * len(self._queue)
        headroom = max(min(2 * demand, (self._limit_usd - spent) / 2), unfunded)
        is_due = spent + headroom * (1 if unfunded else _REFILL_THRESHOLD) > self._advanced_usd
        return spent + headroom if is_due and headroom > 0 else 0

    @property
    def _spent_usd(self) -> float:
        return self.billed_usd + sum(
            estimator.compute_max_cost(estimator.unconfirmed) for estimator in self._estimators.values()
        )

    @property
    def _reserved_usd(self) -> float:
        return sum(estimator.compute_max_cost(estimator.in_flight) for estimator in self._estimators.values())

    def _process_queue(self) -> None:
        while self._queue:
            future, reservation = self._queue[0]
            if not future.cancelled():
                if not self._rejection and self._try_reserve(reservation):
                    future.set_result(None)
                elif self._rejection:
                    future.set_exception(FaultError(self._rejection))
                else:
                    return
            self._queue.popleft()

    def _try_reserve(self, reservation: Reservation) -> bool:
        estimator, self._unfunded_usd = reservation.estimator, 0
        reservation.size, reservation.reduced_max_tokens = estimator.get_size(reservation), 0
        if self._limit_usd < math.inf and not self._fit_to_cap(reservation):
            return False
        if max_cost := estimator.compute_max_cost(reservation.size):
            spent, reserved = self._spent_usd, self._reserved_usd + max_cost
            if spent + 2 * _REFILL_THRESHOLD * reserved > self._advanced_usd:
                self.changed.set()
            if spent + reserved > self._advanced_usd:
                self._unfunded_usd = max_cost
                return False
        estimator.in_flight = estimator.in_flight.add(reservation.size)
        self._exposure_usd += reservation.exposure_usd
        self._call_count += 1
        return True

    def _fit_to_cap(self, reservation: Reservation) -> bool:
        """Returns whether the cap admits the call. If none is in flight, it may lower `max_tokens`."""
        estimator, available = reservation.estimator, self._limit_usd - self._spent_usd
        reservation.exposure_usd = estimator.compute_exposure(reservation.size)
        if self.is_in_use:
            current = sum(other.compute_exposure(other.in_flight) for other in self._estimators.values())
            return max(self._exposure_usd, current) + reservation.exposure_usd <= available
        if estimator.compute_max_cost(reservation.size) <= available:
            return True
        if estimator.reduce_max_tokens(reservation, available):
            return True
        self.reject_reservation(reservation)
        return False
