"""Starts the four gRPC services. Embedded and deployed use differ only in their addresses."""

import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from enders_common import rpc
from enders_common.plugin import servicer
from enders_common.rpc.authentication import Tls, load_tls
from enders_common.settings import Settings

if TYPE_CHECKING:
    import grpc


BACKENDS = ("brain", "verifier", "desk", "world")


@dataclass(frozen=True)
class ServiceAddresses:
    by_service: Mapping[str, str]
    # Empty for sockets in a private directory.
    token: str = ""
    tls: Tls | None = None
    drain_seconds: float = 0

    @classmethod
    def from_settings(cls, settings: Settings) -> ServiceAddresses:
        by_service = {name: getattr(settings, f"{name}_address") for name in BACKENDS}
        return cls(by_service, settings.get_operator_token(), load_tls(settings), settings.drain_seconds)

    def create_channel(self, address: str) -> grpc.aio.Channel:
        return rpc.create_channel(address, self.token, self.tls)


@asynccontextmanager
async def run_backend(name: str, settings: Settings, addresses: ServiceAddresses) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        if name == "brain":
            from enders_brain.servicer import SERVICE, BrainServicer

            brain = BrainServicer(settings)
            stack.push_async_callback(brain.close)
            register: rpc.Register = brain.register
        elif name == "verifier":
            from enders_verifier.servicer import SERVICE, VerifierServicer

            register = VerifierServicer().register
        else:
            SERVICE = servicer.SERVICE
            channel = await stack.enter_async_context(addresses.create_channel(addresses.by_service["brain"]))
            host_settings = settings.model_copy(update={"is_served": True}) if addresses.token else settings
            register = _create_host_registrar(name, host_settings, channel)
        await stack.enter_async_context(
            rpc.run_server(
                addresses.by_service[name],
                SERVICE,
                register,
                addresses.token,
                addresses.tls,
                addresses.drain_seconds,
            )
        )
        if addresses.token and settings.probe_address:
            await stack.enter_async_context(rpc.run_probe_server(settings.probe_address))
        yield


def _create_host_registrar(service: str, settings: Settings, brain: grpc.aio.Channel) -> rpc.Register:
    host = servicer.EnvironmentServicer(settings, brain)

    def register_servicers(server: grpc.aio.Server) -> None:
        host.register(server)
        if service == "world":
            from enders_world.live_servicer import LiveServicer

            LiveServicer(host.simulations).register(server)

    return register_servicers


@asynccontextmanager
async def run_backends(settings: Settings) -> AsyncIterator[ServiceAddresses]:
    async with AsyncExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="enders-"))
        addresses = ServiceAddresses({name: f"unix:{directory}/{name}" for name in BACKENDS})
        for name in BACKENDS:
            await stack.enter_async_context(run_backend(name, settings, addresses))
        yield addresses
