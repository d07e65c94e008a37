"""TCP keep-alive and certificate verification on provider connections."""

import socket
import ssl

import aiohttp
from aiohttp import web

from enders_api.v1.model_pb2 import PROTOCOL_CHAT
from tests.brain.protocols.stream_helpers import BODIES, request_reply
from tests.operations.certificates import write_certificates
from tests.support.provider import Provider


async def test_connections_use_tcp_keepalive(brain, provider, monkeypatch):
    options, start_response = [], aiohttp.ClientResponse.start

    async def record_options(self, connection):
        connection_socket = connection.transport.get_extra_info("socket")
        options.append(bool(connection_socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)))
        options.append(connection_socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL))
        return await start_response(self, connection)

    monkeypatch.setattr(aiohttp.ClientResponse, "start", record_options)
    await request_reply(brain, provider, BODIES[PROTOCOL_CHAT])
    assert options == [True, 15]


async def test_certificates_are_verified(brain, tmp_path, monkeypatch):
    certificate, key = write_certificates(tmp_path / "tls", "localhost")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    app = web.Application()
    app.router.add_post("/{path:.*}", Provider(lambda seen: BODIES[PROTOCOL_CHAT]).handle_request)
    runner = web.AppRunner(app, shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        url = f"https://localhost:{runner.addresses[0][1]}/v1"
        assert (
            "TLS handshake failed"
            in (await brain.open_seat(await brain.resolve_endpoint(url, "vllm/a")).request_reply()).message
        )
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert (
            len((await brain.open_seat(await brain.resolve_endpoint(url, "vllm/b")).request_reply()).calls)
            == 2
        )
    finally:
        await runner.cleanup()
