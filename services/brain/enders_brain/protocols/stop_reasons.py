"""Classifies the finish, stop and incomplete reasons that providers report."""

import re

_REASONS = {
    "done": "stop end_turn stop_sequence completed complete eos eos_token eot end finished normal success",
    "calls": "tool_calls tool_call tool_use function_call",
    "cut_off": "length max_tokens max_output_tokens",
    # The server could not parse one of the model's calls.
    "invalid": "malformed_function_call unexpected_tool_call",
    # The server rejected the model's whole output, so none of its calls may run.
    "discarded": "schema_enforcement_failed repetition",
    # Anthropic's `refusal` comes from a classifier outside the model.
    "content_filter": "content_filter refusal",
    "context_overflow": "model_length model_context_window_exceeded",
    # The server ended the turn before the model did.
    "server_error": "abort error failed cancelled in_progress queued incomplete insufficient_system_resource "
    "pause_turn compaction server_timeout max_messages steered reasoning_deadline_exceeded",
}
STOP_CATEGORIES = {reason: category for category, reasons in _REASONS.items() for reason in reasons.split()}
# Patterns for unlisted reasons. A filter must be recognized, because retrying it would select among answers.
_PATTERNS = {
    "content_filter": "filter|safety|sensitive|moderat|policy|block|guardrail|prohibit|recitation|spii|toxic",
    "context_overflow": "context",
    "cut_off": "length|max.*token|token.*limit|truncat",
    "server_error": "error|fail|abort|cancel|time.?out",
}


def classify_stop_reason(reason: str) -> str:
    """Returns a key of `_REASONS`, "unknown", or "" if `reason` is empty."""
    if not reason or reason in STOP_CATEGORIES:
        return STOP_CATEGORIES.get(reason, "")
    # Gemini writes `function_call_filter: MALFORMED_FUNCTION_CALL`.
    word = reason.lower().rpartition(" ")[2].replace("-", "_")
    matches = (category for category, pattern in _PATTERNS.items() if re.search(pattern, word[:64]))
    return STOP_CATEGORIES.get(word) or next(matches, "unknown")
