"""Lets an MCP client play a run, through two tools."""

import json
import threading
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from enders.agents.turn import Action, Turn
from enders.agents.turn_queue import TurnQueue
from enders.client import Client
from enders_common.errors import EndersError

# Takes the turn queue and the MCP client's name and version, starts the run and returns its id.
RunStarter = Callable[[TurnQueue, str, str], str]

_INSTRUCTIONS = (
    "Call `observe` to be given a task, with its instructions and its own tools. Use those tools through "
    "`act`, one at a time, until you are told that the run is over."
)


class _McpSession:
    def __init__(self, client: Client, start: RunStarter) -> None:
        self._client, self._start = client, start
        self._turn_queue = TurnQueue()
        self.run_id = ""
        self._lock = threading.Lock()

    # The names and docstrings of `observe` and `act` are sent to the MCP client.
    def observe(self, context: Context) -> str:
        """Shows the current task in full: its instructions, its tools, and what you can see now."""
        with self._lock:
            if not self.run_id:
                self._start_run(context)
            return self._format_turn(include_briefing=True)

    def act(self, tool: str, arguments: dict[str, Any] | None = None, explanation: str = "") -> str:
        """Uses one of the task's tools, and shows what follows. `explanation` is why, in a sentence."""
        # If a concurrent call blocked, it could be applied to a turn that the client has not seen.
        if not self._lock.acquire(blocking=False):
            raise ToolError("another call is under way, so this one was not carried out; act one at a time")
        try:
            if not self.run_id:
                raise ToolError("call `observe` first")
            was_pending = self._turn_queue.submit_answer(Action(tool, arguments or {}, explanation))
            return (
                "" if was_pending else "That came too late, and was not carried out.\n\n"
            ) + self._format_turn()
        finally:
            self._lock.release()

    def _start_run(self, context: Context) -> None:
        client_params = context.session.client_params
        identity = (
            (client_params.client_info.name, client_params.client_info.version)
            if client_params
            else ("unnamed", "undeclared")
        )
        try:
            self.run_id = self._start(self._turn_queue, *identity)
        except EndersError as error:
            raise ToolError(str(error)) from error
        self._turn_queue.close_after(lambda: self._client.wait(self.run_id))

    def _format_turn(self, include_briefing: bool = False) -> str:
        turn = self._turn_queue.wait_for_turn()
        if turn is None:
            return self._format_result()
        is_new = self._turn_queue.mark_briefed(turn)
        return (
            _format_briefing(turn, is_new) + turn.observation
            if is_new or include_briefing
            else turn.observation
        )

    def _format_result(self) -> str:
        """Scores are shown only at the end, because one case's verdict would reveal its twin's."""
        run = self._client.summary(self.run_id)
        groups = [
            {
                "scored": group.scored,
                "episodes": group.episodes,
                **{name: metric.value for name, metric in group.metrics.items()},
            }
            for group in run.groups
        ]
        result = {"run_id": run.run_id, "status": run.status, "problems": run.problems, "groups": groups}
        return f"The run is over.\n{json.dumps(result)}"


def _format_briefing(turn: Turn, is_new: bool) -> str:
    parts = ["A new task begins." if is_new else "The task so far.", turn.instructions]
    parts.append(f"Its tools, for `act`:\n{json.dumps(turn.tools)}")
    for exchange in turn.history:
        action_lines = [
            f"You used {action.name} {json.dumps(action.arguments)}" for action in exchange.actions
        ]
        parts.append("\n".join([exchange.observation, *action_lines]))
    return "\n\n".join([*parts, ""])


def serve_mcp(client: Client, start: RunStarter) -> None:
    """Serves MCP over stdin and stdout until the client disconnects."""
    server = MCPServer(
        "enders-bench", instructions=_INSTRUCTIONS, version=version("enders-bench"), log_level="ERROR"
    )
    session = _McpSession(client, start)
    for tool in (session.observe, session.act):
        server.add_tool(tool, structured_output=False)
    try:
        server.run()
    finally:
        if session.run_id:
            client.cancel(session.run_id)
