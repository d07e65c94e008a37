"""Starts the gateway, alone or with the backend services in the same process."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from enders.runtime.backends import ServiceAddresses, run_backends
from enders_common.settings import Settings

if TYPE_CHECKING:
    from enders_gateway.access.settings import SiteSettings


@dataclass(frozen=True)
class EmbeddedServices:
    addresses: ServiceAddresses
    loop: asyncio.AbstractEventLoop


@asynccontextmanager
async def run_gateway(
    settings: Settings,
    addresses: ServiceAddresses,
    listener: socket.socket,
    site_settings: SiteSettings | None,
) -> AsyncIterator[None]:
    import uvicorn

    from enders.runtime.worker_process import start_worker_process
    from enders_gateway.api.app import create_app
    from enders_gateway.clients.services import ServiceClients
    from enders_gateway.gateway import Gateway

    async with AsyncExitStack() as stack:
        channels = {
            name: await stack.enter_async_context(addresses.create_channel(address))
            for name, address in addresses.by_service.items()
        }
        is_private = listener.family == socket.AF_UNIX
        # A deployment scales by adding replicas, not worker processes.
        start_worker = None if addresses.token else partial(start_worker_process, settings)
        services = ServiceClients(channels, settings.replicas, start_worker, has_spectators=not is_private)
        gateway = Gateway(settings, services, trusts_callers=is_private)
        stack.push_async_callback(gateway.store.close)
        if not is_private:
            # Fail at start-up, not at the first request, if the store is unavailable.
            await gateway.store.read_runs(limit=1)
        if addresses.token:
            gateway.adopt_runs()
        app = create_app(gateway, settings.get_operator_token(), site_settings)
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none")
        config.timeout_graceful_shutdown = 2
        server = uvicorn.Server(config)
        server_task = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            await gateway.run_manager.stop_all_runs(is_server=not is_private)
            server.should_exit = True
            await server_task


@asynccontextmanager
async def run_all_services(
    settings: Settings, listener: socket.socket, site_settings: SiteSettings | None = None
) -> AsyncIterator[EmbeddedServices]:
    if listener.family != socket.AF_UNIX:
        settings = settings.model_copy(update={"is_served": True})
    async with run_backends(settings) as addresses, run_gateway(settings, addresses, listener, site_settings):
        yield EmbeddedServices(addresses, asyncio.get_running_loop())
