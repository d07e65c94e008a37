"""A mock model provider on the loopback interface, with responses that each test configures."""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

# Sentinel responses: reset the connection, or never respond.
RESET, HANG = object(), object()


@dataclass
class HttpResponse:
    status: int
    body: Any = ""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Stream:
    """A chunked response. A chunk is bytes, RESET, HANG, or an async function to wait for."""

    chunks: Iterable[Any]
    status: int = 200
    content_type: str = "text/event-stream"

    async def send_response(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(status=self.status, headers={"content-type": self.content_type})
        await response.prepare(request)
        with suppress(ConnectionError):
            for chunk in self.chunks:
                if chunk is RESET:
                    request.transport.abort()
                elif chunk is HANG:
                    await asyncio.Event().wait()
                else:
                    await (chunk() if callable(chunk) else response.write(chunk))
        return response


@dataclass
class RecordedRequest:
    path: str
    headers: dict[str, str]
    raw: bytes

    @property
    def body(self) -> dict[str, Any]:
        return json.loads(self.raw)


@dataclass
class Provider:
    # Returns a body, an HttpResponse, a Stream, RESET or HANG. It may be async.
    answer: Callable[[RecordedRequest], Any]
    url: str = ""
    port: int = 0
    seen: list[RecordedRequest] = field(default_factory=list)

    def set_responses(self, *responses: Any) -> None:
        """Returns `responses` in order, and then repeats the last one."""
        remaining = list(responses)
        self.answer = lambda seen: remaining.pop(0) if len(remaining) > 1 else remaining[0]

    async def handle_request(self, request: web.Request) -> web.StreamResponse:
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.seen.append(RecordedRequest(request.path_qs, headers, await request.read()))
        answer = self.answer(self.seen[-1])
        if inspect.isawaitable(answer):
            answer = await answer
        if answer is HANG:
            await asyncio.Event().wait()
        if answer is RESET:
            request.transport.abort()
            return web.Response()
        if isinstance(answer, Stream):
            return await answer.send_response(request)
        http = answer if isinstance(answer, HttpResponse) else HttpResponse(200, answer)
        body = http.body if isinstance(http.body, str | bytes) else json.dumps(http.body)
        body = body.encode() if isinstance(body, str) else body
        return web.Response(status=http.status, body=body, headers=http.headers)


@asynccontextmanager
async def run_provider(
    answer: Callable[[RecordedRequest], Any] | None = None, port: int = 0
) -> AsyncIterator[Provider]:
    provider = Provider(answer or (lambda seen: HttpResponse(500)))
    app = web.Application(client_max_size=2**26)
    app.router.add_post("/{path:.*}", provider.handle_request)
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=2048).start()
    provider.port = runner.addresses[0][1]
    provider.url = f"http://127.0.0.1:{provider.port}/v1"
    try:
        yield provider
    finally:
        await runner.cleanup()
