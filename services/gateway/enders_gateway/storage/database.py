"""Executes the store's requests on a ClickHouse server or on the embedded engine."""

import asyncio
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import clickhouse_connect
import grpc
from clickhouse_connect.driver.client import Client
from clickhouse_connect.driver.exceptions import ClickHouseError
from google.protobuf.message import Message
from prometheus_client import Histogram

from enders_api.v1 import store_pb2
from enders_common import rpc
from enders_common.errors import EndersError
from enders_common.settings import Settings, build_data_directory_error
from enders_gateway.storage import arm_sums, deletion, group_sums, inserts, pooled_sums, queries, search
from enders_gateway.storage.errors import get_disk_space_warning, translate_store_error
from enders_gateway.storage.location import prepare_store_directory
from enders_gateway.storage.schema import apply_migrations

_DEFAULT_DATABASE = "enders"
# Pinned, since the defaults differ between ClickHouse versions and a server's profile can change them.
SESSION_SETTINGS = {
    # An acknowledged insert is on disk, whole, and visible to the next read.
    "async_insert": 0,
    "wait_for_async_insert": 1,
    "input_format_allow_errors_num": 0,
    "input_format_allow_errors_ratio": 0,
    "input_format_defaults_for_omitted_fields": 1,
    "insert_deduplicate": 0,
    "fsync_metadata": 1,
    "use_query_cache": 0,
    # A deletion has been applied when its statement returns.
    "mutations_sync": 2,
    "apply_deleted_mask": 1,
    # A query that reaches a limit fails, instead of returning some of its rows.
    **{
        f"{limit}_overflow_mode": "throw"
        for limit in ("read", "result", "timeout", "group_by", "set", "join")
    },
}
_WRITE_SECONDS = Histogram("enders_store_write_seconds", "How long a write to ClickHouse takes.")
_QUERIES: dict[type[Message], Callable[[Client, Any], Message]] = {
    store_pb2.ReadArmsRequest: arm_sums.read_arms,
    store_pb2.ReadBrainsRequest: queries.read_brains,
    store_pb2.ReadCatalogRequest: queries.read_catalog,
    store_pb2.ReadDecisionsRequest: search.read_decisions,
    store_pb2.ReadDeletionRequest: deletion.read_deletion,
    store_pb2.ReadEntriesRequest: queries.read_entries,
    store_pb2.ReadEpisodeGroupsRequest: search.read_episode_groups,
    store_pb2.ReadEpisodesRequest: queries.read_episodes,
    store_pb2.ReadFacetsRequest: queries.read_facets,
    store_pb2.ReadLeasesRequest: queries.read_leases,
    store_pb2.ReadPooledRequest: pooled_sums.read_pooled_sums,
    store_pb2.ReadRecordSizesRequest: queries.read_record_sizes,
    store_pb2.ReadRevocationRequest: queries.read_revocation,
    store_pb2.ReadRunsRequest: queries.read_runs,
    store_pb2.ReadSummariesRequest: queries.read_summaries,
    store_pb2.ReadSumsRequest: group_sums.read_group_sums,
}


class Database:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="enders-")
        # The embedded engine parses its path as a connection string, so it gets a link with a plain name.
        self._store_link = Path(self._temporary_directory.name, "clickhouse")
        # Separate pools, so that a long read or a deletion never delays a write.
        self._write_pool, self._read_pool, self._deletion_pool = map(ThreadPoolExecutor, (1, 2, 1))
        # By thread id, because a client serializes its calls.
        self._clients: dict[int, Client] = {}

    async def open(self) -> None:
        try:
            await asyncio.wrap_future(self._write_pool.submit(self._prepare_store))
        except (ClickHouseError, ValueError, OSError) as error:
            # Not an `OutageError`: a server that has never responded most likely has another address.
            raise build_data_directory_error(str(translate_store_error(error, self._settings))) from error

    def close(self) -> None:
        """Blocks until the pending requests have finished."""
        for pool in (self._write_pool, self._read_pool, self._deletion_pool):
            pool.shutdown()
        for client in self._clients.values():
            client.close()
        self._temporary_directory.cleanup()

    async def execute_request(self, request: Message) -> Message:
        match request:
            case store_pb2.WriteRequest():
                with _WRITE_SECONDS.time():
                    await self._run_in_pool(self._write_pool, inserts.write_batch, request)
                return store_pb2.WriteResponse(warning=get_disk_space_warning(self._settings))
            case store_pb2.DeleteRunRequest():
                # In the write pool, so that each write precedes the tombstone or is checked against it.
                await self._run_in_pool(self._write_pool, deletion.begin_deletion, request)
                return await self._run_in_pool(self._deletion_pool, deletion.finish_deletion, request)
            case store_pb2.DeleteSupersededAttemptsRequest():
                return await self._run_in_pool(
                    self._deletion_pool, deletion.delete_superseded_attempts, request
                )
        return await self._run_in_pool(self._read_pool, _QUERIES[type(request)], request)

    def register_service(self, server: grpc.aio.Server) -> None:
        """Serves `execute_request` as each method of `StoreService`."""

        async def handle_request(request: Message, context: rpc.Context) -> bytes:
            async with rpc.abort_on_error(context):
                return (await self.execute_request(request)).SerializeToString()

        service = store_pb2.DESCRIPTOR.services_by_name["StoreService"]
        handlers: dict[str, grpc.RpcMethodHandler[Any, bytes]] = {
            method.name: grpc.unary_unary_rpc_method_handler(
                handle_request, getattr(store_pb2, method.input_type.name).FromString
            )
            for method in service.methods
        }
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])

    def _prepare_store(self) -> None:
        if not self._settings.clickhouse_url:
            self._store_link.symlink_to(prepare_store_directory(self._settings))
        apply_migrations(self._get_client())

    async def _run_in_pool[Request, Response](
        self, pool: ThreadPoolExecutor, operation: Callable[[Client, Request], Response], request: Request
    ) -> Response:
        try:
            return await asyncio.wrap_future(pool.submit(lambda: operation(self._get_client(), request)))
        except EndersError:
            raise
        except Exception as error:
            raise translate_store_error(error, self._settings) from error

    def _get_client(self) -> Client:
        thread_id = threading.get_ident()
        if thread_id not in self._clients:
            self._clients[thread_id] = self._create_client()
        return self._clients[thread_id]

    def _create_client(self) -> Client:
        url = self._settings.clickhouse_url.get_secret_value() if self._settings.clickhouse_url else ""
        # A session stays locked by a query whose connection was lost, and would refuse its retry.
        options: dict[str, Any] = {"dsn": url, "autogenerate_session_id": False}
        if not url:
            options = {"interface": "chdb", "path": f"file:{self._store_link}"}
        client = clickhouse_connect.get_client(settings=dict(SESSION_SETTINGS), **options)
        if not urlsplit(url).path.strip("/"):
            client.command(f"CREATE DATABASE IF NOT EXISTS {_DEFAULT_DATABASE}")
            client.database = _DEFAULT_DATABASE
        return client
