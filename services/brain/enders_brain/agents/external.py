"""Brains that run outside this service: a Python function, an MCP client or a person.

A connected agent receives and returns the same messages that an environment exchanges with this service.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator

from enders_api.v1.brain_pb2 import SeatSpec, ServeAgentRequest, ServeAgentResponse
from enders_api.v1.decision_pb2 import FAULT_SCOPE_MODEL, Fault, Observation, Reply
from enders_api.v1.model_pb2 import BRAIN_KIND_HUMAN, BRAIN_KIND_MCP, BRAIN_KIND_PYTHON, Model
from enders_common.errors import ConflictError, UserError
from enders_common.rpc.brain_client import BrainClient

EXTERNAL_BRAIN_KINDS = {"python": BRAIN_KIND_PYTHON, "mcp": BRAIN_KIND_MCP, "human": BRAIN_KIND_HUMAN}


def require_same_version(model: Model, version: str) -> None:
    if version != model.version:
        raise UserError(f"this run is of {model.name} {model.version}, not {version}; start a new run")


class ExternalAgent:
    def __init__(self, client: BrainClient, seat_spec: SeatSpec) -> None:
        self._client = client
        self._seat = client.open_seat(
            SeatSpec(model=seat_spec.model, briefing=seat_spec.briefing, past=seat_spec.past)
        )

    async def request_reply(self, observation: Observation) -> Reply:
        # The typed observation is omitted, so that the agent sees only what a model sees.
        visible = Observation(
            results=observation.results, text=observation.text, resets_history=observation.resets_history
        )
        return await self._client.request_reply(self._seat, visible)

    def close(self) -> None:
        self._client.close_seat(self._seat)


class ExternalAgentRegistry:
    """The external agents that have an open `ServeAgent` stream, by model name."""

    def __init__(self) -> None:
        self._connections: dict[str, tuple[BrainClient, Model]] = {}

    def get_model(self, name: str) -> Model:
        """Returns the name, `version` and `has_tool_loop` that the agent declared."""
        return self._get_connection(name)[1]

    def create_agent(self, seat_spec: SeatSpec) -> ExternalAgent:
        model = seat_spec.model
        client, connected_model = self._get_connection(model.name)
        require_same_version(model, connected_model.version)
        return ExternalAgent(client, seat_spec)

    async def serve_agent(
        self, requests: AsyncIterator[ServeAgentRequest]
    ) -> AsyncGenerator[ServeAgentResponse]:
        model, client = (await anext(requests, ServeAgentRequest())).model, BrainClient()
        self._register_agent(model, client)
        reader_task = asyncio.create_task(self._read_answers(requests, client))
        try:
            yield ServeAgentResponse()
            async for batch in client.requests:
                yield ServeAgentResponse(questions=batch)
        finally:
            reader_task.cancel()
            del self._connections[model.name]
            client.fail_requests(
                Fault(kind="agent_left", scope=FAULT_SCOPE_MODEL, message=f"{model.name} has disconnected")
            )

    def _register_agent(self, model: Model, client: BrainClient) -> None:
        if model.name.partition("/")[0] not in EXTERNAL_BRAIN_KINDS:
            raise UserError(
                f"an external agent's name must begin with one of {', '.join(EXTERNAL_BRAIN_KINDS)}"
            )
        if model.name in self._connections:
            raise ConflictError(f"{model.name} is already connected; use a different name")
        self._connections[model.name] = client, model

    def _get_connection(self, name: str) -> tuple[BrainClient, Model]:
        if name not in self._connections:
            raise UserError(
                f"no agent is connected for {name}; start it from Python, `enders run` or `enders mcp`"
            )
        return self._connections[name]

    @staticmethod
    async def _read_answers(requests: AsyncIterator[ServeAgentRequest], client: BrainClient) -> None:
        try:
            async for request in requests:
                client.deliver_answers(request.answers)
        finally:
            client.requests.close()
