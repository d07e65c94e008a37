"""The brain registry and the brains' health statistics."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from google.protobuf.field_mask_pb2 import FieldMask

from enders_api.schemas import Brain, Check, GroupSummary, Health
from enders_api.v1.brain_pb2 import BrainHealth, DeleteKeyRequest, ResolveRequest
from enders_api.v1.model_pb2 import BRAIN_KIND_MODEL, Model
from enders_api.v1.store_pb2 import Registration, Run, WriteRequest
from enders_common import rpc
from enders_common.error_info import build_error_info
from enders_common.errors import EndersError, NotFoundError
from enders_common.plugin.registry import list_environments
from enders_common.serialization.messages import message_to_dict
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.usage import build_usage
from enders_gateway.execution.preflight import run_preflight
from enders_gateway.models.settings import build_model, get_verbatim_fields
from enders_gateway.requests.models import BrainRequest, CheckRequest, ModelSettings
from enders_gateway.storage.run_store import RunStore

HEALTH_INTERVAL_SECONDS = 3
_CONNECTION_FIELDS = FieldMask(paths=["base_url", "headers", "key_id", "key_variable", "secret_variables"])


class BrainRegistry:
    def __init__(self, services: ServiceClients, store: RunStore, trusts_callers: bool) -> None:
        self._services, self._store, self._trusts_callers = services, store, trusts_callers
        self._saved_health: dict[str, BrainHealth] = {}

    async def resolve_models(
        self, names: Sequence[str], settings: ModelSettings, defers_key: bool
    ) -> dict[str, Model]:
        # A registered name has no slash. Opening the store only if needed reports typos sooner.
        registered = await self._read_registered_models() if any("/" not in name for name in names) else {}
        return {
            name: await self._resolve_model(
                build_model(name, settings, names),
                settings,
                registered=registered.get(name),
                defers_key=defers_key,
            )
            for name in dict.fromkeys(names)
        }

    async def update_connections(self, run: Run, groups: Sequence[GroupSummary]) -> None:
        """Copies the registered address and credentials to each brain of `run` that has made no decision.

        The endpoint is part of an arm's treatment, so a brain with decisions in `groups` keeps its own.
        """
        registered = await self._read_registered_models()
        for model in (*run.models, *run.lineup):
            has_decisions = any(g.decisions for g in groups if run.lineup or g.model == model.name)
            current = registered.get(model.name, Model())
            if not has_decisions and (current.provider, current.model_id) == (model.provider, model.model_id):
                _CONNECTION_FIELDS.MergeMessage(current, model, replace_repeated_field=True)

    async def add_brain(self, request: BrainRequest) -> Brain:
        requested_model = build_model(request.name, request)
        requested_model.provider, _, requested_model.model_id = request.model.partition("/")
        previous_model = (await self._read_registered_models()).get(request.name)
        model = await self._resolve_model(requested_model, request, key=request.api_key, defers_key=True)
        await self._store.write_batch(WriteRequest(registrations=[Registration(model=model)]))
        if previous_model and previous_model.key_id != model.key_id:
            if previous_model.base_url == model.base_url:
                # The vault entries of these variables may belong to the new registration.
                previous_model.ClearField("secret_variables")
            await self._delete_key(previous_model)
        return await self.get_brain(model.name)

    async def remove_brain(self, name: str) -> None:
        if not (model := (await self._read_registered_models()).get(name)):
            raise _build_not_found_error(name)
        await self._delete_key(model)
        await self._store.write_batch(WriteRequest(registrations=[Registration(model=model, removed=True)]))

    async def list_brains(self) -> list[Brain]:
        stored = await self._store.read_brains()
        models = {model.name: model for model in stored.registered}
        health = _sum_health_reports([*stored.health, *await self._services.read_brain_health()])
        return [
            Brain(
                name=name,
                registered=name in models,
                settings=message_to_dict(models[name]) if name in models else {},
                health=_build_health(health[name]) if name in health else None,
            )
            for name in [*models, *sorted(name for name in health if "/" in name)]
        ]

    async def get_brain(self, name: str) -> Brain:
        if brain := next((brain for brain in await self.list_brains() if brain.name == name), None):
            return brain
        raise _build_not_found_error(name)

    async def check_model(self, request: CheckRequest) -> Check:
        [model] = (await self.resolve_models([request.model], request, defers_key=False)).values()
        report = await run_preflight(
            model,
            max(environment.max_prompt_tokens for environment in list_environments()),
            None,
            self._services,
        )
        await self.save_health([model])
        return Check(
            model=model.name,
            ok=not report.HasField("fault"),
            problem=report.fault.message or None,
            needs_change=report.fault.needs_change,
            passed=list(report.passed),
            notes=list(report.notes),
            served_model=report.served_model,
            latency_seconds=report.latency_seconds,
            usage=build_usage(report.usage),
        )

    async def save_health(self, models: Iterable[Model]) -> None:
        """Stores the models' health reports that have changed, so that they outlive the brain service."""
        if names := {model.name for model in models if model.kind == BRAIN_KIND_MODEL}:
            reports = await self._services.read_brain_health()
            if changed := [
                report
                for report in reports
                if report.name in names and report != self._saved_health.get(report.name)
            ]:
                await self._store.write_batch(WriteRequest(health=changed))
                self._saved_health.update((report.name, report) for report in changed)

    @contextmanager
    def save_health_periodically(self, models: Sequence[Model]) -> Iterator[None]:
        """Saves health reports periodically, which bounds the data loss when a service crashes."""

        async def save_in_loop() -> None:
            while True:
                await asyncio.sleep(HEALTH_INTERVAL_SECONDS)
                with suppress(EndersError):
                    await self.save_health(models)

        task = asyncio.create_task(save_in_loop())
        try:
            yield
        finally:
            task.cancel()

    async def _read_registered_models(self) -> dict[str, Model]:
        return {model.name: model for model in (await self._store.read_brains()).registered}

    async def _resolve_model(
        self,
        model: Model,
        settings: ModelSettings,
        defers_key: bool,
        registered: Model | None = None,
        key: str = "",
    ) -> Model:
        request = ResolveRequest(
            model=model,
            registered=registered,
            key=key,
            defers_key=defers_key,
            trusts_base_url=self._trusts_callers,
            verbatim_fields=get_verbatim_fields(settings),
        )
        with rpc.translate_errors("brain"):
            return (await self._services.brain.Resolve(request)).model

    async def _delete_key(self, model: Model) -> None:
        if model.key_id or model.secret_variables:
            with rpc.translate_errors("brain"):
                await self._services.brain.DeleteKey(DeleteKeyRequest(model=model))


def _sum_health_reports(reports: Iterable[BrainHealth]) -> dict[str, BrainHealth]:
    """Returns one total for each brain. Of several reports from one instance, only the last is counted."""
    latest = {(report.name, report.instance_id): report for report in reports}
    totals: dict[str, BrainHealth] = {}
    for report in sorted(latest.values(), key=lambda report: report.updated_at):
        total = totals.setdefault(report.name, BrainHealth())
        replies = total.replies + report.replies
        failures = Counter(total.failures) + Counter(report.failures)
        if report.replies or report.HasField("error"):
            total.ClearField("error")
            total.ClearField("problem")
        total.MergeFrom(report)
        total.replies = replies
        total.failures.update(failures)
    return totals


def _build_health(report: BrainHealth) -> Health:
    fields = message_to_dict(report, defaults=True) | {"error": None}
    if report.HasField("error") or report.problem:
        error = build_error_info(report.error if report.HasField("error") else report.problem)
        fields |= {"problem": error.detail, "error": {"code": error.code, "message": error.public_message}}
    return Health.model_validate(fields)


def _build_not_found_error(name: str) -> NotFoundError:
    return NotFoundError(f"there is no brain {name!r}; `enders brains list` lists them")
