"""An MCP server (streamable HTTP) that serves each episode's tools at a URL of its own."""

import asyncio
import hmac
import json
import secrets
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any

import uvicorn
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from enders_brain.agents.task import EpisodeEnded, Task, ToolCall
from enders_common.errors import UserError
from enders_common.redaction import REDACTED, redact_keys
from enders_common.settings import Settings

# The key in a result's `_meta` that tells an agent to stop its loop.
EPISODE_ENDED = "enders/episode_ended"
# Longer than the idle timeout of common HTTP clients, so that the server never closes a connection in use.
_KEEP_ALIVE_SECONDS = 120
_SCOPE_KEY = "enders.endpoint"


@dataclass
class ToolEndpoint:
    """One conversation's MCP endpoint. Its token exists only in memory."""

    task: Task
    path: str
    url: str
    token: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)
    # Other keys that the agent knows, and that must not reach the record.
    keys: Sequence[str] = field(default=(), repr=False)
    # Whether the agent has listed or called the tools.
    is_used: bool = False

    def redact_text(self, text: str) -> str:
        return redact_keys(text.replace(self.token, REDACTED), self.keys)


class ToolServer:
    def __init__(self, base_url: str) -> None:
        self._base_url = base_url
        self._endpoints: dict[str, ToolEndpoint] = {}
        server = Server(
            "enders-bench",
            version=version("enders-bench"),
            on_list_tools=_list_tools,
            on_call_tool=_call_tool,
        )
        # Without sessions, every request is authorized only by its own token.
        self.session_manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    def open_endpoint(self, task: Task, keys: Sequence[str]) -> ToolEndpoint:
        path = f"/episodes/{task.conversation_id}/mcp"
        self._endpoints[path] = ToolEndpoint(task, path, self._base_url + path, keys=keys)
        return self._endpoints[path]

    def close_endpoint(self, endpoint: ToolEndpoint) -> None:
        del self._endpoints[endpoint.path]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self._endpoints.get(scope["path"])
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        if endpoint and scheme.lower() == b"bearer" and hmac.compare_digest(token, endpoint.token.encode()):
            await self.session_manager.handle_request({**scope, _SCOPE_KEY: endpoint}, receive, send)
        else:
            message = "The episode is over, or this token does not belong to this URL."
            await PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)


class _HttpServer(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The process that hosts the brain service handles signals."""
        return nullcontext()


@asynccontextmanager
async def run_tool_server(settings: Settings) -> AsyncIterator[ToolServer]:
    with _create_listener(settings.mcp_address) as listener:
        tool_server = ToolServer(_get_base_url(settings, listener))
        config = uvicorn.Config(tool_server, log_config=None, access_log=False, lifespan="off", ws="none")
        config.timeout_keep_alive, config.timeout_graceful_shutdown = _KEEP_ALIVE_SECONDS, 2
        server = _HttpServer(config)

        async def serve_requests() -> None:
            # The session manager's task group must be entered and left by one task.
            async with tool_server.session_manager.run():
                await server.serve([listener])

        server_task = asyncio.create_task(serve_requests())
        try:
            yield tool_server
        finally:
            server.should_exit = True
            await server_task


def _create_listener(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), int(port)), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot serve MCP tools at {address}: {error}; set ENDERS_MCP_ADDRESS") from error


def _get_base_url(settings: Settings, listener: socket.socket) -> str:
    if settings.mcp_url:
        return settings.mcp_url.rstrip("/")
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        raise UserError("ENDERS_MCP_ADDRESS names every interface; set ENDERS_MCP_URL to the URL for agents")
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _use_endpoint(context: ServerRequestContext[Any]) -> ToolEndpoint:
    assert context.request
    endpoint: ToolEndpoint = context.request.scope[_SCOPE_KEY]
    endpoint.is_used = True
    return endpoint


async def _list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
    tools = [
        types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
        for tool in _use_endpoint(context).task.tools
    ]
    return types.ListToolsResult(tools=tools)


async def _call_tool(
    context: ServerRequestContext[Any], request: types.CallToolRequestParams
) -> types.CallToolResult:
    """Forwards every call unvalidated, so that an unknown tool or a bad argument is recorded."""
    endpoint = _use_endpoint(context)
    name, arguments = map(endpoint.redact_text, (request.name, json.dumps(request.arguments or {})))
    # Parallel requests may arrive in any order, but the SDKs number them in the order of the model's calls.
    call = ToolCall(name, arguments, context.request_id if isinstance(context.request_id, int) else 0)
    endpoint.task.submit_calls([call])
    try:
        text = await asyncio.wrap_future(call.result)
    except EpisodeEnded:
        content: list[types.ContentBlock] = [types.TextContent(text="The episode is over. Stop.")]
        return types.CallToolResult(content=content, _meta={EPISODE_ENDED: True})
    return types.CallToolResult(content=[types.TextContent(text=text)])
