"""An agent on the OpenAI Agents SDK, which runs the tool loop.

pip install openai-agents
export AGENT_MODEL=... OPENAI_API_KEY=...      # and OPENAI_BASE_URL for a compatible server
enders run support --model python/examples/agents/openai_agents_sdk.py:handle_message
"""

import os
from collections.abc import Iterator
from typing import Any

from agents import Agent, FunctionTool, OpenAIChatCompletionsModel, RunConfig, Runner
from openai import AsyncOpenAI

import enders

MODEL = OpenAIChatCompletionsModel(os.environ["AGENT_MODEL"], AsyncOpenAI())


@enders.agent(version=f"1.0+{os.environ['AGENT_MODEL']}")
async def handle_message(task: enders.Task) -> str:
    agent = Agent(
        "Support", instructions=task.instructions, model=MODEL, tools=[*map(convert_tool, task.tools)]
    )
    items = [item for message in task.messages for item in convert_message(message)]
    # The environment limits the turns. Tracing would upload every episode to OpenAI.
    result = await Runner.run(agent, items, max_turns=None, run_config=RunConfig(tracing_disabled=True))
    return str(result.final_output or "")


def convert_tool(tool: enders.Tool) -> FunctionTool:
    async def invoke_tool(_context: object, arguments: str) -> str:
        return await tool.call_async(arguments)

    return FunctionTool(tool.name, tool.description, tool.parameters, invoke_tool, strict_json_schema=False)


def convert_message(message: dict[str, Any]) -> Iterator[Any]:
    """Converts a chat `message` to the SDK's input items."""
    if message["role"] == "tool":
        yield {
            "type": "function_call_output",
            "call_id": message["tool_call_id"],
            "output": message["content"],
        }
    elif message.get("content"):
        yield {"role": message["role"], "content": message["content"]}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}
