"""Lists and summarises runs. A stopped run's summary is cached in the store."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from enders_api.schemas import RunSummary
from enders_api.v1.store_pb2 import (
    CachedSummary,
    ReadCatalogRequest,
    RunListing,
    WriteRequest,
)
from enders_common.errors import NotFoundError, ServiceError
from enders_common.plugin.registry import is_environment_installed
from enders_common.seeds import derive_id
from enders_gateway.clients.services import ServiceClients
from enders_gateway.leases import lease_status
from enders_gateway.leases.manager import LeaseManager
from enders_gateway.requests.runs import RunFilter
from enders_gateway.runs.summaries import build_run_summary
from enders_gateway.storage.run_store import RunStore, build_run_not_found_error


class RunHistory:
    def __init__(self, store: RunStore, services: ServiceClients, ownership: LeaseManager) -> None:
        self._store, self._services, self._ownership = store, services, ownership
        self._release = version("enders-bench")

    async def get_summary(self, run_id: str) -> RunSummary:
        if run_id and (
            found := await self._load_summaries(await self._store.read_catalog(ReadCatalogRequest(id=run_id)))
        ):
            return found[0]
        raise build_run_not_found_error(run_id)

    async def list_summaries(self, run_filter: RunFilter) -> list[RunSummary]:
        request = ReadCatalogRequest(**run_filter.model_dump(exclude={"status"}, exclude_none=True))
        if not run_filter.status:
            return await self._load_summaries(await self._store.read_catalog(request))
        # Only a gateway can determine whether a run's lease holder is alive.
        request.limit = request.offset = 0
        listings = [
            listing
            for listing in await self._store.read_catalog(request)
            if self._get_status(listing) == run_filter.status
        ]
        return await self._load_summaries(listings[run_filter.offset :][: run_filter.limit])

    def _get_status(self, listing: RunListing) -> str:
        if self._ownership.is_running(listing.state):
            return "running"
        return "complete" if listing.scored == listing.planned else "incomplete"

    async def _load_summaries(self, listings: Sequence[RunListing]) -> list[RunSummary]:
        descriptions = {
            name: await self._services.describe_environment(name)
            for name in {listing.run.environment for listing in listings}
            if is_environment_installed(name)
        }
        cache_keys = {
            listing.run.id: derive_id(
                self._release,
                descriptions[listing.run.environment].statistics_version,
                listing.run.created_at,
                listing.state.updated_at,
                listing.scored,
            )
            for listing in listings
            if lease_status.is_released(listing.state) and listing.run.environment in descriptions
        }
        stored = await self._store.read_summaries(list(cache_keys))
        cached = {
            summary.run_id: summary.json
            for summary in stored
            if summary.cache_key == cache_keys[summary.run_id]
        }
        summaries, write_request = [], WriteRequest()
        for run_id in (listing.run.id for listing in listings):
            if run_id in cached:
                summaries.append(RunSummary.model_validate_json(cached[run_id]))
                continue
            # The run may have been deleted concurrently.
            with suppress(NotFoundError):
                summaries.append(summary := await self._compute_summary(run_id))
                if run_id in cache_keys and summary.status != "running":
                    write_request.summaries.append(
                        CachedSummary(
                            run_id=run_id,
                            cache_key=cache_keys[run_id],
                            json=summary.model_dump_json(),
                            run_created_at=summary.created_at.timestamp(),
                        )
                    )
        if write_request.summaries:
            # A store that cannot be written to can still be read.
            with suppress(ServiceError):
                await self._store.write_batch(write_request)
        return summaries

    async def _compute_summary(self, run_id: str) -> RunSummary:
        stored = await self._store.read_run(run_id)
        # Read before the counts, so that the counts of a stopped run are final.
        is_running = self._ownership.is_running(stored.state)
        if not (is_running or lease_status.is_released(stored.state)):
            # The owner may have released its lease, and returned its unspent advance, since it was read.
            stored = await self._store.read_run(run_id)
            is_running = self._ownership.is_running(stored.state)
        shards = self._ownership.get_shard_states(stored.state)
        stored.state.needs_change = bool(shards) and all(shard.needs_change for shard in shards)
        summary = await build_run_summary(
            stored, await self._store.read_group_counts(stored.run), is_running, self._services
        )
        summary.shards = shards if len(shards) > 1 else []
        errors = lease_status.merge_errors(shards)
        if all(group.scored == group.episodes for group in summary.groups):
            errors = []
        return summary.model_copy(update=lease_status.build_error_fields(errors))
