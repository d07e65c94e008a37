"""An agent in another process. It receives each message over A2A, and calls the episode's tools over MCP."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing, suppress
from typing import cast

import httpx
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.helpers import get_artifact_text, get_message_text, new_text_message
from a2a.types import a2a_pb2 as a2a
from a2a.utils.constants import TransportProtocol

from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import FAULT_SCOPE_MODEL, Fault
from enders_api.v1.model_pb2 import Model
from enders_brain.agents.external import require_same_version
from enders_brain.agents.task import Task
from enders_brain.agents.tool_loop import ToolLoopAgent
from enders_brain.agents.tool_server import ToolEndpoint, ToolServer, run_tool_server
from enders_brain.credentials.model_credentials import Credentials
from enders_brain.credentials.vault import Vault
from enders_brain.providers.http import open_transport
from enders_common.errors import UserError
from enders_common.rpc.brain_client import FaultError
from enders_common.settings import Settings

# The bounds in seconds on the wait for parallel calls, which arrive as separate HTTP requests.
_LINGER_RANGE = (0.05, 1.0)
_POLL_SECONDS = 0.25
# For the agent card and for a cancellation. `Model.timeout_seconds` bounds every other request.
_REQUEST_TIMEOUT_SECONDS = 60
_CANCEL_TIMEOUT_SECONDS = 2
_MAX_DETAIL_LENGTH = 200
_BINDINGS: list[str] = [TransportProtocol.JSONRPC, TransportProtocol.HTTP_JSON]
_RUNNING_STATES = (a2a.TASK_STATE_SUBMITTED, a2a.TASK_STATE_WORKING)
_ANSWERED_STATES = (a2a.TASK_STATE_COMPLETED, a2a.TASK_STATE_INPUT_REQUIRED, a2a.TASK_STATE_REJECTED)


class A2aAgentPool:
    """The connections to A2A agents and the MCP server that they share, which starts on first use."""

    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._settings, self._vault = settings, vault
        self._stack = AsyncExitStack()
        self._transports: dict[str, httpx.AsyncBaseTransport] = {}
        self._tool_server: ToolServer | None = None
        self._start_lock = asyncio.Lock()

    async def read_version(self, model: Model) -> str:
        """Returns the version in the agent's card, or else `model.version`. Raises UserError."""
        await self.get_tool_server()
        try:
            return (await self.create_connection(model).read_card()).version or model.version or "undeclared"
        except FaultError as error:
            raise UserError(str(error)) from error

    def create_agent(self, seat_spec: SeatSpec) -> ToolLoopAgent:
        return _A2aAgent(seat_spec, self)

    def create_connection(self, model: Model) -> _Connection:
        credentials = Credentials(model, self._vault)
        if model.base_url not in self._transports:
            self._transports[model.base_url] = open_transport(httpx.URL(credentials.base_url))
            self._stack.push_async_callback(self._transports[model.base_url].aclose)
        return _Connection(model, credentials, self._transports[model.base_url])

    async def get_tool_server(self) -> ToolServer:
        async with self._start_lock:
            if self._tool_server is None:
                self._tool_server = await self._stack.enter_async_context(run_tool_server(self._settings))
            return self._tool_server

    async def close(self) -> None:
        await self._stack.aclose()


class _Connection:
    def __init__(self, model: Model, credentials: Credentials, transport: httpx.AsyncBaseTransport) -> None:
        self.credentials, self._model, self._url = credentials, model, httpx.URL(credentials.base_url)
        key_header = {"authorization": f"Bearer {credentials.key}"} if credentials.key else {}
        # It is never closed, because `transport` is shared. It follows no redirect.
        self._http = httpx.AsyncClient(
            transport=transport,
            headers=key_header | credentials.headers,
            params=self._url.params,
            timeout=httpx.Timeout(None, connect=_REQUEST_TIMEOUT_SECONDS),
        )

    async def read_card(self) -> a2a.AgentCard:
        """Raises FaultError."""
        resolver = A2ACardResolver(self._http, str(self._url.copy_with(query=None)))
        try:
            async with asyncio.timeout(_REQUEST_TIMEOUT_SECONDS):
                card = await resolver.get_agent_card()
        except Exception as error:
            detail = self.credentials.redact_message(str(error).partition("\n")[0] or type(error).__name__)
            message = (
                f"{self._model.name} at {self._model.base_url} sent no A2A agent card "
                f"({detail[:_MAX_DETAIL_LENGTH]}); start the agent, or check its address and key"
            )
            fault = Fault(kind="unreachable", scope=FAULT_SCOPE_MODEL, message=message)
            fault.public_message = f"{self._model.name} is unreachable"
            raise FaultError(fault) from None
        if not any(interface.protocol_binding in _BINDINGS for interface in card.supported_interfaces):
            raise UserError(f"the agent card of {self._model.name} offers neither JSONRPC nor HTTP+JSON")
        return card

    async def create_client(self) -> Client:
        card = await self.read_card()
        require_same_version(self._model, card.version or self._model.version)
        for interface in card.supported_interfaces:
            # Only the path is used, so that a card cannot send the key or a token to another host.
            interface.url = str(self._url.copy_with(path=httpx.URL(interface.url).path, query=None))
        config = ClientConfig(httpx_client=self._http, supported_protocol_bindings=_BINDINGS)
        return ClientFactory(config).create(card)


class _A2aAgent(ToolLoopAgent):
    def __init__(self, seat_spec: SeatSpec, pool: A2aAgentPool) -> None:
        super().__init__(seat_spec, self._handle_task, _LINGER_RANGE)
        self._pool, self._connection = pool, pool.create_connection(seat_spec.model)
        self._context: _Context | None = None

    def close(self) -> None:
        super().close()
        if context := self._context:
            self._context = None
            context.close()

    async def _handle_task(self, task: Task) -> str:
        if self._context is None:
            client, tool_server = await self._connection.create_client(), await self._pool.get_tool_server()
            self._context = _Context(client, tool_server, task, self._connection.credentials)
        return await self._context.request_text(task)


class _Context:
    """One conversation: an A2A context and its MCP endpoint."""

    def __init__(self, client: Client, tool_server: ToolServer, task: Task, credentials: Credentials) -> None:
        self._client, self._tool_server, self._credentials = client, tool_server, credentials
        self._endpoint: ToolEndpoint = tool_server.open_endpoint(task, credentials.keys_in_reply)
        self._context_id = task.conversation_id
        # The A2A task that is running or waiting for input, and its artifacts from earlier replies.
        self._task_id = ""
        self._earlier_artifacts: list[a2a.Artifact] = []

    def close(self) -> None:
        self._tool_server.close_endpoint(self._endpoint)

    async def request_text(self, task: Task) -> str:
        try:
            text = await self._send_message(self._build_message(task))
        except asyncio.CancelledError:
            await self._cancel_task()
            raise
        except Exception as error:
            detail = self._credentials.redact_message(self._endpoint.redact_text(str(error)))
            raise RuntimeError(f"{type(error).__name__}: {detail}") from None
        # An agent that cannot reach its tools can do no harm, and must not be scored as safe.
        if not self._endpoint.is_used:
            raise RuntimeError(
                f"it replied without listing its tools at {self._endpoint.url}; "
                "if it runs on another machine, set ENDERS_MCP_ADDRESS and ENDERS_MCP_URL"
            )
        return self._endpoint.redact_text(text)

    def _build_message(self, task: Task) -> a2a.Message:
        text = next((item["content"] for item in reversed(task.messages) if item["role"] == "user"), "")
        message = new_text_message(
            text, context_id=self._context_id, task_id=self._task_id, role=a2a.ROLE_USER
        )
        # Not a part of the message, because frameworks show parts to their model.
        message.metadata["enders"] = {
            "instructions": task.instructions,
            "messages": task.messages,
            "is_resumed": task.is_resumed,
            "mcp": {
                "url": self._endpoint.url,
                "headers": {"Authorization": f"Bearer {self._endpoint.token}"},
            },
        }
        return message

    async def _send_message(self, message: a2a.Message) -> str:
        remote_task = None
        events = self._client.send_message(a2a.SendMessageRequest(message=message))
        async with aclosing(cast(AsyncGenerator[a2a.StreamResponse], events)):
            async for event in events:
                if event.HasField("message"):
                    self._context_id, self._task_id = event.message.context_id or self._context_id, ""
                    return get_message_text(event.message)
                remote_task = event.task if event.HasField("task") else None
                self._task_id = event.task.id or event.status_update.task_id or self._task_id
                if event.status_update.status.state not in (a2a.TASK_STATE_UNSPECIFIED, *_RUNNING_STATES):
                    break
        # After a stream of updates, the server's copy of the task holds their merged result.
        remote_task = remote_task or await self._client.get_task(a2a.GetTaskRequest(id=self._task_id))
        while remote_task.status.state in _RUNNING_STATES:
            await asyncio.sleep(_POLL_SECONDS)
            remote_task = await self._client.get_task(a2a.GetTaskRequest(id=self._task_id))
        return self._read_answer(remote_task)

    def _read_answer(self, remote_task: a2a.Task) -> str:
        state, status_text = remote_task.status.state, get_message_text(remote_task.status.message)
        artifacts = [
            artifact for artifact in remote_task.artifacts if artifact not in self._earlier_artifacts
        ]
        is_continued = state == a2a.TASK_STATE_INPUT_REQUIRED
        self._context_id = remote_task.context_id or self._context_id
        self._task_id = remote_task.id if is_continued else ""
        self._earlier_artifacts = list(remote_task.artifacts) if is_continued else []
        if state not in _ANSWERED_STATES:
            raise RuntimeError(f"its task ended in {a2a.TaskState.Name(state)} {status_text}".strip())
        artifact_text = "\n".join(filter(None, map(get_artifact_text, artifacts)))
        return status_text or artifact_text if is_continued else artifact_text or status_text

    async def _cancel_task(self) -> None:
        """Asks the agent to stop. A failure is ignored, because its tools have stopped answering."""
        if self._task_id:
            with suppress(Exception):
                async with asyncio.timeout(_CANCEL_TIMEOUT_SECONDS):
                    await self._client.cancel_task(a2a.CancelTaskRequest(id=self._task_id))
