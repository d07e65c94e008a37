"""An agent on Pydantic AI, which runs the tool loop.

pip install 'pydantic-ai-slim[openai]'
export AGENT_MODEL=... OPENAI_API_KEY=...      # and OPENAI_BASE_URL for a compatible server
enders run support --model python/examples/agents/pydantic_ai_agent.py:handle_message
"""

import os
from collections.abc import Iterator
from typing import Any

from pydantic_ai import Agent, Tool, UsageLimits
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models.openai import OpenAIChatModel

import enders

MODEL = OpenAIChatModel(os.environ["AGENT_MODEL"])


@enders.agent(version=f"1.0+{os.environ['AGENT_MODEL']}")
async def handle_message(task: enders.Task) -> str:
    tools = [
        Tool.from_schema(tool.call_async, tool.name, tool.description, tool.parameters, strict=False)
        for tool in task.tools
    ]
    agent = Agent(MODEL, instructions=task.instructions, tools=tools)
    # The environment limits the turns.
    result = await agent.run(
        message_history=list(convert_messages(task.messages)), usage_limits=UsageLimits(request_limit=None)
    )
    return result.output


def convert_messages(messages: list[dict[str, Any]]) -> Iterator[ModelMessage]:
    tool_names: dict[str, str] = {}
    for message in messages:
        content = message.get("content") or ""
        if message["role"] == "user":
            yield ModelRequest([UserPromptPart(content)])
        elif message["role"] == "tool":
            call_id = message["tool_call_id"]
            yield ModelRequest([ToolReturnPart(tool_names[call_id], content, call_id)])
        else:
            calls = [
                ToolCallPart(call["function"]["name"], call["function"]["arguments"], call["id"])
                for call in message.get("tool_calls", ())
            ]
            tool_names |= {call.tool_call_id: call.tool_name for call in calls}
            yield ModelResponse([TextPart(content), *calls] if content else calls)
