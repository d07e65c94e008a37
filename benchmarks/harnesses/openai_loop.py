"""A minimal loop over the `openai` SDK, without storage or scoring.

Pass `aiohttp` as the second argument to replace the SDK's default HTTP transport.
"""

import asyncio
import json
import sys
from typing import Any

import openai
import uvloop

from benchmarks.harnesses.workload import MAX_TOKENS, Case, Workload, measure_harness


async def run_case(client: openai.AsyncOpenAI, case: Case) -> int:
    messages: Any = [{"role": role, "content": case[role]} for role in ("system", "user")]
    tools: Any = [{"type": "function", "function": tool} for tool in case["tools"]]
    for result in case["results"]:
        reply = await client.chat.completions.create(
            model="instant", messages=messages, tools=tools, max_tokens=MAX_TOKENS
        )
        message: Any = reply.choices[0].message
        json.loads(message.tool_calls[0].function.arguments)
        messages.append(message.model_dump(exclude_none=True))
        messages.append({"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": result})
    return len(case["results"])


async def run_workload(workload: Workload) -> int:
    queue, call_counts = workload.list_episode_cases(), list[int]()
    http_client = openai.DefaultAioHttpClient() if sys.argv[2:] == ["aiohttp"] else None
    async with openai.AsyncOpenAI(base_url=workload.url, api_key="none", http_client=http_client) as client:

        async def drain_queue() -> None:
            while queue:
                call_counts.append(await run_case(client, queue.pop()))

        await asyncio.gather(*(drain_queue() for _ in range(workload.concurrency)))
    return sum(call_counts)


if __name__ == "__main__":
    measure_harness(lambda workload: uvloop.run(run_workload(workload)))
