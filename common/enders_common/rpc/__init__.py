"""gRPC servers and channels, with health checks, load balancing and translation of `EndersError`."""

import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

# Read when grpc is imported. Its log lines would precede our one-line errors.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from enders_common.errors import (
    ConflictError,
    EndersError,
    NotFoundError,
    OutageError,
    ServiceError,
    UserError,
)
from enders_common.garbage_collection import reduce_gc_frequency
from enders_common.rpc import authentication
from enders_common.rpc.drain import DrainInterceptor

Context = grpc.aio.ServicerContext[Any, Any]
Register = Callable[[grpc.aio.Server], None]

_OPTIONS: list[tuple[str, Any]] = [
    # A batch may hold several replies of up to 8 MB.
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.so_reuseport", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]
_NETWORK_OPTIONS: list[tuple[str, Any]] = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # A client resolves new replicas only when a connection ends. Open streams are allowed to finish.
    ("grpc.max_connection_age_ms", 120_000),
    # Detects a peer that failed without closing its connection.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
]
_STATUS_CODES: dict[type[EndersError], grpc.StatusCode] = {
    UserError: grpc.StatusCode.INVALID_ARGUMENT,
    NotFoundError: grpc.StatusCode.NOT_FOUND,
    ConflictError: grpc.StatusCode.ALREADY_EXISTS,
    OutageError: grpc.StatusCode.ABORTED,
    ServiceError: grpc.StatusCode.FAILED_PRECONDITION,
}
# Trailing metadata that carries `EndersError.code` and `EndersError.public_message`.
_CODE_KEY, _PUBLIC_MESSAGE_KEY = "enders-error-code", "enders-public-message-bin"
_UNAVAILABLE_CODES = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


@asynccontextmanager
async def run_server(
    address: str,
    service: str,
    register: Register,
    token: str = "",
    tls: authentication.Tls | None = None,
    drain_seconds: float = 0,
) -> AsyncIterator[None]:
    """Serves until the block ends, then waits up to `drain_seconds` for open calls."""
    if not (token or _is_socket(address)):
        raise UserError(f"{address} needs a token; only a Unix socket in a private directory may omit it")
    reduce_gc_frequency()
    drain, health_servicer = DrainInterceptor(), health.aio.HealthServicer()
    interceptors = [
        *([authentication.TokenServerInterceptor(token)] if token else []),
        *([drain] if drain_seconds else []),
    ]
    server = grpc.aio.server(options=_get_options(address), interceptors=interceptors)
    register(server)
    health_pb2_grpc.add_HealthServicer_to_server(health_servicer, server)
    reflection.enable_server_reflection([service, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    await _start_server(server, address, tls)
    try:
        yield
    finally:
        await health_servicer.enter_graceful_shutdown()
        drain.start_draining()
        await server.stop(drain_seconds or None)


@asynccontextmanager
async def run_probe_server(address: str) -> AsyncIterator[None]:
    """Serves only health checks, without TLS, which Kubernetes' gRPC probes do not support."""
    server = grpc.aio.server(options=_OPTIONS)
    health_pb2_grpc.add_HealthServicer_to_server(health.aio.HealthServicer(), server)
    await _start_server(server, address, None)
    try:
        yield
    finally:
        await server.stop(None)


def create_channel(address: str, token: str = "", tls: authentication.Tls | None = None) -> grpc.aio.Channel:
    """Calls and streams are distributed round-robin over the replicas that `address` resolves to."""
    options, interceptors = _get_options(address), authentication.create_token_interceptors(token)
    if tls is None:
        return grpc.aio.insecure_channel(address, options, interceptors=interceptors)
    options.append(("grpc.ssl_target_name_override", tls.name))
    credentials = grpc.ssl_channel_credentials(tls.authority)
    return grpc.aio.secure_channel(address, credentials, options, interceptors=interceptors)


@asynccontextmanager
async def abort_on_error(context: Context) -> AsyncIterator[None]:
    """Converts an `EndersError` in a servicer to a status, which `translate_errors` converts back."""
    try:
        yield
    except EndersError as error:
        status = next(
            (_STATUS_CODES[base] for base in type(error).__mro__ if base in _STATUS_CODES),
            grpc.StatusCode.INTERNAL,
        )
        metadata = ((_CODE_KEY, error.code), (_PUBLIC_MESSAGE_KEY, error.public_message.encode()))
        await context.abort(status, str(error), metadata)


@contextmanager
def translate_errors(service: str) -> Iterator[None]:
    try:
        yield
    except grpc.aio.AioRpcError as error:
        if error.code() == _STATUS_CODES[OutageError]:
            raise OutageError(str(error.details()), service) from error
        for error_type, code in _STATUS_CODES.items():
            if error.code() == code:
                metadata: dict[str, Any] = dict(iter(error.trailing_metadata() or ()))
                raise error_type(
                    str(error.details()),
                    code=metadata.get(_CODE_KEY, ""),
                    public_message=metadata.get(_PUBLIC_MESSAGE_KEY, b"").decode(),
                ) from error
        if error.code() == grpc.StatusCode.UNIMPLEMENTED:
            raise ServiceError(
                f"the {service} service is of another version, or not found at its address; restart it"
            ) from error
        if is_unavailable(error):
            raise OutageError(
                f"the {service} service is unreachable; start `enders service {service}` "
                f"or check ENDERS_{service.upper()}_ADDRESS and the TLS settings",
                service,
            ) from error
        raise ServiceError(f"the {service} service failed: {error.details()}") from error


def is_unavailable(error: grpc.aio.AioRpcError) -> bool:
    # gRPC reports "Internal error from Core" when the peer exits during a write.
    return error.code() in _UNAVAILABLE_CODES or error.details() == "Internal error from Core"


async def _start_server(server: grpc.aio.Server, address: str, tls: authentication.Tls | None) -> None:
    try:
        if tls:
            server.add_secure_port(address, grpc.ssl_server_credentials([(tls.key, tls.certificate)]))
        else:
            server.add_insecure_port(address)
    except RuntimeError as error:
        raise UserError(f"cannot listen on {address}; is it in use? Choose another address") from error
    await server.start()


def _is_socket(address: str) -> bool:
    return address.startswith("unix:")


def _get_options(address: str) -> list[tuple[str, Any]]:
    return _OPTIONS + ([] if _is_socket(address) else _NETWORK_OPTIONS)
