"""The provider state that runs share: endpoints, health trackers and open budget ledgers."""

import httpx

from enders_api.v1.brain_pb2 import PreflightRequest, PreflightResponse, SeatSpec
from enders_api.v1.model_pb2 import Budget, Model
from enders_brain.agents.provider import ProviderAgent
from enders_brain.billing.ledger import BUDGET_CLOSED_MESSAGE, BudgetLedger
from enders_brain.credentials.model_credentials import Credentials
from enders_brain.credentials.vault import Vault
from enders_brain.protocols.conversation import ADAPTERS
from enders_brain.providers.client import ProviderClient
from enders_brain.providers.endpoint import Endpoint
from enders_brain.providers.health import HealthTracker
from enders_brain.providers.preflight import Preflight
from enders_common.errors import UserError
from enders_common.rpc.brain_client import FaultError, create_interruption_fault


class ProviderPool:
    def __init__(self, vault: Vault) -> None:
        self.health: dict[str, HealthTracker] = {}
        self._vault = vault
        self._endpoints: dict[tuple[httpx.URL, str], Endpoint] = {}
        self.ledgers: dict[str, BudgetLedger] = {}

    def create_agent(self, seat_spec: SeatSpec, clients: dict[bytes, ProviderClient]) -> ProviderAgent:
        """`clients` is scoped to one stream, so a resumed run does not inherit a fatal fault."""
        key = seat_spec.model.SerializeToString(deterministic=True) + seat_spec.budget.id.encode()
        if key not in clients:
            clients[key] = self._create_client(seat_spec.model, seat_spec.budget)
        return ProviderAgent(clients[key], seat_spec.briefing, seat_spec.past)

    async def run_preflight(self, request: PreflightRequest) -> PreflightResponse:
        try:
            client = self._create_client(request.model, request.budget, is_scored=False)
        except FaultError as error:
            return PreflightResponse(fault=error.fault)
        return await Preflight(client).run_checks(request.prompt_tokens)

    def _create_client(self, model: Model, budget: Budget, is_scored: bool = True) -> ProviderClient:
        ledger = self.ledgers.get(budget.id)
        if budget.id and not budget.is_uncapped:
            if not model.HasField("prices"):
                raise UserError(f"a cost cap needs the price of {model.name}; give --price INPUT,OUTPUT")
            if not ledger:
                raise FaultError(create_interruption_fault(BUDGET_CLOSED_MESSAGE))
        if model.name not in self.health:
            self.health[model.name] = HealthTracker(model.name)
        credentials = Credentials(model, self._vault)
        # `base_url` keeps its references, since error messages quote it.
        model = Model.FromString(model.SerializeToString())
        model.extra_body = credentials.extra_body
        endpoint = self._get_endpoint(model, credentials.base_url)
        return ProviderClient(
            model, endpoint, credentials, self.health[model.name], ledger or BudgetLedger(), is_scored
        )

    async def close(self) -> None:
        for endpoint in self._endpoints.values():
            await endpoint.close()

    def _get_endpoint(self, model: Model, base_url: str) -> Endpoint:
        base = httpx.URL(base_url)
        # Not `base.path`, which would decode a `%2F` in a key.
        encoded_path = base.raw_path.partition(b"?")[0].decode()
        url = base.copy_with(path=ADAPTERS[model.protocol].build_path(encoded_path.rstrip("/")))
        # Providers apply rate limits per model, and one model may fail while others at the same URL work.
        key = (url, model.model_id)
        if key not in self._endpoints:
            self._endpoints[key] = Endpoint(url, ADAPTERS[model.protocol])
        return self._endpoints[key]
