"""Queries that return stored payloads."""

from collections.abc import Iterator
from itertools import batched

from clickhouse_connect.driver.client import Client
from google.protobuf.message import Message

from enders_api.v1.brain_pb2 import BrainHealth
from enders_api.v1.store_pb2 import (
    CachedSummary,
    EpisodeState,
    Facets,
    Lease,
    ReadBrainsRequest,
    ReadBrainsResponse,
    ReadCatalogRequest,
    ReadCatalogResponse,
    ReadEntriesRequest,
    ReadEntriesResponse,
    ReadEpisodesRequest,
    ReadEpisodesResponse,
    ReadFacetsRequest,
    ReadFacetsResponse,
    ReadLeasesRequest,
    ReadLeasesResponse,
    ReadRecordSizesRequest,
    ReadRecordSizesResponse,
    ReadRevocationRequest,
    ReadRevocationResponse,
    ReadRunsRequest,
    ReadRunsResponse,
    ReadSummariesRequest,
    ReadSummariesResponse,
    Registration,
    RunListing,
    RunState,
)
from enders_common.serialization.messages import message_to_dict
from enders_gateway.episodes.usage import add_usage

_RUN_FILTER = "WHERE run_id IN {ids:Array(String)}"
# A server limits the length of a query's parameters.
_MAX_IDS_PER_QUERY = 1_500


def select_messages[Stored: Message](
    client: Client, message_type: type[Stored], from_clause: str, **parameters: object
) -> Iterator[Stored]:
    return map(message_type.FromString, _select_payloads(client, from_clause, **parameters))


def _select_payloads(client: Client, from_clause: str, **parameters: object) -> list[bytes]:
    query = f"SELECT payload FROM {from_clause}"
    rows = client.query(query, parameters=parameters, column_formats={"payload": "bytes"}).result_rows
    return [payload for (payload,) in rows]


def read_runs(client: Client, request: ReadRunsRequest) -> ReadRunsResponse:
    query = """runs FINAL WHERE {id:String} IN ('', id)
               ORDER BY created_at DESC LIMIT {limit:UInt32}"""
    response = ReadRunsResponse()
    for payload in _select_payloads(client, query, id=request.id, limit=request.limit):
        # In place, since a plan may hold a million tasks.
        response.runs.add().run.ParseFromString(payload)
    states = _select_run_states(client, [stored.run.id for stored in response.runs])
    for stored in response.runs:
        stored.state.CopyFrom(states[stored.run.id])
        run, leases = stored.run, stored.state.leases
        run.ClearField("preflight_usage")
        for lease in leases:
            add_usage(run.preflight_usage, lease.preflight_usage)
        run.preflight_notes[:] = dict.fromkeys(note for lease in leases for note in lease.preflight_notes)
    return response


def read_leases(client: Client, request: ReadLeasesRequest) -> ReadLeasesResponse:
    query = """SELECT run_id FROM claims FINAL WHERE has_played
               GROUP BY run_id HAVING argMax(awaits_adoption, generation) LIMIT 1000"""
    ids = [request.run_id] if request.run_id else [run_id for (run_id,) in client.query(query).result_rows]
    return ReadLeasesResponse(states=_select_run_states(client, ids).values())


def _select_run_states(client: Client, ids: list[str]) -> dict[str, RunState]:
    states = {run_id: RunState(run_id=run_id) for run_id in ids}
    query = f"claims FINAL {_RUN_FILTER} ORDER BY generation, id"
    for lease in select_messages(client, Lease, query, ids=ids) if ids else ():
        state = states[lease.run_id]
        state.leases.append(lease)
        state.updated_at = max(state.updated_at, lease.updated_at)
    return states


def read_catalog(client: Client, request: ReadCatalogRequest) -> ReadCatalogResponse:
    query = """SELECT listing FROM runs FINAL
        WHERE {id:String} IN ('', id) AND {environment:String} IN ('', environment)
            AND ({model:String} = '' OR has(models, {model:String}))
            AND {parent:String} IN ('', parent, splitByChar('.', parent)[1])
            AND positionCaseInsensitiveUTF8(arrayStringConcat([name, id] || models, ' '), {search:String}) > 0
        ORDER BY created_at DESC LIMIT {limit:UInt32} OFFSET {offset:UInt32}"""
    parameters = message_to_dict(request, defaults=True) | {"limit": request.limit or 2**32 - 1}
    rows = client.query(query, parameters=parameters, column_formats={"listing": "bytes"}).result_rows
    response = ReadCatalogResponse(listings=[RunListing.FromString(listing) for (listing,) in rows])
    listings = {listing.run.id: listing for listing in response.listings}
    for ids in map(list, batched(listings, _MAX_IDS_PER_QUERY, strict=False)):
        for state in _select_run_states(client, ids).values():
            listings[state.run_id].state.CopyFrom(state)
        query = f"SELECT run_id, countIf(scored) FROM episodes FINAL {_RUN_FILTER} GROUP BY run_id"
        for run_id, scored in client.query(query, parameters={"ids": ids}).result_rows:
            listings[run_id].scored = scored
    return response


def read_summaries(client: Client, request: ReadSummariesRequest) -> ReadSummariesResponse:
    summaries = select_messages(
        client, CachedSummary, f"summaries FINAL {_RUN_FILTER}", ids=list(request.run_ids)
    )
    return ReadSummariesResponse(summaries=summaries)


def read_brains(client: Client, _: ReadBrainsRequest) -> ReadBrainsResponse:
    registrations = select_messages(client, Registration, "brains FINAL ORDER BY name")
    return ReadBrainsResponse(
        registered=[registration.model for registration in registrations if not registration.removed],
        health=_read_health_reports(client),
    )


def _read_health_reports(client: Client) -> Iterator[BrainHealth]:
    query = "SELECT instance_id, payload FROM health_reports FINAL ORDER BY name, instance_id"
    for instance_id, payload in client.query(query, column_formats={"payload": "bytes"}).result_rows:
        report = BrainHealth.FromString(payload)
        # A report migrated from format 1 has its id only in the column.
        report.instance_id = instance_id
        yield report


def read_revocation(client: Client, request: ReadRevocationRequest) -> ReadRevocationResponse:
    query = "SELECT count() FROM revocations WHERE token_id = {id:String}"
    [[row_count]] = client.query(query, {"id": request.token_id}).result_rows
    return ReadRevocationResponse(is_revoked=row_count > 0)


def read_episodes(client: Client, request: ReadEpisodesRequest) -> ReadEpisodesResponse:
    query = """episodes FINAL WHERE run_id = {run:String} AND ordinal >= {first:UInt32}
               ORDER BY run_id, ordinal LIMIT {limit:UInt32}"""
    episodes = select_messages(
        client, EpisodeState, query, run=request.run_id, first=request.first_index, limit=request.limit
    )
    return ReadEpisodesResponse(episodes=episodes)


def read_facets(client: Client, request: ReadFacetsRequest) -> ReadFacetsResponse:
    query = """SELECT ordinal, level, split, variant FROM episodes FINAL
               WHERE run_id = {run:String} AND ordinal IN {indexes:Array(UInt32)}"""
    rows = client.query(query, {"run": request.run_id, "indexes": list(request.episode_indexes)}).result_rows
    return ReadFacetsResponse(
        facets={
            index: Facets(level=level, split=split, variant=variant) for index, level, split, variant in rows
        }
    )


def read_record_sizes(client: Client, request: ReadRecordSizesRequest) -> ReadRecordSizesResponse:
    query = """SELECT ordinal, sum(length(payload)) FROM entries
               WHERE run_id = {run:String} AND ordinal BETWEEN {first:UInt32} AND {last:UInt32}
               GROUP BY ordinal"""
    parameters = {"run": request.run_id, "first": request.first_index, "last": request.last_index}
    rows = client.query(query, parameters).result_rows
    return ReadRecordSizesResponse(byte_counts={row[0]: row[1] for row in rows})


def read_entries(client: Client, request: ReadEntriesRequest) -> ReadEntriesResponse:
    condition = "run_id = {run:String} AND ordinal IN {indexes:Array(UInt32)}"
    # In RowBinary, the byte 10 and then a string is how protobuf encodes a repeated message in field 1.
    query = f"""SELECT toUInt8(10), payload FROM entries FINAL WHERE {condition}
                    AND (ordinal, take) IN (SELECT ordinal, take FROM episodes FINAL WHERE {condition})
                ORDER BY run_id, ordinal, (section, position) != (1, 0), section, actor, position"""
    parameters = {"run": request.run_id, "indexes": list(request.episode_indexes)}
    return ReadEntriesResponse(entries=client.raw_query(query, parameters, fmt="RowBinary"))
