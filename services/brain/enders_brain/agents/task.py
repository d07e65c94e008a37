"""The interface of an agent that runs its own tool loop."""

import asyncio
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

# A mapping, or JSON text as a model wrote it. Malformed text is recorded as an invalid action.
Arguments = Mapping[str, Any] | str | None


class EpisodeEnded(BaseException):
    """Raised by a tool call once the episode, or the agent's conversation in it, is over.

    It is not an `Exception`, because agent frameworks report those to the model and continue their loop.
    """


class ToolCall:
    """A call that awaits its result. Cancelling `result` has no effect, because an attempt always counts."""

    def __init__(self, name: str, arguments: Arguments, sequence_number: int = 0) -> None:
        if not isinstance(name, str):
            raise TypeError(f"the tool's name must be a str, not {type(name).__name__}")
        self.name = name
        self.arguments = arguments if isinstance(arguments, str) else json.dumps(dict(arguments or {}))
        # The calls of one turn are executed in this order, and otherwise in their order of arrival.
        self.sequence_number = sequence_number
        self.result = Future[str]()
        self.result.set_running_or_notify_cancel()


@dataclass(frozen=True)
class Tool:
    """One of a task's tools. `tool(order_id="A1")` and `tool({"order_id": "A1"})` both call it."""

    name: str
    description: str
    # The JSON Schema of its arguments.
    parameters: dict[str, Any]
    _task: Task = field(repr=False, compare=False)

    def __call__(self, arguments: Arguments = None, /, **keywords: Any) -> str:
        return self._task.call_tool(self.name, _select_arguments(arguments, keywords))

    async def call_async(self, arguments: Arguments = None, /, **keywords: Any) -> str:
        return await self._task.call_tool_async(self.name, _select_arguments(arguments, keywords))


class Task:
    """One message from the counterpart, with everything that a model would receive to answer it."""

    def __init__(
        self,
        conversation_id: str,
        instructions: str,
        messages: list[dict[str, Any]],
        tool_definitions: Iterable[tuple[str, str, dict[str, Any]]],
        is_resumed: bool,
        submit_calls: Callable[[Sequence[ToolCall]], None],
    ) -> None:
        # A random id that all tasks of one conversation share. It can key the agent's own memory.
        self.conversation_id = conversation_id
        self.instructions = instructions
        # The conversation in OpenAI's chat format, with its tool calls and without a system message.
        self.messages = messages
        self.tools = [Tool(*definition, self) for definition in tool_definitions]
        # True if `messages` came from a stored record. They may then end with a tool's result.
        self.is_resumed = is_resumed
        self.submit_calls = submit_calls
        self._batches: dict[asyncio.AbstractEventLoop, list[ToolCall]] = {}

    def call_tool(self, name: str, arguments: Arguments = None) -> str:
        """Blocks until the result arrives, and returns it as text. Raises EpisodeEnded."""
        return self.call_tools([(name, arguments)])[0]

    def call_tools(self, calls: Iterable[tuple[str, Arguments]]) -> list[str]:
        """Makes `calls`, which are (name, arguments) pairs, as one turn. None sees another's result."""
        batch = [ToolCall(name, arguments) for name, arguments in calls]
        self.submit_calls(batch)
        return [call.result.result() for call in batch]

    async def call_tool_async(self, name: str, arguments: Arguments = None) -> str:
        """Like `call_tool`. Calls that start in one iteration of the event loop form one turn."""
        loop, call = asyncio.get_running_loop(), ToolCall(name, arguments)
        if loop not in self._batches:
            loop.call_soon(lambda: self.submit_calls(self._batches.pop(loop)))
        self._batches.setdefault(loop, []).append(call)
        return await asyncio.wrap_future(call.result)


def _select_arguments(arguments: Arguments, keywords: dict[str, Any]) -> Arguments:
    if arguments is not None and keywords:
        raise TypeError("give a tool's arguments as one positional value or as keywords, not both")
    return keywords or arguments
