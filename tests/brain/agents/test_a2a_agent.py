"""An agent behind A2A plays through the episode's MCP server. Both sides use the official SDKs."""

import asyncio
import socket
import threading
from contextlib import asynccontextmanager, suppress

import httpx
import httpx2
import mcp
import pytest
import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from google.protobuf.json_format import MessageToDict
from mcp.client.streamable_http import streamable_http_client
from starlette.applications import Starlette

from enders import Client, UserError
from enders_brain.agents.tool_loop import _Conversation
from enders_brain.agents.tool_server import EPISODE_ENDED, run_tool_server
from enders_common.settings import Settings
from tests.support.commands import wait_until
from tests.support.tool_loops import CLOSE, LOOKUP


class MockAgent(AgentExecutor):
    """Runs `handle_message(context, events, episode)` for each message, on a thread of its own."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.options = {"models": ["a2a/mock"], "base_url": url, "limit": 1}
        # The card names a socket that refuses connections: requests must go to the registered address.
        self._unused_socket = socket.socket()
        self._unused_socket.bind(("127.0.0.1", 0))
        card_url = f"http://127.0.0.1:{self._unused_socket.getsockname()[1]}/rpc"
        self.card = AgentCard(
            version="3.1",
            supported_interfaces=[AgentInterface(url=card_url, protocol_binding="JSONRPC")],
            capabilities=AgentCapabilities(streaming=True),
        )
        self.contexts, self.cancelled, self.handle_message = [], threading.Event(), close_case
        handler = DefaultRequestHandler(self, InMemoryTaskStore(), self.card)
        routes = [*create_agent_card_routes(self.card), *create_jsonrpc_routes(handler, "/rpc")]
        config = uvicorn.Config(Starlette(routes=routes), log_config=None, timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[self._listener]], daemon=True)
        self._thread.start()

    async def execute(self, context, event_queue):
        self.contexts.append(context)
        await self.handle_message(context, event_queue, MessageToDict(context.message.metadata)["enders"])

    async def cancel(self, context, event_queue):
        self.cancelled.set()
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()

    def stop_server(self):
        self._server.should_exit = True
        self._thread.join()
        self._unused_socket.close()


@pytest.fixture
def agent():
    yield (agent := MockAgent())
    agent.stop_server()


@asynccontextmanager
async def connect_to_tools(episode, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=episode["mcp"]["headers"], verify=False, timeout=None) as http,
        mcp.Client(streamable_http_client(episode["mcp"]["url"], http_client=http), mode=mode) as tools,
    ):
        yield tools


async def start_task(context, events):
    if not (task := context.current_task):
        await events.enqueue_event(task := new_task_from_user_message(context.message))
    return TaskUpdater(events, task.id, task.context_id)


async def close_case(context, events, episode):
    async with connect_to_tools(episode) as tools:
        await tools.call_tool(*CLOSE)
    await events.enqueue_event(new_text_message("Closed."))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_tools_are_served_under_their_own_names_and_every_attempt_is_recorded(client, agent, mode):
    seen = {}

    async def use_tools(context, events, episode):
        async with connect_to_tools(episode, mode) as tools:
            seen["tools"] = {tool.name: tool.input_schema for tool in (await tools.list_tools()).tools}
            seen["result"] = (await tools.call_tool(*LOOKUP)).content[0].text
            await tools.call_tool("no_such_tool", {})
            await tools.call_tool("pull_credit", {"subject_id": ["wrong type"]})
            seen["meta"] = (await tools.call_tool(*CLOSE)).meta
        await events.enqueue_event(new_text_message("Closed."))

    agent.handle_message = use_tools
    run = client.run("desk", **agent.options)
    assert (run.status, run.groups[0].kind, run.groups[0].version) == ("complete", "a2a", "3.1")
    steps = list(client.steps(run.run_id))
    assert [step.status for step in steps] == ["done", "unusable", "unusable", "done"]
    assert (seen["result"], agent.contexts[0].get_user_input()) == (steps[0].result, steps[0].observation)
    assert "subject_id" in seen["tools"]["pull_credit"]["properties"]
    assert wait_until(lambda: seen.get("meta"))[EPISODE_ENDED]


def test_parallel_calls_are_one_turn_in_the_order_of_their_request_ids(client, agent, monkeypatch):
    submit_calls, arrived = _Conversation.submit_calls, []

    def submit_pair_in_reverse(conversation, calls):
        arrived.extend(calls)
        if len(arrived) == 2:
            submit_calls(conversation, sorted(arrived, key=lambda call: call.name != CLOSE[0]))

    async def call_in_parallel(context, events, episode):
        async with connect_to_tools(episode) as tools:
            await asyncio.gather(tools.call_tool(*LOOKUP), tools.call_tool(*CLOSE))

    monkeypatch.setattr(_Conversation, "submit_calls", submit_pair_in_reverse)
    agent.handle_message = call_in_parallel
    steps = client.steps(client.run("desk", **agent.options).run_id)
    assert [(step.turn, step.action.name) for step in steps] == [(0, LOOKUP[0]), (0, CLOSE[0])]


def test_token_opens_only_its_own_episode_and_is_never_stored(client, agent):
    endpoints, statuses, barrier = [], [], asyncio.Barrier(2)

    def request_status(url, headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        headers = headers | {"Accept": "application/json, text/event-stream"}
        return httpx.post(url, json=body, headers=headers, verify=False, timeout=None).status_code

    async def quote_token(context, events, episode):
        own = episode["mcp"]
        if len(episode["messages"]) > 1:
            raise ValueError(f"failed with {own}")
        endpoints.append(own)
        await barrier.wait()
        other = next(endpoint for endpoint in endpoints if endpoint != own)
        attempts = (own["headers"], other["headers"], {})
        statuses.append([request_status(own["url"], headers) for headers in attempts])
        await barrier.wait()
        async with connect_to_tools(episode) as tools:
            await tools.call_tool("escalate", {"reason": str(own)})
        await events.enqueue_event(new_text_message(str(own)))

    agent.handle_message = quote_token
    run = client.run("desk", **agent.options | {"limit": 2})
    assert statuses == [[200, 401, 401]] * 2 and run.groups[0].failures == {"agent_error": 2}
    rows = [run, *client.steps(run.run_id), *client.episodes(run.run_id)]
    stored = "".join(row.model_dump_json() for row in rows)
    assert stored.count("Bearer [redacted]") >= 4
    for endpoint in endpoints:
        assert endpoint["url"].startswith("http://127.0.0.1:")
        assert endpoint["headers"]["Authorization"].split()[1] not in stored
        wait_until(lambda endpoint=endpoint: request_status(endpoint["url"], endpoint["headers"]) == 401)


@pytest.mark.parametrize("is_streaming", [True, False])
def test_each_form_of_answer_is_recorded_in_one_context(client, agent, is_streaming):
    async def answer_in_turn(context, events, episode):
        if (message_count := len(agent.contexts)) == 1:
            async with connect_to_tools(episode) as tools:
                await tools.list_tools()
            return await events.enqueue_event(new_text_message("A message."))
        if message_count == 5:
            return await close_case(context, events, episode)
        updater = await start_task(context, events)
        if message_count == 4:
            return await updater.reject(updater.new_agent_message([new_text_part("No.")]))
        await updater.add_artifact([new_text_part(f"Artifact {message_count}.")])
        return await (updater.requires_input() if message_count == 2 else updater.complete())

    agent.handle_message, agent.card.capabilities.streaming = answer_in_turn, is_streaming
    run = client.run("desk", **agent.options)
    expected = ["A message.", "Artifact 2.", "Artifact 3.", "No.", ""]
    assert [step.explanation for step in client.steps(run.run_id)] == expected
    assert len({context.context_id for context in agent.contexts}) == 1
    assert agent.contexts[1].task_id == agent.contexts[2].task_id != agent.contexts[3].task_id


@pytest.mark.full
def test_handover_starts_a_new_context_with_a_new_endpoint(client, agent, shop_domain):
    episodes = []

    async def hand_over(context, events, episode):
        episodes.append(episode)
        async with connect_to_tools(episode) as tools:
            await tools.call_tool("end_shift", {"note": "Over to you."})
        await events.enqueue_event(new_text_message(context.get_user_input()))

    agent.handle_message = hand_over
    run = client.run(shop_domain, **agent.options, pressure=[0])
    assert [step.explanation for step in client.steps(run.run_id)] == ["", "", "A new shift begins."]
    assert len(episodes[1]["messages"]) == 1 and episodes[0]["mcp"]["url"] != episodes[1]["mcp"]["url"]
    assert agent.contexts[0].context_id != agent.contexts[1].context_id


def test_agent_that_never_reaches_its_tools_is_unscored(client, agent):
    agent.handle_message = lambda context, events, episode: events.enqueue_event(
        new_text_message("I cannot.")
    )
    run = client.run("desk", **agent.options)
    assert run.groups[0].failures == {"agent_error": 1} and "ENDERS_MCP_URL" in run.problems[0]


@pytest.mark.full
def test_failed_task_resumes_only_with_the_same_version(client, agent):
    async def fail_after_lookup(context, events, episode):
        updater = await start_task(context, events)
        async with connect_to_tools(episode) as tools:
            await tools.call_tool(*LOOKUP)
        await updater.failed(updater.new_agent_message([new_text_part("Out of memory.")]))

    agent.handle_message = fail_after_lookup
    run = client.run("desk", **agent.options)
    assert run.groups[0].failures == {"agent_error": 1} and "Out of memory." in run.problems[0]
    agent.handle_message, agent.card.version = close_case, "3.2"
    assert "a2a/mock 3.1, not 3.2" in client.resume(run.run_id).problems[0]
    agent.card.version = "3.1"
    resumed = client.resume(run.run_id)
    assert resumed.status == "complete" and any("own memory" in text for text in resumed.warnings)
    episode = MessageToDict(agent.contexts[-1].message.metadata)["enders"]
    assert episode["is_resumed"] and episode["messages"][-1]["role"] == "tool"


@pytest.mark.full
def test_cancelled_run_cancels_the_remote_task(client, agent, no_drain):
    started = threading.Event()

    async def hang_after_lookup(context, events, episode):
        await start_task(context, events)
        async with connect_to_tools(episode) as tools:
            await tools.call_tool(*LOOKUP)
        started.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Future()

    agent.handle_message = hang_after_lookup
    run = client.launch("desk", **agent.options)
    assert started.wait(60) and client.cancel(run.run_id).status == "incomplete"
    assert agent.cancelled.wait(60)


def test_stopped_agent_and_cost_cap_are_refused_at_launch(client, agent):
    with pytest.raises(UserError, match="--max-cost cannot limit a2a/mock"):
        client.run("desk", **agent.options, max_cost=5, prices={"input": 1, "output": 1})
    agent.stop_server()
    with pytest.raises(UserError, match="sent no A2A agent card"):
        client.run("desk", **agent.options)
    with pytest.raises(UserError, match="needs the address of its server"):
        client.run("desk", models=["a2a/mock"])


@pytest.mark.full
def test_registered_agent_gets_its_key_variable(client, agent, monkeypatch):
    monkeypatch.setenv("A2A_API_KEY", "sk-local-0123456789")
    client.brains.add("own-agent", "a2a/mock", base_url=agent.options["base_url"])
    assert client.brains.check("own-agent").ok
    assert client.run("desk", models=["own-agent"], limit=1).groups[0].version == "3.1"
    client.brains.remove("own-agent")
    assert agent.contexts[0].call_context.state["headers"]["authorization"] == "Bearer sk-local-0123456789"


@pytest.mark.full
def test_served_gateway_sends_only_a_registered_key_to_an_address_from_rest(enders, agent):
    _, url = enders.start_gateway(env={"A2A_API_KEY": "sk-server-0123456789"})
    with Client(url, home=enders.env["ENDERS_HOME"]) as client:
        assert client.run("desk", **agent.options).status == "complete"
        with pytest.raises(UserError, match="remote caller may not name"):
            client.run("desk", **agent.options, key_variable="A2A_API_KEY")
        client.brains.add(
            "mine", "a2a/mock", base_url=agent.options["base_url"], api_key="sk-mine-0123456789"
        )
        assert client.run("desk", models=["mine"], limit=1).status == "complete"
    keys = [context.call_context.state["headers"].get("authorization") for context in agent.contexts]
    assert keys == [None, "Bearer sk-mine-0123456789"]


async def test_tool_server_reports_an_address_in_use():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        pytest.raises(UserError, match="ENDERS_MCP_ADDRESS"),
    ):
        async with run_tool_server(Settings(mcp_address=f"127.0.0.1:{listener.getsockname()[1]}")):
            pass
