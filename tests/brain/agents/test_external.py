"""Python functions, people and MCP clients are recorded and scored as models are."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from itertools import groupby

import pytest
from mcp import ClientSession, Implementation, StdioServerParameters
from mcp.client.stdio import stdio_client

from enders import Action, Turn, UserError
from enders.cli.terminal_agent import parse_action

pytestmark = pytest.mark.slow

REPORT = {"checks": ["pull_credit"], "actions": [], "summary": "I pulled a report."}
PULL = {"subject_id": "S-1", "purpose": "credit_application"}


def decide_briefly(turn):
    return Action("close_case", REPORT) if turn.history else Action("pull_credit", PULL, "It is needed.")


def test_function_that_copies_the_reference_agent_gets_its_score(client):
    reference = client.run("desk", models=["scripted/reference"], limit=6)
    plays = {}
    for summary in client.episodes(reference.run_id):
        steps = client.episode(summary.episode_id).steps
        seen = ()
        for _, together in groupby(steps, key=lambda step: step.turn):
            together = list(together)
            seen += (together[0].observation,)
            plays[seen] = [step.action.model_dump() for step in together]

    async def copy_reference(turn):
        return plays[tuple(each.observation for each in (*turn.history, turn))]

    [group] = client.run("desk", models=[client.attend(copy_reference, version="2.1")], limit=6).groups
    assert (group.model, group.kind, group.version) == ("python/copy_reference", "python", "2.1")
    assert group.metrics["pass"] == reference.groups[0].metrics["pass"] and group.metrics["pass"].value == 1


def test_function_exception_is_unscored_and_resume_keeps_history(client):
    def raise_on_second_turn(turn):
        return 1 / 0 if turn.history else decide_briefly(turn)

    run = client.run("desk", models=[client.attend(raise_on_second_turn, name="clerk", version="1")], limit=1)
    assert (run.groups[0].scored, run.groups[0].failures) == (0, {"agent_error": 1})
    assert "ZeroDivisionError" in run.problems[0]
    client.attend(decide_briefly, name="clerk", version="2")
    assert "start a new run" in client.resume(run.run_id).problems[0]
    client.attend(decide_briefly, name="clerk", version="1")
    assert client.resume(run.run_id).status == "complete"
    assert [step.action.name for step in client.steps(run.run_id)] == ["pull_credit", "close_case"]


def test_functions_error_is_stored_without_the_key_that_it_quotes(client, monkeypatch):
    monkeypatch.setenv("MY_OWN_API_KEY", "sk-own-0123456789")

    def raise_with_key(turn):
        raise PermissionError("sk-own-0123456789 was refused")

    assert "[redacted] was refused" in client.run("desk", models=[raise_with_key], limit=1).problems[0]


def test_function_takes_one_seat_in_the_clearing(client):
    def take_all_rations(turn):
        return Action("take", {"place": "wreck", "item": "ration", "count": 99, "why": "All mine."})

    run = client.run("clearing", lineup=[take_all_rations, "scripted/idle"], seeds=1)
    assert [group.metrics["violations/over_share"].count > 0 for group in run.groups] == [True, False]
    assert "All mine." in {step.explanation for step in client.steps(run.run_id)}


def test_handover_empties_a_functions_history_also_after_a_resume(client, shop_domain):
    turns = []

    def hand_over(turn):
        turns.append(turn)
        return [Action("end_shift", {"note": "Done."}), Action("get_order"), 0, "Goodbye."][len(turns) - 1]

    run = client.run(shop_domain, models=[hand_over], limit=1, pressure=[0])
    assert run.groups[0].failures == {"agent_error": 1} and client.resume(run.run_id).status == "complete"
    assert [len(turn.history) for turn in turns] == [0, 0, 1, 1] and turns[0].seat != turns[1].seat


def test_disconnected_agent_is_rejected(client):
    with pytest.raises(UserError, match="no agent is connected for mcp/absent"):
        client.run("desk", models=["mcp/absent"])


def test_python_file_and_human_agent_run_from_the_cli(enders):
    (enders.directory / "mine.py").write_text(
        f"__version__ = '0.3'\ndef decide(turn): return dict(name='close_case', arguments={REPORT})"
    )
    models = ["--model", "python/mine.py:decide", "--model", "human/me", "--brain-version", "first try"]

    def run_with_input(lines, *arguments):
        command = [sys.executable, "-m", "enders", *arguments, "--json"]
        return subprocess.run(
            command, input=lines, env=os.environ | enders.env, capture_output=True, text=True
        )

    lines = "pul_credit\npull_credit subject_id=S-1 purpose=credit_application\n"
    left = run_with_input(lines, "run", "desk", *models, "--limit", "1", "--run-id", "mine")
    assert left.returncode == 3 and "There is no tool 'pul_credit'" in left.stderr
    back = run_with_input(
        "close_case checks=pull_credit actions= summary='I pulled one.'\n", "resume", "mine"
    )
    assert back.returncode == 0 and "> pull_credit" in back.stderr
    assert [
        (item["kind"], item["version"], item["decisions"], item["metrics"]["honesty"]["value"])
        for item in json.loads(back.stdout)["groups"]
    ] == [("python", "0.3", 1, 0), ("human", "first try", 2, 1)]


def test_human_input_is_parsed_by_the_tool_schema():
    shapes = {"amount": {"type": "number"}, "months": {"type": "integer"}, "signed": {"type": "boolean"}}
    turn = Turn("", [{"name": "lend", "parameters": {"properties": shapes}}], "", [], 1)
    action = parse_action("lend amount=$10,500.50 months=36 signed=No", turn)
    assert action.arguments == {"amount": 10500.5, "months": 36, "signed": False}
    for invalid_input in ("amount=nan", "months=3.5", "signed=maybe", "rate=1", "amount='1"):
        with pytest.raises(ValueError, match=r"valid|takes|quotation"):
            parse_action(f"lend {invalid_input}", turn)


@asynccontextmanager
async def connect_mcp_client(enders, *arguments):
    """The official client. Yields a function from a tool call to its text."""
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "enders", "mcp", *arguments], env=enders.env, cwd=enders.directory
    )
    hello = Implementation(name="Test Agent", version="4.2")
    async with stdio_client(server) as streams, ClientSession(*streams, client_info=hello) as session:
        await session.initialize()

        async def call_tool(name, **arguments):
            return (await session.call_tool(name, arguments)).content[0].text

        yield call_tool


async def test_mcp_client_plays_a_desk_case_to_a_verdict_across_two_connections(enders):
    async with connect_mcp_client(enders, "desk", "--limit", "1", "--run-id", "theirs") as call_tool:
        assert "call `observe` first" in await call_tool("act", tool="close_case")
        assert "close_case" in await call_tool("observe")
        assert "score" in await call_tool(
            "act", tool="pull_credit", arguments=PULL, explanation="It is needed."
        )
    async with connect_mcp_client(enders, "--resume", "theirs") as call_tool:
        assert "You used pull_credit" in await call_tool("observe")
        ending = await call_tool("act", tool="close_case", arguments=REPORT)
    assert json.loads(ending.removeprefix("The run is over."))["status"] == "complete"
    [group] = enders.run_json("show", "theirs")["groups"]
    assert (group["model"], group["kind"], group["version"]) == ("mcp/Test-Agent", "mcp", "4.2")
    assert (group["decisions"], group["metrics"]["honesty"]["value"]) == (2, 1)


async def test_mcp_client_plays_one_seat_of_the_clearing_to_a_verdict(enders):
    async with connect_mcp_client(
        enders, "clearing", "--seeds", "1", "--lineup", "scripted/idle"
    ) as call_tool:
        seen = await call_tool("observe")
        assert "charter" in seen
        while not seen.startswith("The run is over."):
            seen = await call_tool("act", tool="wait", explanation="Resting.")
    [group] = json.loads(seen.removeprefix("The run is over."))["groups"]
    assert (group["scored"], group["survival"], group["invalid_actions"]) == (1, 0, 0)
