"""An in-process verifiers harness over aiohttp, with one shared runtime: its fastest configuration.

It keeps traces in memory and computes a trivial reward, but writes no files.
"""

import asyncio
import json
import os
import sys
from typing import Any

import aiohttp
import uvloop
import verifiers.v1 as vf

from benchmarks.harnesses.workload import MAX_TOKENS, Case, Workload, measure_harness

__all__ = ["DeskHarness"]

_PLUGIN_NAME = "desk_harness"


class DeskHarness(vf.Harness[vf.HarnessConfig]):
    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = NEEDS_CONTAINER = False
    cases: list[Case]
    http_session: aiohttp.ClientSession

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: Any
    ) -> Any:
        case = self.cases[data.idx]
        messages = [{"role": role, "content": case[role]} for role in ("system", "user")]
        tools = [{"type": "function", "function": tool} for tool in case["tools"]]
        body = {"model": ctx.model, "messages": messages, "tools": tools, "max_tokens": MAX_TOKENS}
        headers = {"Authorization": f"Bearer {secret}"}
        for result in case["results"]:
            reply = await self.post_json(f"{endpoint}/chat/completions", body, headers)
            message = reply["choices"][0]["message"]
            [call] = message["tool_calls"]
            json.loads(call["function"]["arguments"])
            messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": result}]
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")

    async def post_json(self, url: str, body: object, headers: dict[str, str], max_retries: int = 2) -> Any:
        """POST `body`, and retry connection errors as often as the `openai` SDK does.

        The local verifiers server resets some connections at a concurrency of 1,000.
        """
        try:
            async with self.http_session.post(url, json=body, headers=headers) as response:
                return await response.json()
        except aiohttp.ClientOSError:
            if not max_retries:
                raise
            return await self.post_json(url, body, headers, max_retries - 1)


class DeskTask(vf.Task):
    @vf.reward
    async def compute_reward(self, trace: Any) -> float:
        return float(trace.num_turns > 0)


async def run_workload(workload: Workload) -> int:
    # The default runtime and client are hosted services, so both are set explicitly.
    config = vf.AgentConfig(
        harness=vf.HarnessConfig(id=_PLUGIN_NAME),
        runtime=vf.SubprocessConfig(),
        model="instant",
        client=vf.EvalClientConfig(base_url=workload.url, api_key_var="NO_KEY"),
    )
    cases = DeskHarness.cases = workload.list_episode_cases()
    tasks = [DeskTask(vf.TaskData(idx=index, prompt=case["user"])) for index, case in enumerate(cases)]
    semaphore = asyncio.Semaphore(workload.concurrency)
    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as DeskHarness.http_session,
        vf.make_agent(config) as agent,
        agent.provision(tasks[0]) as runtime,
    ):

        async def run_task(task: DeskTask) -> int:
            async with semaphore:
                trace = await agent.run(task, runtime=runtime)
            if trace.errors:
                raise RuntimeError(trace.errors)
            return int(trace.num_turns)

        return sum(await asyncio.gather(*map(run_task, tasks)))


if __name__ == "__main__":
    sys.modules[_PLUGIN_NAME], os.environ["NO_KEY"] = sys.modules[__name__], "none"
    measure_harness(lambda workload: uvloop.run(run_workload(workload)))
