"""Registers external agents with the client's embedded brain service."""

import asyncio
from contextlib import AsyncExitStack, ExitStack
from functools import partial

from enders.agents import function
from enders.agents.stream import Handler, serve_agent
from enders.runtime.services import EmbeddedServices
from enders_api.v1.model_pb2 import Model


class AgentRegistry:
    def __init__(self, services: EmbeddedServices, stack: ExitStack) -> None:
        self._services = services
        self._streams: dict[str, tuple[object, AsyncExitStack]] = {}
        self._caller = function.FunctionCaller(stack)
        stack.callback(self._close_streams)

    def add_function(self, agent: function.Function, name: str | None, version: str | None) -> str:
        model = Model(
            name=name or function.get_model_name(agent),
            version=version or function.get_version(agent),
            has_tool_loop=getattr(agent, "has_tool_loop", False),
        )
        self._add_model(model, partial(self._caller.call_function, agent), agent)
        return model.name

    def add_agent(self, name: str, version: str, handler: Handler) -> None:
        self._add_model(Model(name=name, version=version), handler, handler)

    def _add_model(self, model: Model, handler: Handler, identity: object) -> None:
        """Replaces any agent with the same name, as when a notebook redefines a function."""
        opening = self._open_stream(model, handler, (identity, model.version))
        asyncio.run_coroutine_threadsafe(opening, self._services.loop).result()

    async def _open_stream(self, model: Model, handler: Handler, identity: object) -> None:
        if model.name in self._streams:
            if self._streams[model.name][0] == identity:
                return
            await self._streams.pop(model.name)[1].aclose()
        stream_stack = AsyncExitStack()
        await stream_stack.enter_async_context(serve_agent(self._services.addresses, model, handler))
        self._streams[model.name] = identity, stream_stack

    def _close_streams(self) -> None:
        for _, stream_stack in self._streams.values():
            asyncio.run_coroutine_threadsafe(stream_stack.aclose(), self._services.loop).result()
