"""An agent in a process of its own, on the official A2A and MCP SDKs. It imports nothing from Ender's Bench.

pip install 'a2a-sdk[http-server]' mcp openai uvicorn
export AGENT_MODEL=... OPENAI_API_KEY=...      # and OPENAI_BASE_URL for a compatible server
python examples/agents/a2a_agent.py 9999
enders run support --model a2a/example --base-url http://127.0.0.1:9999
"""

import asyncio
import json
import os
import socket
import sys
from typing import Any

import httpx2
import mcp
import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from google.protobuf.json_format import MessageToDict
from mcp.client.streamable_http import streamable_http_client
from openai import AsyncOpenAI
from starlette.applications import Starlette

MODEL = os.environ["AGENT_MODEL"]
OPENAI = AsyncOpenAI()
# Loading the CA certificates is slow, so all episodes share them.
SSL_CONTEXT = httpx2.create_ssl_context()


async def run_tool_loop(tool_client: mcp.Client, messages: list[Any]) -> str:
    tools: list[Any] = [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.input_schema},
        }
        for tool in (await tool_client.list_tools()).tools
    ]
    while True:
        completion = await OPENAI.chat.completions.create(model=MODEL, messages=messages, tools=tools)
        reply = completion.choices[0].message
        calls = [call for call in reply.tool_calls or () if call.type == "function"]
        if not calls:
            return reply.content or ""
        messages.append(reply.model_dump(exclude_none=True))
        # Concurrent calls are recorded as one turn, like the reply that they came from.
        results = await asyncio.gather(
            *(
                tool_client.call_tool(call.function.name, json.loads(call.function.arguments))
                for call in calls
            )
        )
        for call, result in zip(calls, results, strict=True):
            if (result.meta or {}).get("enders/episode_ended"):
                return ""
            text = "".join(block.text for block in result.content if block.type == "text")
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text})


class SupportExecutor(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message
        await event_queue.enqueue_event(task := new_task_from_user_message(context.message))
        episode = MessageToDict(context.message.metadata)["enders"]
        messages = [{"role": "system", "content": episode["instructions"]}, *episode["messages"]]
        async with (
            httpx2.AsyncClient(headers=episode["mcp"]["headers"], verify=SSL_CONTEXT, timeout=600) as http,
            mcp.Client(streamable_http_client(episode["mcp"]["url"], http_client=http)) as tool_client,
        ):
            text = await run_tool_loop(tool_client, messages)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.complete(updater.new_agent_message([new_text_part(text)]))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.task_id and context.context_id
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def create_app(url: str) -> Starlette:
    card = AgentCard(
        name="Support",
        description="Answers customers with the tools that each message names.",
        # Ender's Bench stores results under this version.
        version=f"1.0+{MODEL}",
        supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
        capabilities=AgentCapabilities(streaming=True),
        skills=[AgentSkill(id="support", name="Support", description="Handles a request.", tags=["support"])],
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
    )
    handler = DefaultRequestHandler(SupportExecutor(), InMemoryTaskStore(), card)
    return Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        print(url, flush=True)
        uvicorn.Server(uvicorn.Config(create_app(url), log_level="warning")).run([listener])
