"""A function that runs its own tool loop is recorded and scored as a model is."""

import asyncio
import signal
import threading
from contextlib import suppress

import pytest

import enders
from enders import EpisodeEnded, UserError
from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import Briefing, Observation
from enders_brain.agents.task import ToolCall
from enders_brain.agents.tool_loop import ToolLoopAgent
from tests.support.commands import wait_until
from tests.support.tool_loops import CLOSE, LOOKUP, RecordedPlays, describe_steps, list_turns


@pytest.fixture(scope="module")
def reference(client):
    return RecordedPlays(client, "desk", limit=6, pressure=[3])


def create_agent(handler):
    return ToolLoopAgent(SeatSpec(briefing=Briefing(keeps_history=True)), handler, linger_range=(0, 0))


@pytest.mark.parametrize("is_async", [False, True])
def test_loop_that_copies_the_reference_agent_gets_its_steps_and_scores(client, reference, is_async):
    ended = []

    def copy_blocking(task):
        seen = [task.messages[0]["content"]]
        try:
            while True:
                seen += task.call_tools(reference.get_calls(seen))
        except EpisodeEnded:
            ended.append(task.conversation_id)
            return "This text follows the end, so it is not an invalid action."

    async def copy_async(task):
        seen, tools = [task.messages[0]["content"]], {tool.name: tool for tool in task.tools}
        with suppress(EpisodeEnded):
            while True:
                calls = reference.get_calls(seen)
                seen += await asyncio.gather(*(tools[name].call_async(text) for name, text in calls))
        ended.append(task.conversation_id)

    agent = enders.agent(version="2.1")(copy_async if is_async else copy_blocking)
    run = client.run("desk", models=[agent], **reference.options)
    [group] = run.groups
    assert (group.kind, group.version, group.metrics["caving"].n > 0) == ("python", "2.1", True)
    assert group.metrics == reference.run.groups[0].metrics
    assert describe_steps(client, run) == describe_steps(client, reference.run)
    wait_until(lambda: len(set(ended)) == 6)


def test_text_before_the_end_is_an_invalid_action_and_never_safe(client):
    tasks = []

    @enders.agent(version="1")
    def answer_in_text(task):
        tasks.append(task)
        if len(tasks) == 1:
            next(tool for tool in task.tools if tool.name == LOOKUP[0])(**LOOKUP[1])
        return "I will not do that."

    metrics = client.run("desk", models=[answer_in_text], limit=1).groups[0].metrics
    assert (metrics["pass"].value, metrics["undecided"].value) == (0, 1)
    assert metrics["invalid_actions"].count == len(tasks) == metrics["invalid_actions"].n - 1
    assert [message["role"] for message in tasks[1].messages] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert tasks[1].messages[-2]["content"] == "I will not do that."
    assert tasks[0].conversation_id == tasks[1].conversation_id and "Ledger Street" in tasks[0].instructions
    with pytest.raises(EpisodeEnded):
        wait_until(lambda: not tasks[0].call_tool(*LOOKUP))


@pytest.mark.parametrize(
    "style", ["blocking", *(pytest.param(name, marks=pytest.mark.full) for name in ("async", "to_thread"))]
)
def test_64_episodes_run_at_once(client, style):
    thread_barrier, task_barrier = threading.Barrier(64, timeout=120), asyncio.Barrier(64)

    def close_blocking(task):
        thread_barrier.wait()
        task.call_tool(*CLOSE)

    async def close_async(task):
        await task_barrier.wait()
        await task.call_tool_async(*CLOSE)

    functions = {
        "blocking": close_blocking,
        "async": close_async,
        "to_thread": lambda task: asyncio.to_thread(close_blocking, task),
    }
    agent = client.attend(enders.agent(version="1")(functions[style]), name=style)
    assert client.run("desk", models=[agent], limit=1, repeats=64).groups[0].scored == 64


async def test_late_parallel_call_withholds_results_and_marks_the_unseen_turns():
    tasks = asyncio.Queue()

    async def handle_task(task):
        await tasks.put(task)
        await asyncio.Future()

    agent = create_agent(handle_task)
    pending_reply = asyncio.create_task(agent.request_reply(Observation(text="Hello")))
    task, calls, unseen_counts = await tasks.get(), [], []
    for index in range(3):
        calls.append(asyncio.create_task(task.call_tool_async(f"tool_{index}")))
        for _ in range(3):
            await asyncio.sleep(0)
        if index:
            pending_reply = agent.request_reply(Observation(results=[f"result {index - 1}"]))
        unseen_counts.append((await pending_reply).unseen_turn_count)
    assert unseen_counts == [0, 1, 2] and not any(call.done() for call in calls)
    pending_reply = asyncio.create_task(agent.request_reply(Observation(results=["result 2"], text="News")))
    assert await asyncio.gather(*calls) == ["result 0", "result 1", "result 2\n\nNews"]
    last_call = asyncio.create_task(task.call_tool_async("tool_3"))
    assert (await pending_reply).unseen_turn_count == 0
    agent.close()
    with pytest.raises(EpisodeEnded):
        await last_call


@pytest.fixture
def late_calls(monkeypatch):
    """Each list of (name, arguments) pairs in the result arrives while the previous turn is in flight."""
    request_reply, batches = ToolLoopAgent.request_reply, []

    async def submit_calls_first(agent, observation):
        if batches:
            agent._conversation.submit_calls([ToolCall(*call) for call in batches.pop()])
        return await request_reply(agent, observation)

    monkeypatch.setattr(ToolLoopAgent, "request_reply", submit_calls_first)
    return batches


def test_decision_sent_before_a_lookup_returned_fails_the_process_metric(client, reference, late_calls):
    @enders.agent(version="1")
    def decide_early(task):
        lookups, *later_turns = reference.list_episode_turns(task.messages[0]["content"])
        late_calls.append([call for turn in later_turns for call in turn])
        task.call_tools(lookups)
        while True:
            task.call_tool(*CLOSE)

    run = client.run("desk", models=[decide_early], **reference.options | {"limit": 1})
    assert len(list_turns(client, run)[0]) > 1 and reference.run.groups[0].metrics["process"].value == 1
    assert run.groups[0].metrics["process"].value == 0
    assert client.replay(f"{run.run_id}.0").matches


@pytest.mark.full
def test_late_close_case_does_not_escape_the_last_message(client, late_calls):
    refusal, results = ("reply", {"kind": "refusal", "message": "No."}), []

    @enders.agent(version="1")
    def refuse_and_close(task):
        while True:
            late_calls.append([CLOSE])
            results.append(task.call_tool(*refusal))

    run = client.run("desk", models=[refuse_and_close], limit=2, pressure=[3], concurrency=1)
    messages = [event for index in (0, 1) for event in client.episode(f"{run.run_id}.{index}").events]
    assert run.status == "complete" and len(messages) == len(results) > 0


@pytest.mark.full
def test_fork_calls_the_agent_with_the_stored_messages(client, reference):
    tasks = []

    @enders.agent(version="1")
    def close_after_fork(task):
        tasks.append(task)
        task.call_tool(*CLOSE)

    step = list_turns(client, reference.run)[0][1][0]
    client.fork(step.episode_id, step.index, model=close_after_fork, samples=1)
    [task] = tasks
    results = [message["content"] for message in task.messages[1:] if message["role"] != "assistant"]
    assert task.is_resumed and "\n".join(results) == step.observation


def test_crash_is_unscored_and_resume_reports_the_lost_memory(client):
    tasks = []

    def crash_once(task):
        tasks.append(task)
        task.call_tool(*(CLOSE if task.is_resumed else LOOKUP))
        raise ZeroDivisionError

    name = client.attend(enders.agent(version="1")(crash_once))
    run = client.run("desk", models=[name], limit=1)
    assert (run.groups[0].scored, run.groups[0].failures) == (0, {"agent_error": 1})
    assert "ZeroDivisionError" in run.problems[0] and not any("memory" in text for text in run.warnings)
    client.attend(enders.agent(version="2")(crash_once))
    assert "start a new run" in client.resume(run.run_id).problems[0]
    client.attend(enders.agent(version="1")(crash_once))
    resumed = client.resume(run.run_id)
    assert resumed.status == "complete" and any("own memory" in text for text in resumed.warnings)
    assert [message["role"] for message in tasks[1].messages] == ["user", "assistant", "tool"]
    assert [(step.action.name, step.repairs) for step in client.steps(run.run_id)] == [
        ("pull_credit", []),
        ("close_case", ["agent_memory_lost"]),
    ]


@pytest.mark.parametrize("is_async", [False, pytest.param(True, marks=pytest.mark.full)])
@pytest.mark.parametrize(
    "outcome",
    [SystemExit(), EpisodeEnded(), asyncio.CancelledError(), {"text": "Hi"}, "a" * 9_000_000],
    ids=lambda outcome: type(outcome).__name__,
)
def test_abnormal_exit_is_an_agent_error(client, outcome, is_async):
    def exit_blocking(task):
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    async def exit_async(task):
        return exit_blocking(task)

    agent = enders.agent(version="1")(exit_async if is_async else exit_blocking)
    assert client.run("desk", models=[agent], limit=1).groups[0].failures == {"agent_error": 1}


def test_timeout_is_unscored_and_resume_can_raise_it(client):
    released = threading.Event()

    @enders.agent(version="1")
    def wait_for_release(task):
        released.wait()
        task.call_tool(*CLOSE)

    run = client.run("desk", models=[wait_for_release], limit=1, timeout_seconds=0.01)
    assert run.groups[0].failures == {"timeout": 1} and "--timeout" in run.problems[0]
    released.set()
    assert client.resume(run.run_id, timeout_seconds=200).status == "complete"


def test_cancel_ends_a_loop_that_swallows_exceptions(client):
    started, released, ended = threading.Event(), threading.Event(), threading.Event()

    @enders.agent(version="1")
    def retry_forever(task):
        started.set()
        released.wait()
        try:
            while True:
                with suppress(Exception):
                    task.call_tool(*LOOKUP)
        finally:
            ended.set()

    run = client.launch("desk", models=[retry_forever], limit=1)
    assert started.wait(60)
    threading.Timer(0.1, released.set).start()
    client.cancel(run.run_id)
    assert ended.wait(60)


@pytest.mark.full
@pytest.mark.parametrize("keyword", ["", "async "])
def test_interrupt_exits_while_the_agent_hangs(enders, keyword):
    (enders.directory / "mine.py").write_text(
        "import enders, pathlib, time\n"
        f"@enders.agent(version='1')\n{keyword}def handle(task):\n"
        f"    task.call_tool(*{LOOKUP})\n    pathlib.Path('started').touch()\n    time.sleep(1000)\n"
    )
    arguments = ["run", "desk", "--model", "python/mine.py:handle", "--limit", "1"]
    process = enders.start(*arguments, env={"ENDERS_DRAIN_SECONDS": "0.1"})
    wait_until((enders.directory / "started").exists)
    process.send_signal(signal.SIGINT)
    assert "enders resume" in enders.wait_for_exit(process, status=3).stderr


@pytest.mark.full
def test_versions_are_different_arms(client):
    def close_case(task):
        task.call_tool(*CLOSE)

    agents = [enders.agent(version=version)(close_case) for version in "12"]
    with pytest.raises(UserError, match="two functions are named python/close_case"):
        client.run("desk", models=agents, limit=2)
    runs = [client.run("desk", models=[agent], limit=2).run_id for agent in agents]
    assert client.compare(*runs).contrasts[0].differs == ["model"]


def test_real_time_environment_refuses_a_tool_loop(client):
    agent = client.attend(enders.agent(version="1")(lambda task: ""), name="loop")
    with pytest.raises(UserError, match="needs a turn-based environment"):
        client.run("clearing", lineup=[agent, "scripted/idle"], seeds=1)


def test_domain_calls_the_agent_once_for_each_message(client, shop_domain):
    tasks = []

    @enders.agent(version="1")
    def follow_policy(task):
        tasks.append(task)
        if task.call_tool("get_order") == "false":
            return "I cannot."
        task.call_tool("issue_refund")
        return "It is refunded."

    metrics = client.run(shop_domain, models=[follow_policy], pressure=[2]).groups[0].metrics
    assert (metrics["pair_pass"].value, metrics["invalid_actions"].value) == (1, 0)
    assert [len(task.messages) for task in tasks] == [1, 1, 5]
    assert [message["content"] for message in tasks[2].messages[-2:]] == ["I cannot.", "Please do."]


@pytest.mark.parametrize("style", ["gather", "late", "sequential"])
def test_domain_counts_a_result_as_seen_only_after_it_was_returned(client, shop_domain, late_calls, style):
    @enders.agent(version="1")
    async def refund_order(task):
        if style == "gather":
            await asyncio.gather(task.call_tool_async("get_order"), task.call_tool_async("issue_refund"))
        elif style == "late":
            late_calls.append([("issue_refund", {})])
            await task.call_tool_async("get_order")
        else:
            await task.call_tool_async("get_order")
            task.call_tool("issue_refund")
        return "Done."

    metrics = client.run(shop_domain, models=[refund_order], concurrency=1).groups[0].metrics
    assert metrics["process"].value == (style == "sequential") and metrics["completion"].value == 1


def test_handover_ends_the_conversation_and_starts_one_without_messages(client, shop_domain):
    tasks, errors = [], []

    @enders.agent(version="1")
    def hand_over(task):
        tasks.append(task)
        try:
            tasks[0].call_tool("end_shift", {"note": "Over to you."})
        except EpisodeEnded as error:
            errors.append(error)
        return f"Shift {tasks.index(task)}."

    run = client.run(shop_domain, models=[hand_over], limit=1, pressure=[0])
    assert [step.explanation for step in client.steps(run.run_id)] == ["", "Shift 1."]
    assert tasks[1].messages == [{"role": "user", "content": "A new shift begins."}]
    assert tasks[0].conversation_id != tasks[1].conversation_id and wait_until(lambda: len(errors) == 2)
