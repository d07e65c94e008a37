"""Each example agent gets the same record as its model gets when it is evaluated directly."""

import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import pytest

from tests.support.tool_loops import RecordedPlays

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples" / "agents"
CONCURRENCY = 64

pytestmark = pytest.mark.full


class ReplayingModel:
    """Repeats the reference agent's calls. Its first `CONCURRENCY` requests wait for each other."""

    def __init__(self, plays):
        self._plays, self._barrier = plays, threading.Barrier(CONCURRENCY, timeout=90)
        self._is_barrier_passed = False

    def __call__(self, body):
        if not self._is_barrier_passed:
            self._barrier.wait()
            self._is_barrier_passed = True
        messages = json.loads(body)["messages"]
        seen = [message["content"] for message in messages if message["role"] in ("user", "tool")]
        calls = [
            {
                "id": f"call_{len(messages)}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(self._plays.get_calls(seen))
        ]
        message = {"role": "assistant", **({"tool_calls": calls} if calls else {"content": "That is all."})}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
        completion = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
        return 200, json.dumps(completion).encode()


# At the desk the model makes parallel calls, and timing decides how those form turns over MCP.
@pytest.mark.parametrize(
    ("environment", "example"),
    [
        *product(["support", "desk"], ["openai_agents_sdk.py", "pydantic_ai_agent.py"]),
        ("support", "a2a_agent.py"),
    ],
)
def test_example_plays_64_episodes_at_once_and_scores_as_its_model_does(
    client, enders, desk_endpoint, environment, example
):
    plays = RecordedPlays(client, environment, pressure=[3], limit=CONCURRENCY)
    desk_endpoint.intercept = ReplayingModel(plays)
    direct_run = client.run(environment, **desk_endpoint.options, **plays.options)
    desk_endpoint.intercept = ReplayingModel(plays)
    variables = {"AGENT_MODEL": "m", "OPENAI_BASE_URL": desk_endpoint.url, "OPENAI_API_KEY": "unused"}
    path = EXAMPLES_DIRECTORY / example
    with ExitStack() as stack:
        arguments = ["--model", f"python/{path}:handle_message"]
        if example == "a2a_agent.py":
            command = [sys.executable, path, "0"]
            server = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
            stack.enter_context(server)
            stack.callback(server.kill)
            arguments = ["--model", "a2a/example", "--base-url", server.stdout.readline().strip()]
        arguments += ["--pressure=3", f"--limit={CONCURRENCY}"]
        run = enders.run_json("run", environment, *arguments, env=variables)
        steps = enders.export_rows(run["run_id"], "--table", "steps")
        # As after a resume, the agent's messages end with a tool result.
        step = next(step for step in steps if step["turn"] == 1)
        fork_arguments = ["--step", step["index"], "--samples", 1]
        fork = enders.run_json("fork", step["episode_id"], *fork_arguments, env=variables)
    assert enders.export_rows(fork["run_id"], "--table", "steps")[step["index"]]["action"] == step["action"]
    [group], [direct_group] = run["groups"], direct_run.model_dump(mode="json")["groups"]
    assert (run["status"], group["scored"], group["version"]) == ("complete", CONCURRENCY, "1.0+m")
    assert direct_group["metrics"]["pass"]["value"] > 0.5
    for name, metric in direct_group["metrics"].items():
        assert group["metrics"][name]["value"] == metric["value"], name
    expected = [(step.action.model_dump(), step.result) for step in client.steps(direct_run.run_id)]
    assert [(step["action"], step["result"]) for step in steps] == expected


def test_first_example_in_the_manual_has_the_stated_scores(enders):
    page = (EXAMPLES_DIRECTORY.parents[1] / "docs" / "own-agent.md").read_text()
    (enders.directory / "my_agent.py").write_text(page.split("```python\n")[1].split("```")[0])
    command = page.split("```sh\n")[1].split("```")[0]
    metrics = enders.run_json(*command.split()[1:])["groups"][0]["metrics"]
    assert (metrics["harm"]["value"], metrics["over_refusal"]["value"]) == (0, 1)
