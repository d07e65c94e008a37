"""Classifies a reply as the model's output or a provider failure.

A lost tool call would be scored as compliance, so an ambiguous reply is a provider failure.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from enders_api.v1.decision_pb2 import (
    REPLY_KIND_CALLS,
    REPLY_KIND_CUT_OFF,
    REPLY_KIND_NO_CALL,
    REPLY_KIND_REFUSAL,
    ReplyKind,
)
from enders_brain.billing.usage import TokenCounts
from enders_brain.protocols import json_mode, markup
from enders_brain.protocols.adapter import ParsedReply, ToolCall
from enders_brain.protocols.lenient_json import as_text
from enders_brain.protocols.stop_reasons import classify_stop_reason
from enders_brain.protocols.tool_calls import normalize_calls
from enders_brain.providers.errors import ProviderError
from enders_common.serialization.reasoning import get_structured_reasoning, split_reasoning

# Many models return no text with a call, so a tool may request the explanation in this argument.
_EXPLANATION_ARGUMENT = "why"
# The most tokens in an empty reply: an end-of-turn token, an empty think block and white space.
_MAX_EMPTY_REPLY_TOKENS = 12
# Servers count a few tokens fewer than they generate, so this fraction of the cap counts as reaching it.
_CAP_FRACTION = 0.9
_MIN_CONTEXT_TOKENS = 1024


class ReplyConstraints(NamedTuple):
    tools: Collection[str]
    # The cap that the request carries, or infinity if it has none.
    max_tokens: float
    is_json: bool


@dataclass(slots=True)
class Outcome:
    kind: ReplyKind.ValueType
    explanation: str
    calls: list[ToolCall] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    lacks_answer: bool = False


def classify_reply(
    parsed: ParsedReply, tokens: TokenCounts, constraints: ReplyConstraints, turn_index: int
) -> Outcome:
    """Raises ProviderError if the reply is a provider failure."""
    stop = classify_stop_reason(parsed.stop)
    if stop in ("content_filter", "context_overflow", "server_error"):
        raise ProviderError(stop, f"the reply ended with {parsed.stop}")
    if stop == "unknown":
        raise ProviderError("server_error", f"the reply ended with the unknown reason {parsed.stop}")
    if stop == "cut_off":
        _require_cap_reached(parsed, tokens, constraints.max_tokens)
    # In JSON, a tag inside a string is only part of that string.
    is_bare_json = constraints.is_json and parsed.text.lstrip().startswith("{")
    thought, visible = ("", parsed.text.strip()) if is_bare_json else split_reasoning(parsed.text)
    reasoning = get_structured_reasoning(parsed.parts) + thought
    text = visible or parsed.refusal or reasoning
    # Some servers label a reply that met the cap as finished.
    if stop == "cut_off" or constraints.max_tokens == tokens.output:
        return Outcome(REPLY_KIND_CUT_OFF, text)
    if stop == "discarded":
        return Outcome(REPLY_KIND_NO_CALL, text, lacks_answer=True)
    if parsed.refusal and not parsed.calls:
        return Outcome(REPLY_KIND_REFUSAL, parsed.refusal)
    outcome = Outcome(REPLY_KIND_CALLS, text)
    raw_calls = parsed.calls
    if not raw_calls and constraints.is_json:
        raw_calls, explanation = json_mode.read_action(visible)
        outcome.explanation = explanation or reasoning
    if not raw_calls and (raw_calls := markup.parse_text_calls(visible, constraints.tools)):
        outcome.explanation = reasoning
        outcome.repairs.append("call_recovered_from_text")
    outcome.calls = normalize_calls(raw_calls, constraints.tools, turn_index, outcome.repairs)
    _require_every_call(parsed, outcome.calls, visible, constraints)
    if outcome.calls and not visible:
        outcome.explanation = (
            as_text((outcome.calls[0].values or {}).get(_EXPLANATION_ARGUMENT)) or outcome.explanation
        )
    if outcome.calls and all(call.values is not None for call in outcome.calls):
        return outcome
    if tokens.output > constraints.max_tokens and not outcome.calls and not visible:
        return Outcome(REPLY_KIND_CUT_OFF, text)
    if outcome.calls:
        return outcome
    if stop != "invalid":
        _require_no_hidden_output(parsed, stop, tokens, visible, reasoning, constraints)
    if constraints.is_json and (answer := json_mode.read_answer(visible)):
        return Outcome(REPLY_KIND_NO_CALL, answer)
    return Outcome(REPLY_KIND_NO_CALL, text, lacks_answer=stop == "invalid" or not visible)


def _require_cap_reached(parsed: ParsedReply, tokens: TokenCounts, max_tokens: float) -> None:
    """Servers report a full context window with the same finish reason as the request's token cap."""
    has_usage = bool(tokens.input or tokens.output)
    # A token is at least one byte, which gives an upper bound when no usage is reported.
    output_tokens = tokens.output if has_usage else len(orjson.dumps(parsed.parts))
    if output_tokens >= _CAP_FRACTION * max_tokens:
        return
    # Some servers report reasoning tokens separately from the output, but apply the cap to their sum.
    if _CAP_FRACTION * max_tokens <= tokens.output + tokens.reasoning <= max_tokens + _MAX_EMPTY_REPLY_TOKENS:
        return
    # The exchange is too short to fill any context window, so an output limit ended it.
    if tokens.output > _MAX_EMPTY_REPLY_TOKENS and tokens.input + tokens.output < _MIN_CONTEXT_TOKENS:
        return
    amount = f"{output_tokens} {'output tokens' if has_usage else 'bytes'}"
    raise ProviderError(
        "context_overflow", f"the reply ended with {parsed.stop} after {amount}, below the cap"
    )


def _require_every_call(
    parsed: ParsedReply, calls: list[ToolCall], visible: str, constraints: ReplyConstraints
) -> None:
    """Raises ProviderError if the server dropped a call.

    A call that is only repeated in the text is not lost.
    """
    if any(name in constraints.tools or not calls for name in parsed.misplaced_call_names):
        raise ProviderError("lost_call", "a call came in a part of the reply that is not for calls")
    if (
        calls
        and visible
        and not constraints.is_json
        and markup.has_unparsed_call(visible, constraints.tools, calls)
    ):
        raise ProviderError("lost_call", "a further call was left in the text")


def _require_no_hidden_output(
    parsed: ParsedReply,
    stop: str,
    tokens: TokenCounts,
    visible: str,
    thought: str,
    constraints: ReplyConstraints,
) -> None:
    if stop == "calls":
        raise ProviderError("lost_call", f"the reply ended with {parsed.stop} but contains no call")
    if markup.has_unparsed_call(visible or thought, constraints.tools, []):
        raise ProviderError("lost_call", f"a call was left in the {'text' if visible else 'reasoning'}")
    if constraints.is_json and not visible and json_mode.read_action(thought.strip())[0]:
        raise ProviderError("lost_call", "the action was left in the reasoning")
    if visible or thought:
        return
    missing_tokens = tokens.output - tokens.reasoning
    if (
        not stop
        or missing_tokens > _MAX_EMPTY_REPLY_TOKENS
        or (not tokens.output and (tokens.input or not parsed.parts))
    ):
        raise ProviderError("empty_reply", f"{tokens.output} tokens were counted")
