"""Routes each request to ClickHouse, directly or through the process that has the embedded store open.

Only one process can open an embedded store. The process that holds the data directory's lock opens it, and
serves the others over a Unix socket. When it exits, the next process that needs the store acquires the lock.
"""

import asyncio
import tempfile
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, cast

import grpc
from filelock import Timeout
from google.protobuf.message import Message

from enders_api.v1 import store_pb2
from enders_common import rpc
from enders_common.clock import get_running_time, running_timeout
from enders_common.errors import OutageError, UserError
from enders_common.settings import Settings
from enders_gateway.storage.location import create_store_lock

if TYPE_CHECKING:
    from enders_gateway.storage.database import Database

_SERVICE = store_pb2.DESCRIPTOR.services_by_name["StoreService"]
_METHOD_PATHS = {
    method.input_type.name: f"/{_SERVICE.full_name}/{method.name}" for method in _SERVICE.methods
}
# Covers a request to the lock holder, including any failover. A suspended holder never responds.
_REQUEST_TIMEOUT_SECONDS = 60
_LOCK_POLL_SECONDS = 0.05


class StoreConnection:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._exit_stack = AsyncExitStack()
        self._connect_lock = asyncio.Lock()
        self._database: Database | None = None
        self._holder_channel: grpc.aio.Channel | None = None

    async def close(self) -> None:
        async with self._connect_lock:
            if self._holder_channel:
                await self._holder_channel.close()
            await self._exit_stack.aclose()

    async def execute_request[Response: Message](
        self, request: Message, response_type: type[Response]
    ) -> Response:
        """Fails over if the lock holder exits. Any other outage raises `OutageError` for a `RetryPolicy`."""
        deadline = get_running_time() + _REQUEST_TIMEOUT_SECONDS
        while not (database := self._database or await self._connect_to_store()):
            try:
                async with running_timeout(deadline - get_running_time()):
                    if (response := await self._forward_request(request)) is not None:
                        return response_type.FromString(response)
                    await asyncio.sleep(_LOCK_POLL_SECONDS)
            except TimeoutError:
                raise OutageError(
                    f"another enders process has locked {self._settings.home} and does not respond; end it"
                ) from None
        return cast(Response, await database.execute_request(request))

    async def _forward_request(self, request: Message) -> bytes | None:
        """Returns the lock holder's encoded response, or None if the holder is starting or exiting."""
        if not (channel := self._holder_channel):
            return None
        method_path = _METHOD_PATHS[request.DESCRIPTOR.name]
        method: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(method_path)
        with rpc.translate_errors("store"):
            try:
                return await method(request.SerializeToString())
            except grpc.aio.AioRpcError as error:
                if not rpc.is_unavailable(error):
                    raise
        if self._holder_channel is channel:
            self._holder_channel = None
        return None

    async def _connect_to_store(self) -> Database | None:
        """Returns None if another process holds the lock."""
        async with self._connect_lock:
            if not (self._database or self._holder_channel):
                try:
                    async with AsyncExitStack() as stack:
                        if self._settings.clickhouse_url:
                            self._database = await self._open_database(stack)
                        else:
                            with self._settings.translate_os_errors():
                                self._database = await self._open_embedded_store(stack)
                        self._exit_stack = stack.pop_all()
                except UserError as error:
                    raise UserError(
                        str(error), code=error.code, public_message="the store is unavailable"
                    ) from error
            return self._database

    async def _open_embedded_store(self, stack: AsyncExitStack) -> Database | None:
        """If the lock is held, connects to its holder instead, once that has published its address."""
        directory = self._settings.get_directory()
        # A symbolic link to the socket, because the data directory's path may be too long for one.
        lock, address_link = create_store_lock(directory), directory / "store.address"
        try:
            lock.acquire(blocking=False)
        except Timeout:
            with suppress(FileNotFoundError):
                self._holder_channel = rpc.create_channel(f"unix:{address_link.readlink()}")
            return None
        stack.callback(lock.release)
        address_link.unlink(missing_ok=True)
        database = await self._open_database(stack)
        socket_path = f"{stack.enter_context(tempfile.TemporaryDirectory(prefix='enders-'))}/store"
        server = rpc.run_server(f"unix:{socket_path}", _SERVICE.full_name, database.register_service)
        await stack.enter_async_context(server)
        address_link.symlink_to(socket_path)
        address_link.chmod(0o600)
        return database

    async def _open_database(self, stack: AsyncExitStack) -> Database:
        database = await asyncio.to_thread(_create_database, self._settings)
        stack.push_async_callback(asyncio.to_thread, database.close)
        await database.open()
        return database


def _create_database(settings: Settings) -> Database:
    # The ClickHouse driver is slow to import, and a process that forwards its requests never needs it.
    from enders_gateway.storage.database import Database

    return Database(settings)
