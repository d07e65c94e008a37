"""The interface and data types that the three protocol adapters share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from enders_api.v1.decision_pb2 import Tool
from enders_api.v1.model_pb2 import Model
from enders_brain.protocols.lenient_json import Json, as_object, as_text
from enders_brain.protocols.streaming import StreamAssembler

# The request field whose cache breakpoint moves to the end of each request, so that no earlier byte changes.
MOVING_BREAKPOINT = "cache_control"
CACHE_BREAKPOINT = {MOVING_BREAKPOINT: {"type": "ephemeral"}}
_CALL_KINDS = ("tool_use", "_call", "function")


class RawCall(NamedTuple):
    """A tool call as the provider sent it, before normalization."""

    id: str
    name: str
    arguments: Any


class ToolCall(NamedTuple):
    id: str
    name: str
    # The JSON text that the environment receives, which may be malformed.
    arguments: str
    # None if `arguments` is not a JSON object.
    values: Json | None

    @property
    def replay_arguments(self) -> str:
        """The arguments to send in later requests. Servers reject a history with malformed arguments."""
        return "{}" if self.values is None else self.arguments


@dataclass(slots=True)
class ParsedReply:
    """A provider's reply in a protocol-independent form."""

    # The assistant message, content blocks or output items, as received.
    parts: list[Json]
    stop: str
    calls: list[RawCall] = field(default_factory=list)
    text: str = ""
    refusal: str = ""
    # The tool names of calls that arrived in a part whose type is not the protocol's call type.
    misplaced_call_names: list[str] = field(default_factory=list)


def find_misplaced_calls(parts: Sequence[Json], call_type: str = "") -> list[str]:
    """Returns the names of calls that a translating gateway left in another protocol's or MCP's format."""
    return [
        as_text(part.get("name") or as_object(part.get("function")).get("name"))
        for part in parts
        if part.get("type") != call_type and as_text(part.get("type")).endswith(_CALL_KINDS)
    ]


class ProtocolAdapter(Protocol):
    # The request field that holds the conversation.
    history_field: str

    def build_path(self, base_path: str) -> str: ...

    def build_headers(self, key: str) -> dict[str, str]: ...

    def build_reasoning_fields(self, model: Model) -> Json:
        """Returns the request fields for `model.reasoning`."""

    def build_tool_fields(self, tools: Sequence[Tool]) -> Json:
        """Returns the request fields for native tools. A tool call is never forced."""

    def build_schema_fields(self, schema: Json) -> Json:
        """Returns the request fields that constrain the reply to `schema`."""

    def build_initial_request(self, model: Model, instructions: str) -> tuple[Json, list[Json]]:
        """Returns the remaining request fields, and the first items of the conversation."""

    def build_input_items(self, results: Sequence[tuple[str, str]], text: str) -> list[Json]:
        """Returns the items for `results` (call id and text), followed by the user message `text`."""

    def create_assembler(self) -> StreamAssembler: ...

    def parse_reply(self, body: Json) -> ParsedReply:
        """Raises ProviderError if `body` contains no assistant turn."""

    def build_replay_items(
        self, parsed: ParsedReply, calls: Sequence[ToolCall], text: str | None
    ) -> list[Json]:
        """Returns the turn for later requests, with only `calls`, and with `text` unless it is None."""
