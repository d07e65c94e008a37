"""Runs the preflight of each of a run's models once, concurrently."""

import asyncio
import math
from collections.abc import Sequence
from functools import partial

from enders_api.v1.brain_pb2 import PreflightRequest, PreflightResponse
from enders_api.v1.decision_pb2 import FAULT_SCOPE_MODEL, FAULT_SCOPE_RUN, Fault
from enders_api.v1.model_pb2 import BRAIN_KIND_MODEL, Budget, Model
from enders_api.v1.store_pb2 import Run
from enders_common import rpc
from enders_common.errors import EndersError, OutageError, UserError
from enders_common.plugin.registry import get_environment
from enders_common.prices import MIN_REDUCED_MAX_TOKENS, compute_call_cost
from enders_common.rpc.brain_client import INTERRUPTED
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.usage import CHARACTERS_PER_TOKEN, add_usage
from enders_gateway.execution.budget_client import BudgetClient
from enders_gateway.leases.manager import RunLease

# The preflight's input besides its long prompt, and its typical replies.
_OTHER_INPUT_TOKENS, _REPLY_COUNT, _REPLY_TOKENS = 2000, 5, 100


def estimate_longest_prompt(run: Run) -> int:
    own_text = len(run.system_prompt) + max(len(prompt.text) for prompt in run.plan.setup.prompts)
    return get_environment(run.environment).max_prompt_tokens + int(own_text / CHARACTERS_PER_TOKEN)


def compute_startup_cost(run: Run) -> float:
    """Returns the cost of the preflights and one call after them, with the lowest `max_tokens`."""
    prompt_tokens = estimate_longest_prompt(run)
    models = {model.name: model for model in (*run.models, *run.lineup)}.values()
    preflight_cost = sum(
        compute_call_cost(
            model, prompt_tokens + _OTHER_INPUT_TOKENS, _REPLY_COUNT * min(model.max_tokens, _REPLY_TOKENS)
        )
        for model in models
        if run.preflight
    )
    # Until a bill has shown the tokenizer's density, the brain service reserves a token for each byte.
    first_prompt = prompt_tokens if run.preflight else math.ceil(prompt_tokens * CHARACTERS_PER_TOKEN)
    return preflight_cost + max(
        compute_call_cost(model, first_prompt, min(model.max_tokens, MIN_REDUCED_MAX_TOKENS))
        for model in models
    )


def format_cap(dollars: float) -> str:
    """Rounds up to two significant digits, and at least to cents."""
    digits = max(2, 1 - math.floor(math.log10(dollars)))
    return f"{math.ceil(dollars * 10**digits) / 10**digits:.{digits}f}"


async def run_preflight(
    model: Model, prompt_tokens: int, budget: Budget | None, services: ServiceClients
) -> PreflightResponse:
    request = PreflightRequest(model=model, prompt_tokens=prompt_tokens, budget=budget)
    with rpc.translate_errors("brain"):
        return await services.brain.Preflight(request)


class PreflightRunner:
    def __init__(
        self, run: Run, lease: RunLease, budget_client: BudgetClient, services: ServiceClients
    ) -> None:
        self._run, self._lease, self._budget_client, self._services = run, lease, budget_client, services
        # The names of the models that are being checked.
        self.running_checks: list[str] = []
        self._checks: dict[str, asyncio.Task[Fault | None]] = {}

    async def find_fault(self, models: Sequence[Model]) -> Fault | None:
        called = [model for model in models if self._run.preflight and model.kind == BRAIN_KIND_MODEL]
        if (
            called
            and (shortfall := compute_startup_cost(self._run) - self._budget_client.available_usd) > 1e-9
        ):
            message = (
                f"the cost cap leaves ${max(self._budget_client.available_usd, 0):.4f}, too little for the "
                f"preflight and one call; resume with --max-cost raised by at least {format_cap(shortfall)}"
            )
            return Fault(kind="budget", scope=FAULT_SCOPE_RUN, message=message, needs_change=True)
        for model in called:
            if model.name not in self._checks:
                self._checks[model.name] = asyncio.create_task(self._check_model(model))
        faults = [await self._checks[model.name] for model in called]
        return next(filter(None, faults), None)

    def cancel_checks(self) -> None:
        for check in self._checks.values():
            check.cancel()

    async def _check_model(self, model: Model) -> Fault | None:
        prompt_tokens = estimate_longest_prompt(self._run)
        self.running_checks.append(model.name)
        try:
            report = await self._lease.retry_policy.call_with_retries(
                partial(self._request_preflight, model, prompt_tokens)
            )
            self._lease.record.preflight_notes.extend(f"{model.name}: {note}" for note in report.notes)
            await self._lease.retry_policy.call_with_retries(self._lease.save_record)
        except EndersError as error:
            is_setting = isinstance(error, UserError)
            return Fault(kind="service", scope=FAULT_SCOPE_MODEL, message=str(error), needs_change=is_setting)
        finally:
            self.running_checks.remove(model.name)
        return report.fault if report.HasField("fault") else None

    async def _request_preflight(self, model: Model, prompt_tokens: int) -> PreflightResponse:
        report = await run_preflight(
            model, prompt_tokens, await self._budget_client.wait_for_budget(), self._services
        )
        add_usage(self._lease.record.preflight_usage, report.usage)
        if report.fault.kind == INTERRUPTED:
            raise OutageError(report.fault.message, "brain")
        return report
