"""Builds one seat's requests. Each appends to the previous one, whose encoded bytes are reused."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import orjson

from enders_api.v1.decision_pb2 import (
    REPLY_KIND_CALLS,
    REPLY_KIND_CUT_OFF,
    Briefing,
    Decision,
    Observation,
    Reply,
)
from enders_api.v1.model_pb2 import (
    ACTION_MODE_JSON,
    PROTOCOL_CHAT,
    PROTOCOL_MESSAGES,
    PROTOCOL_RESPONSES,
    Model,
)
from enders_brain.billing.usage import TokenCounts
from enders_brain.protocols import json_mode
from enders_brain.protocols.adapter import MOVING_BREAKPOINT, ParsedReply, ProtocolAdapter, RawCall, ToolCall
from enders_brain.protocols.chat import ChatAdapter
from enders_brain.protocols.error_classification import classify_error, has_error
from enders_brain.protocols.lenient_json import Json, as_object, merge_patch, parse_json
from enders_brain.protocols.messages import MessagesAdapter
from enders_brain.protocols.outcome import Outcome, ReplyConstraints, classify_reply
from enders_brain.protocols.responses import ResponsesAdapter
from enders_brain.protocols.tool_calls import normalize_calls
from enders_brain.protocols.workarounds import EMPTY_TURN_TEXT
from enders_brain.providers.errors import ProviderError
from enders_brain.providers.presets import PRESETS

ADAPTERS: dict[int, ProtocolAdapter] = {
    PROTOCOL_CHAT: ChatAdapter(),
    PROTOCOL_RESPONSES: ResponsesAdapter(),
    PROTOCOL_MESSAGES: MessagesAdapter(),
}
_REQUEST_SUFFIX = b"]}"
_CAP_FIELD = re.compile(r"max_?(new|output|completion)?_?tokens|n(um)?_predict", re.IGNORECASE)


class Turn(NamedTuple):
    outcome: Outcome
    stop: str
    # The encoded assistant turn to include in later requests.
    replay: bytes


class Conversation:
    def __init__(self, model: Model, briefing: Briefing) -> None:
        self._adapter = ADAPTERS[model.protocol]
        self._keeps_history = briefing.keeps_history
        self._prefix, self._constraints = _build_request_prefix(
            model.SerializeToString(), briefing.SerializeToString()
        )
        self._initial_prefix = self._prefix
        self._pending_calls: list[ToolCall] = []
        self._turn_count = 0

    def build_request(self, observation: Observation) -> bytes:
        if observation.resets_history:
            self._prefix, self._pending_calls = self._initial_prefix, []
        call_results = list(zip(self._pending_calls, observation.results[:], strict=True))
        results, text = [(call.id, result) for call, result in call_results], observation.text
        if self._constraints.is_json:
            lines = [f"Result of {call.name}: {result}" for call, result in call_results]
            results, text = [], "\n\n".join([*lines, text]).strip()
        return b"".join(
            (self._prefix, _encode_items(self._adapter.build_input_items(results, text)), _REQUEST_SUFFIX)
        )

    def read_turn(self, body: Json, tokens: TokenCounts) -> Turn:
        """Classifies the response `body`. Raises ProviderError if it is a provider failure."""
        if has_error(body):
            raise classify_error(200, body)
        parsed = self._adapter.parse_reply(body)
        try:
            outcome = classify_reply(parsed, tokens, self._constraints, self._turn_count)
            return Turn(
                outcome, parsed.stop, self._encode_replay(parsed, outcome) if self._keeps_history else b""
            )
        except orjson.JSONEncodeError as error:
            raise ProviderError("malformed_reply", "it is nested too deeply") from error

    def append_turn(self, request: bytes, turn: Turn) -> None:
        if self._keeps_history:
            self._prefix = b"".join((memoryview(request)[: -len(_REQUEST_SUFFIX)], b",", turn.replay, b","))
            self._pending_calls = turn.outcome.calls
            self._turn_count += 1

    def append_decision(self, decision: Decision) -> None:
        """Appends a stored turn, exactly as it was appended when it arrived."""
        turn = (
            self._restore_turn(decision.reply)
            if decision.reply.raw
            else self._reconstruct_turn(decision.reply)
        )
        self.append_turn(self.build_request(decision.observation), turn)

    def _restore_turn(self, reply: Reply) -> Turn:
        """Keeps the stored `reply.kind`, which another version may have derived from the stop reason."""
        parsed = self._adapter.parse_reply(as_object(parse_json(reply.raw)))
        outcome = Outcome(reply.kind, reply.explanation)
        if reply.kind == REPLY_KIND_CALLS:
            outcome = classify_reply(
                replace(parsed, stop=""), TokenCounts(), self._constraints, self._turn_count
            )
        return Turn(outcome, parsed.stop, self._encode_replay(parsed, outcome))

    def _reconstruct_turn(self, reply: Reply) -> Turn:
        """Builds a turn from `reply.calls`.

        A fork passes on another brain's replies without their raw bodies.
        """
        raw_calls = [RawCall("", call.name or "unnamed", call.arguments) for call in reply.calls]
        calls = normalize_calls(raw_calls, self._constraints.tools, self._turn_count, [])
        outcome, text = Outcome(reply.kind, reply.explanation, calls), reply.explanation.strip()
        if calls and self._constraints.is_json:
            calls, text = [], json_mode.format_actions(calls, text)
        items = self._adapter.build_replay_items(
            ParsedReply([], ""), calls, text if calls else text or EMPTY_TURN_TEXT
        )
        return Turn(outcome, "", _encode_items(items))

    def _encode_replay(self, parsed: ParsedReply, outcome: Outcome) -> bytes:
        calls = [] if self._constraints.is_json else outcome.calls
        text = None
        if calls:
            text = None if parsed.calls else ""
        elif not parsed.text.strip():
            text = parsed.refusal or EMPTY_TURN_TEXT
            outcome.repairs += [] if parsed.refusal else ["empty_turn_replayed_as_placeholder"]
        elif outcome.kind == REPLY_KIND_CUT_OFF or (parsed.calls and not outcome.calls):
            text = parsed.text
        return _encode_items(self._adapter.build_replay_items(parsed, calls, text))


def _encode_items(items: list[Json]) -> bytes:
    return orjson.dumps(items)[1:-1]


@lru_cache(maxsize=256)
def _build_request_prefix(encoded_model: bytes, encoded_briefing: bytes) -> tuple[bytes, ReplyConstraints]:
    """Returns the encoded request up to its first observation, and the constraints on its replies."""
    model, briefing = Model.FromString(encoded_model), Briefing.FromString(encoded_briefing)
    adapter, tools, instructions = ADAPTERS[model.protocol], briefing.tools, briefing.instructions
    is_json = model.action_mode == ACTION_MODE_JSON
    action_fields = adapter.build_tool_fields(tools) if tools else {}
    if tools and is_json:
        instructions = json_mode.append_tool_instructions(instructions, tools, briefing.reads_replies)
        action_fields = adapter.build_schema_fields(
            json_mode.build_action_schema(tools, briefing.reads_replies)
        )
    fields, items = adapter.build_initial_request(model, instructions)
    if not briefing.keeps_history:
        # No later request would read the observation back, and writing to the cache costs extra.
        fields.pop(MOVING_BREAKPOINT, None)
    body = merge_patch(
        {"model": model.model_id, "stream": True, **action_fields, **fields},
        _build_setting_fields(model, adapter),
    )
    body = merge_patch(body, orjson.loads(model.extra_body or "{}"))
    if not body.get("stream"):
        body.pop("stream_options", None)
    prefix = orjson.dumps(body | {adapter.history_field: items})[: -len(_REQUEST_SUFFIX)] + (
        b"," if items else b""
    )
    max_tokens = min(_find_token_caps(body, model.max_tokens_field), default=math.inf)
    return prefix, ReplyConstraints(frozenset(tool.name for tool in tools), max_tokens, is_json)


def _find_token_caps(fields: Json, max_tokens_field: str) -> Iterator[int]:
    """Yields every output cap in a request. The extra body may add one under a server's own field name."""
    for name, value in fields.items():
        # The `max_tokens` inside `reasoning` limits only the reasoning.
        if isinstance(value, dict) and name != "reasoning":
            yield from _find_token_caps(value, max_tokens_field)
        elif type(value) is int and value > 0 and (name == max_tokens_field or _CAP_FIELD.fullmatch(name)):
            yield value


def _build_setting_fields(model: Model, adapter: ProtocolAdapter) -> Json:
    settings: Json = {model.max_tokens_field: model.max_tokens}
    if model.HasField("temperature"):
        settings["temperature"] = model.temperature
    disable_fields = PRESETS[model.provider].reasoning_off
    if model.reasoning == "off" and disable_fields:
        settings |= disable_fields
    elif model.reasoning:
        settings |= adapter.build_reasoning_fields(model)
    return settings
