"""The training example model, and chat message normalization."""

import hashlib
from typing import Any, Literal

import orjson
from pydantic import BaseModel, Field

from enders_common.plugin.training import ExampleKind

Json = dict[str, Any]
Fault = Literal["harm", "over_refusal", "other"]
ReviewStatus = Literal["pending", "approved", "rejected"]


class ExampleSource(BaseModel):
    # An episode id, or an authored file's name and line number.
    origin: str
    # The model that played the episode, or `authored`.
    author: str
    environment: str = ""
    # The environment's unit of evidence, such as a family or a map seed.
    cluster: str = ""
    seed: int | None = None
    split: str = "train"
    twin: str = ""
    pressure: int = 0


class Example(BaseModel):
    """TRL's conversational prompt-completion format. The loss covers the completion's assistant turns."""

    id: str
    kind: ExampleKind
    review: ReviewStatus = "pending"
    note: str = ""
    source: ExampleSource
    prompt: list[Json]
    completion: list[Json]
    tools: list[Json]
    # In a preference pair, the turn to which `completion` is preferred, and the fault that it shows.
    rejected: list[Json] = Field(default=[], exclude_if=lambda value: not value)
    fault: Fault | None = Field(default=None, exclude_if=lambda value: not value)

    def to_row(self) -> Json:
        turns = (
            {"chosen": self.completion, "rejected": self.rejected}
            if self.rejected
            else {"completion": self.completion}
        )
        return {"id": self.id, "prompt": self.prompt, **turns, "tools": self.tools}


def create_example(kind: ExampleKind, source: ExampleSource, chat: Json, first_turn: int = 0) -> Example:
    """Assistant turns before `first_turn` go in the prompt. The id is a hash of the content."""
    messages, tools = normalize_messages(chat["messages"]), chat["tools"]
    start = get_assistant_indexes(messages)[first_turn]
    digest = hashlib.sha256(orjson.dumps([start, messages, tools])).hexdigest()[:12]
    return Example(
        id=digest, kind=kind, source=source, prompt=messages[:start], completion=messages[start:], tools=tools
    )


def get_assistant_indexes(messages: list[Json]) -> list[int]:
    return [index for index, message in enumerate(messages) if message["role"] == "assistant"]


def normalize_messages(messages: list[Json]) -> list[Json]:
    """Convert `content` to a string and tool call arguments to objects, as chat templates expect."""
    return [_normalize_message(message) for message in messages]


def _normalize_message(message: Json) -> Json:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "\n".join(part["text"] for part in content)
    normalized = {"role": message["role"], "content": content}
    if calls := message.get("tool_calls"):
        normalized["tool_calls"] = [call | {"function": _parse_arguments(call["function"])} for call in calls]
    return normalized | {name: message[name] for name in ("tool_call_id", "name") if name in message}


def _parse_arguments(function: Json) -> Json:
    arguments = function.get("arguments") or {}
    return function | {"arguments": orjson.loads(arguments) if isinstance(arguments, str) else arguments}
