"""The typed interface to the store."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from itertools import groupby
from operator import attrgetter

from google.protobuf.message import Message

from enders_api.v1 import store_pb2
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import EpisodeState, WriteRequest, WriteResponse
from enders_api.v1.verifier_pb2 import VerifyRequest
from enders_common.errors import NotFoundError
from enders_common.settings import Settings
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.storage.connection import StoreConnection
from enders_gateway.storage.redaction import StoredKeyRedactor

# A page of records ends at either limit. It always holds whole records, and at least one.
_DECISIONS_PER_PAGE = 3_000
_BYTES_PER_PAGE = 8_000_000


def build_run_not_found_error(run_id: str) -> NotFoundError:
    return NotFoundError(f"there is no run {run_id!r}; `enders runs` lists them")


def group_entries_by_episode(batch: VerifyRequest) -> dict[str, list[Entry]]:
    groups = groupby(batch.entries[:], attrgetter("episode_id"))
    return {episode_id: list(record) for episode_id, record in groups}


class RunStore:
    """Connects on first use. Every method is idempotent, and raises `OutageError` if a retry may succeed."""

    def __init__(self, settings: Settings) -> None:
        self._connection = StoreConnection(settings)
        self._redactor = StoredKeyRedactor()

    async def close(self) -> None:
        await self._connection.close()

    async def write_batch(self, request: WriteRequest) -> WriteResponse:
        if request.runs or request.registrations:
            self._redactor.redact_message(request)
        return await self._execute_request(request, WriteResponse)

    async def read_run_states(self, run_id: str = "") -> list[store_pb2.RunState]:
        """Without `run_id`, returns the states of all runs whose latest lease is adoptable and unreleased."""
        request = store_pb2.ReadLeasesRequest(run_id=run_id)
        return list((await self._execute_request(request, store_pb2.ReadLeasesResponse)).states)

    async def read_deletion(self, run_id: str) -> store_pb2.Deletion:
        request = store_pb2.ReadDeletionRequest(run_id=run_id)
        return (await self._execute_request(request, store_pb2.ReadDeletionResponse)).deletion

    async def read_runs(self, limit: int, run_id: str = "") -> list[store_pb2.StoredRun]:
        request = store_pb2.ReadRunsRequest(id=run_id, limit=limit)
        return list((await self._execute_request(request, store_pb2.ReadRunsResponse)).runs)

    async def read_run(self, run_id: str) -> store_pb2.StoredRun:
        if run_id and (runs := await self.read_runs(limit=1, run_id=run_id)):
            return runs[0]
        raise build_run_not_found_error(run_id)

    async def read_catalog(self, request: store_pb2.ReadCatalogRequest) -> list[store_pb2.RunListing]:
        return list((await self._execute_request(request, store_pb2.ReadCatalogResponse)).listings)

    async def read_episodes(self, run_id: str, first_index: int, limit: int) -> list[EpisodeState]:
        request = store_pb2.ReadEpisodesRequest(run_id=run_id, first_index=first_index, limit=limit)
        return list((await self._execute_request(request, store_pb2.ReadEpisodesResponse)).episodes)

    async def read_facets(self, run_id: str, episode_indexes: list[int]) -> dict[int, store_pb2.Facets]:
        request = store_pb2.ReadFacetsRequest(run_id=run_id, episode_indexes=episode_indexes)
        return dict((await self._execute_request(request, store_pb2.ReadFacetsResponse)).facets)

    async def iterate_episode_pages(self, run_id: str, size: int) -> AsyncIterator[list[EpisodeState]]:
        first_index = 0
        while page := await self.read_episodes(run_id, first_index, size):
            yield page
            first_index = split_episode_id(page[-1].episode_id)[1] + 1

    async def iterate_entry_pages(
        self, run_id: str
    ) -> AsyncIterator[tuple[list[EpisodeState], VerifyRequest]]:
        """Yields the started episodes with their entries, and prefetches the next page."""
        async for episodes in self.iterate_episode_pages(run_id, size=5_000):
            pages = await self._split_into_pages(run_id, episodes)
            reads = (asyncio.create_task(self._read_entries(run_id, list_indexes(page))) for page in pages)
            next_read = next(reads)
            try:
                for page in pages:
                    batch = await next_read
                    next_read = next(reads, next_read)
                    yield page, batch
            finally:
                next_read.cancel()

    async def iterate_record_pages(
        self, run_id: str
    ) -> AsyncIterator[list[tuple[EpisodeState, list[Entry]]]]:
        async for states, batch in self.iterate_entry_pages(run_id):
            records = group_entries_by_episode(batch)
            yield [(state, records[state.episode_id]) for state in states]

    async def read_records(self, run_id: str, episode_indexes: list[int]) -> dict[str, list[Entry]]:
        return group_entries_by_episode(await self._read_entries(run_id, episode_indexes))

    async def read_episode_groups(
        self, request: store_pb2.ReadEpisodeGroupsRequest
    ) -> list[store_pb2.EpisodeGroup]:
        return list((await self._execute_request(request, store_pb2.ReadEpisodeGroupsResponse)).groups)

    async def read_decisions(self, request: store_pb2.ReadDecisionsRequest) -> list[Entry]:
        response = await self._execute_request(request, store_pb2.ReadDecisionsResponse)
        return VerifyRequest.FromString(response.entries).entries[:]

    async def read_group_counts(self, run: store_pb2.Run, at_levels: int = 0) -> list[store_pb2.GroupCounts]:
        request = store_pb2.ReadSumsRequest(run_id=run.id, with_records=run.repeats > 1, at_levels=at_levels)
        return list((await self._execute_request(request, store_pb2.ReadSumsResponse)).groups)

    async def read_brains(self) -> store_pb2.ReadBrainsResponse:
        return await self._execute_request(store_pb2.ReadBrainsRequest(), store_pb2.ReadBrainsResponse)

    async def read_arms(self, request: store_pb2.ReadArmsRequest) -> store_pb2.ReadArmsResponse:
        return await self._execute_request(request, store_pb2.ReadArmsResponse)

    async def read_pooled_sums(self, request: store_pb2.ReadPooledRequest) -> store_pb2.ReadPooledResponse:
        return await self._execute_request(request, store_pb2.ReadPooledResponse)

    async def read_summaries(self, run_ids: list[str]) -> list[store_pb2.CachedSummary]:
        if not run_ids:
            return []
        request = store_pb2.ReadSummariesRequest(run_ids=run_ids)
        return list((await self._execute_request(request, store_pb2.ReadSummariesResponse)).summaries)

    async def is_token_revoked(self, token_id: str) -> bool:
        request = store_pb2.ReadRevocationRequest(token_id=token_id)
        return (await self._execute_request(request, store_pb2.ReadRevocationResponse)).is_revoked

    async def delete_run(self, run_id: str, deletion_count: int) -> None:
        request = store_pb2.DeleteRunRequest(run_id=run_id, deletion_count=deletion_count)
        await self._execute_request(request, store_pb2.DeleteRunResponse)

    async def delete_superseded_attempts(self, lease: store_pb2.Lease, is_scored_only: bool) -> None:
        request = store_pb2.DeleteSupersededAttemptsRequest(lease=lease, is_scored_only=is_scored_only)
        await self._execute_request(request, store_pb2.DeleteSupersededAttemptsResponse)

    async def _split_into_pages(self, run_id: str, episodes: list[EpisodeState]) -> list[list[EpisodeState]]:
        indexes = list_indexes(episodes)
        request = store_pb2.ReadRecordSizesRequest(
            run_id=run_id, first_index=indexes[0], last_index=indexes[-1]
        )
        sizes = (await self._execute_request(request, store_pb2.ReadRecordSizesResponse)).byte_counts
        pages: list[list[EpisodeState]] = []
        decision_count = byte_count = 0
        for index, state in zip(indexes, episodes, strict=True):
            decision_count, byte_count = decision_count + state.decisions, byte_count + sizes[index]
            if not pages or decision_count > _DECISIONS_PER_PAGE or byte_count > _BYTES_PER_PAGE:
                pages.append([])
                decision_count, byte_count = state.decisions, sizes[index]
            pages[-1].append(state)
        return pages

    async def _read_entries(self, run_id: str, episode_indexes: list[int]) -> VerifyRequest:
        request = store_pb2.ReadEntriesRequest(run_id=run_id, episode_indexes=episode_indexes)
        return VerifyRequest.FromString(
            (await self._execute_request(request, store_pb2.ReadEntriesResponse)).entries
        )

    async def _execute_request[Response: Message](
        self, request: Message, response_type: type[Response]
    ) -> Response:
        response = await self._connection.execute_request(request, response_type)
        self._redactor.redact_message(response)
        return response


def list_indexes(episodes: Iterable[EpisodeState]) -> list[int]:
    return [split_episode_id(episode.episode_id)[1] for episode in episodes]
