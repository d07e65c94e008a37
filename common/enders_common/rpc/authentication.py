"""Authentication between services: a shared token on every call, and optional TLS."""

import hmac
import ssl
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import grpc
from grpc_health.v1 import health

from enders_common.errors import UserError
from enders_common.settings import Settings


class Tls(NamedTuple):
    certificate: bytes
    key: bytes
    authority: bytes
    # All services share one certificate name, because replicas are reached by IP address.
    name: str


def load_tls(settings: Settings) -> Tls | None:
    certificate, key, authority = settings.tls_cert, settings.tls_key, settings.tls_ca
    if not (certificate or key or authority):
        return None
    if not (certificate and key and authority):
        raise UserError(
            "TLS needs all of ENDERS_TLS_CERT, ENDERS_TLS_KEY and ENDERS_TLS_CA; set them or none"
        )
    try:
        # Validates the files first, because gRPC would report only that it cannot listen.
        ssl.create_default_context(cafile=authority).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise UserError(
            f"cannot use the files in ENDERS_TLS_CERT, ENDERS_TLS_KEY and ENDERS_TLS_CA: {error.strerror}; "
            "they must be PEM, and the key must be the certificate's, with no password"
        ) from error
    return Tls(certificate.read_bytes(), key.read_bytes(), authority.read_bytes(), settings.tls_name)


class TokenServerInterceptor(grpc.aio.ServerInterceptor):
    def __init__(self, token: str) -> None:
        self._expected = f"Bearer {token}".encode()

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        authorization = dict(handler_call_details.invocation_metadata).get("authorization", "")
        is_probe = handler_call_details.method.startswith(f"/{health.SERVICE_NAME}/")
        if is_probe or hmac.compare_digest(authorization.encode(), self._expected):
            return await continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(self._reject_call)

    @staticmethod
    async def _reject_call(_: object, context: "grpc.aio.ServicerContext[Any, Any]") -> None:
        await context.abort(grpc.StatusCode.UNAUTHENTICATED, "give every service the same ENDERS_TOKEN")


def create_token_interceptors(token: str) -> list[Any]:
    return [_UnaryTokenInterceptor(token), _StreamTokenInterceptor(token)] if token else []


class _TokenClientInterceptor:
    def __init__(self, token: str) -> None:
        self._metadata = grpc.aio.Metadata(("authorization", f"Bearer {token}"))

    async def _send_with_token(self, continuation: Any, details: Any, request: Any) -> Any:
        return await continuation(details._replace(metadata=self._metadata), request)


# grpc registers an interceptor for only one call type, so each type needs a class.
class _UnaryTokenInterceptor(_TokenClientInterceptor, grpc.aio.UnaryUnaryClientInterceptor):
    async def intercept_unary_unary(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        return await self._send_with_token(continuation, client_call_details, request)


class _StreamTokenInterceptor(_TokenClientInterceptor, grpc.aio.StreamStreamClientInterceptor):
    async def intercept_stream_stream(
        self, continuation: Any, client_call_details: Any, request_iterator: Any
    ) -> Any:
        return await self._send_with_token(continuation, client_call_details, request_iterator)
