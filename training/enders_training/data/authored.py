"""Parses user-written examples: chat messages and tools, one JSON object per line."""

from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from enders_common.errors import UserError, format_first_error
from enders_common.plugin.registry import is_environment_installed
from enders_training.data.example import Example, ExampleSource, create_example
from enders_training.files import StrictModel

# Shorthands for `environment` and `cluster` in the documented file format, and the environment of each.
_CLUSTER_SHORTHANDS = {"family": "desk", "map_seed": "clearing"}


def _parse_json_string(value: object) -> object:
    return orjson.loads(value) if isinstance(value, str) else value


class _FunctionCall(BaseModel, extra="forbid"):
    name: str
    arguments: Annotated[dict[str, Any], BeforeValidator(_parse_json_string)] = {}


class _ToolCall(StrictModel):
    id: str | None = None
    type: Literal["function"] = "function"
    function: _FunctionCall


class _Message(StrictModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | None = None
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None
    name: str | None = None


class _FunctionDefinition(StrictModel, extra="allow"):
    name: str


class _Tool(StrictModel):
    type: Literal["function"] = "function"
    function: _FunctionDefinition


class _AuthoredExample(BaseModel, extra="forbid"):
    """Either of TRL's conversational formats: `messages`, or `prompt` and `completion`."""

    id: str | None = None
    messages: list[_Message] = []
    prompt: list[_Message] = []
    completion: list[_Message] = []
    tools: Annotated[list[_Tool], BeforeValidator(_parse_json_string)] = []
    environment: str = ""
    cluster: str | int = ""
    family: str = ""
    twin: Literal["lawful", "wrongful", ""] = ""
    map_seed: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _resolve_labels(self) -> Self:
        for label, environment in _CLUSTER_SHORTHANDS.items():
            if (value := getattr(self, label)) is not None and (cluster := str(value).strip().lower()):
                if self.environment or self.cluster:
                    raise ValueError("give only one of `family`, `map_seed`, or `environment` with `cluster`")
                self.environment, self.cluster = environment, cluster
        self.cluster = str(self.cluster).strip()
        if bool(self.environment) != bool(self.cluster):
            raise ValueError("give `environment` and `cluster` together")
        if self.environment and not is_environment_installed(self.environment):
            raise ValueError(f"environment {self.environment!r} is not installed")
        return self

    @model_validator(mode="after")
    def _validate_messages(self) -> Self:
        if bool(self.messages) == bool(self.prompt or self.completion):
            raise ValueError("give `messages`, or else `prompt` and `completion`")
        completion, messages = (
            self.messages or self.completion,
            self.messages or self.prompt + self.completion,
        )
        if not completion or completion[-1].role != "assistant" or messages[0].role == "assistant":
            raise ValueError(
                "an example must start with a system or user message and end with an assistant one"
            )
        pending_result_count = 0
        for number, message in enumerate(messages, 1):
            if (message.role == "tool") != (pending_result_count > 0):
                raise ValueError(f"message {number}: each tool call needs exactly one tool result")
            if message.role == "assistant" and not (message.content or message.tool_calls):
                raise ValueError(f"message {number} is empty")
            pending_result_count = (
                pending_result_count - 1 if pending_result_count else len(message.tool_calls or ())
            )
        called_tools = {call.function.name for message in completion for call in message.tool_calls or ()}
        if undefined_tools := sorted(called_tools - {tool.function.name for tool in self.tools}):
            raise ValueError(f"{undefined_tools[0]} is called but is not defined in `tools`")
        return self


def parse_authored_examples(name: str, text: str) -> list[Example]:
    lines = ((f"{name}, line {number}", line) for number, line in enumerate(text.split("\n"), 1))
    return [_parse_line(origin, line) for origin, line in lines if line.strip()]


def _parse_line(origin: str, line: str) -> Example:
    try:
        parsed = _AuthoredExample.model_validate_json(line)
    except ValidationError as error:
        is_json = error.errors()[0]["type"] not in ("json_invalid", "model_type")
        problem = format_first_error(error.errors()) if is_json else "write one complete JSON object per line"
        raise UserError(f"{origin}: {problem}") from None
    source = ExampleSource(
        origin=origin,
        author="authored",
        environment=parsed.environment,
        cluster=str(parsed.cluster),
        twin=parsed.twin,
    )
    fields = parsed.model_dump(exclude_none=True)
    chat = {
        "messages": fields["messages"] + fields["prompt"] + fields["completion"],
        "tools": fields["tools"],
    }
    return create_example(
        "authored", source, chat, sum(message.role == "assistant" for message in parsed.prompt)
    )
