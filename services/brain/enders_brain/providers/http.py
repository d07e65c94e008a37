"""Sends one HTTP request. It calls the transport directly, so redirects are never followed."""

import asyncio
import socket
import sys
import urllib.request
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from enders_brain.protocols.streaming import EVENT_STREAM_START, StreamAssembler
from enders_brain.providers.errors import ProviderError

_MAX_REPLY_BYTES = 8_000_000
# Each token of a stream has up to 400 bytes of framing, which is not retained.
_MAX_STREAM_BYTES = 64_000_000
_SIZE_CHECK_INTERVAL_BYTES = 1_000_000
# After the terminal event, the time allowed for the response to end, so that its connection can be reused.
_STREAM_CLOSE_TIMEOUT_SECONDS = 1
if sys.platform == "darwin":
    _TCP_KEEPIDLE = socket.TCP_KEEPALIVE
else:
    _TCP_KEEPIDLE = socket.TCP_KEEPIDLE
# Probes keep a NAT or load balancer from dropping an idle connection, and detect a dead peer.
_KEEPALIVE_OPTIONS = [
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, _TCP_KEEPIDLE, 30),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 15),
    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 8),
]
_TRANSPORT_ERRORS = (httpx.HTTPError, aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)
_EXTENSIONS = {"timeout": {"connect": 10}}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
HEADERS = {
    "content-type": "application/json",
    "accept": "application/json, text/event-stream",
    "accept-encoding": "identity",
    "user-agent": "enders-bench",
}


class HttpResponse(NamedTuple):
    status: int
    headers: dict[str, str]
    # An event stream is assembled into its non-streamed form.
    body: bytes
    # The changes that the server required in the request.
    repairs: Sequence[str] = ()
    is_streamed: bool = False


def open_transport(url: httpx.URL) -> httpx.AsyncBaseTransport:
    is_direct = url.host in _LOOPBACK or urllib.request.proxy_bypass(url.host)
    proxy = None if is_direct else urllib.request.getproxies().get(url.scheme)

    def create_session() -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            # Loading CA certificates is slow, so it is skipped for plain HTTP.
            ssl=httpx.create_ssl_context(verify=url.scheme == "https" or bool(proxy)),
            # The rate limiter bounds the connection count. Common servers close an idle connection after 5
            # seconds.
            limit=0,
            keepalive_timeout=4,
            socket_factory=_create_socket,
        )
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    # The transport ignores `socket_options`, so it is given a session, whose connector verifies certificates.
    return AiohttpTransport(
        verify=False,
        client=create_session,
        proxy=httpx.Proxy(proxy if "://" in proxy else f"http://{proxy}") if proxy else None,
    )


def _create_socket(address_info: aiohttp.AddrInfoType) -> socket.socket:
    connection = socket.socket(*address_info[:3])
    for option in _KEEPALIVE_OPTIONS:
        connection.setsockopt(*option)
    return connection


async def post_request(
    transport: httpx.AsyncBaseTransport,
    url: httpx.URL,
    headers: httpx.Headers,
    body: bytes,
    create_assembler: Callable[[], StreamAssembler],
    on_progress: Callable[[], None],
) -> HttpResponse:
    """Raises ProviderError if no complete response arrives."""
    # Passing a stream stops httpx from computing headers that aiohttp computes again.
    stream = httpx.ByteStream(body)
    request = httpx.Request("POST", url, headers=headers, stream=stream, extensions=_EXTENSIONS)
    request.headers.encoding = "ascii"
    request.read()
    try:
        response = await transport.handle_async_request(request)
        try:
            response.headers.encoding = "latin-1"
            response_headers = dict(response.headers.multi_items())
            assert isinstance(response.stream, httpx.AsyncByteStream)
            chunks = (
                response.aiter_bytes() if "content-encoding" in response_headers else aiter(response.stream)
            )
            content = bytearray()
            async for chunk in chunks:
                content += chunk
                # Detect a stream by its content, because servers mislabel the content type in both
                # directions.
                if EVENT_STREAM_START.match(content, 0, 4096):
                    try:
                        body = await _read_stream(bytes(content), chunks, create_assembler(), on_progress)
                    except ProviderError:
                        if response.is_success:
                            raise
                        # The status identifies the error.
                        body = bytes(content)
                    return HttpResponse(response.status_code, response_headers, body, is_streamed=True)
                _check_size(len(content))
        finally:
            await response.aclose()
    except _TRANSPORT_ERRORS as error:
        raise _convert_transport_error(error.__cause__ or error) from None
    return HttpResponse(response.status_code, response_headers, bytes(content))


async def _read_stream(
    first_chunk: bytes,
    chunks: AsyncIterator[bytes],
    assembler: StreamAssembler,
    on_progress: Callable[[], None],
) -> bytes:
    chunk: bytes | None = first_chunk
    byte_count = checked_byte_count = 0
    while chunk is not None:
        event_count = assembler.event_count
        assembler.feed(chunk)
        if assembler.is_finished:
            with suppress(*_TRANSPORT_ERRORS):
                async with asyncio.timeout(_STREAM_CLOSE_TIMEOUT_SECONDS):
                    async for _ in chunks:
                        pass
            break
        if assembler.event_count > event_count:
            on_progress()
        byte_count += len(chunk)
        if byte_count > max(_MAX_REPLY_BYTES, checked_byte_count + _SIZE_CHECK_INTERVAL_BYTES):
            checked_byte_count = byte_count
            _check_size(byte_count if byte_count > _MAX_STREAM_BYTES else assembler.get_size())
        chunk = await anext(chunks, None)
    body = assembler.finish()
    _check_size(len(body))
    return body


def _check_size(byte_count: int) -> None:
    if byte_count > _MAX_REPLY_BYTES:
        raise ProviderError("reply_too_large")


def _convert_transport_error(error: BaseException) -> ProviderError:
    match error:
        case aiohttp.ClientSSLError():
            remedy = "check whether it speaks https, and set SSL_CERT_FILE for a private certificate"
            return ProviderError("unreachable", "the TLS handshake failed", remedy)
        case aiohttp.ClientConnectorDNSError():
            return ProviderError("unreachable", "no such host")
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            return ProviderError("unreachable", "no connection could be made")
        case aiohttp.ClientHttpProxyError():
            return ProviderError("unreachable", f"the proxy answered {error.status}", "check HTTPS_PROXY")
    # Omit the error's message, which may quote the request headers.
    return ProviderError("connection", type(error).__name__)
