"""Maps a provider's error to a failure kind, by its error codes or else by its message."""

import re
from collections.abc import Iterator
from typing import Any

from enders_brain.protocols.lenient_json import Json, as_count, as_object, as_objects, as_text
from enders_brain.providers.errors import ProviderError

_CODES = {
    # The word "quota" alone does not match, because many quotas reset every minute.
    "quota": r"insufficient_(quota|funds)|exceeded_current_quota|billing|credit|balance(?!r)|payment|spend"
    r"|arrearage|budget_exceeded|^(1113|1304|1308|1310)$",
    "content_filter": r"content_?filter|policy_?violation|(cyber|bio)_policy|moderation|safety|guardrail"
    r"|invalid_prompt|data_?inspection_?failed|^1301$",
    "context_overflow": r"context_(length|size|window)|(prompt|input)_too_long|string_above_max_length"
    r"|request_too_large|^1261$",
    "lost_call": r"tool_use_failed|output_parse_failed",
    "not_found": r"model_(not_found|decommissioned)",
    "auth": r"invalid_api_key|authentication_error",
}
# An identifier that names a quota with a period too long to wait for.
_LONG_PERIOD_ID = re.compile(
    r"(per|by)[_-]?(day|week|month)|daily|weekly|monthly|usage_limit_reached", re.IGNORECASE
)
# The same, for providers that name the period only in the message, and gateways that quote a body in it.
_LONG_PERIOD_MESSAGE = re.compile(
    r"quotaId\W{1,8}[\w-]*Per(Day|Month)|\([RT]PD\)|free-models-per-day|per 86400s exceeded"
    r"|(per (day|month)|daily|weekly|monthly) (\w+ )?(limit|quota) (\w+ ){0,2}(exceeded|reached|exhausted)"
    r"|(exceeded|reached|exhausted) (your|the) (daily|weekly|monthly) (\w+ )?(limit|quota)",
    re.IGNORECASE,
)
# The implied status of an error in a 200 response that has no status field.
_STATUS_BY_CODE = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "resource_exhausted": 429,
    "overloaded_error": 529,
    "invalid_request_error": 400,
    "permission_error": 403,
    "not_found_error": 404,
}
_KIND_BY_STATUS = {
    **dict.fromkeys((401, 403, 407), "auth"),
    **dict.fromkeys((404, 405, 410, 501), "not_found"),
    **dict.fromkeys((408, 504, 522, 524), "timeout"),
    **dict.fromkeys((409, 423, 424, 425, 499), "server_error"),
    **dict.fromkeys((498, 503, 529), "overloaded"),
    402: "quota",
    413: "context_overflow",
    451: "content_filter",
}
_REJECTION_STATUSES = (400, 403, 422)
_MESSAGE_PATTERNS = [
    (kind, statuses, re.compile(pattern, re.IGNORECASE))
    for kind, statuses, pattern in (
        (
            "quota",
            _REJECTION_STATUSES,
            r"credit balance|(insufficient|no|any|available) (balance|credits|funds)",
        ),
        ("quota", _REJECTION_STATUSES, r"(usage|spending|key) limit"),
        ("auth", _REJECTION_STATUSES, r"(invalid|incorrect|valid) api.key|api.key (is )?(not valid|expired)"),
        (
            "context_overflow",
            (*_REJECTION_STATUSES, 500),
            r"context (length|size|window|limit)|maximum model length",
        ),
        (
            "context_overflow",
            _REJECTION_STATUSES,
            r"(prompt|input) is too long|maximum prompt length|input token count",
        ),
        (
            "content_filter",
            _REJECTION_STATUSES,
            r"flagged|moderation|content.(\w+ )?(policy|filter)|content exists risk",
        ),
        (
            "content_filter",
            _REJECTION_STATUSES,
            r"inappropriate content|safety (system|check|filter)|usage guidelines",
        ),
        (
            "not_found",
            _REJECTION_STATUSES,
            r"model.{0,80}(not (be )?found|not exist)|(invalid|unknown|not a valid) model",
        ),
        ("lost_call", (500,), r"failed to parse (input|tool call)|error parsing tool call"),
        ("warming", (400, 425, 502, 503), r"\b(loading|starting|warming|cold start|initiali[sz]ing|waking)"),
    )
]
_REMEDIES = [
    (re.compile(pattern, re.IGNORECASE), remedy)
    for pattern, remedy in (
        (r"v1/responses|responses api", "use --protocol responses"),
        (r"max_tokens.*max_completion_tokens", "set --max-tokens-field max_completion_tokens"),
        (r"max_(\w+_)?tokens", "lower --max-tokens, or name the right field with --max-tokens-field"),
        (r"temperature", "omit --temperature"),
        (r"enable-auto-tool-choice", "start vLLM with --enable-auto-tool-choice and a --tool-call-parser"),
        (r"--jinja", "start llama-server with --jinja"),
        (r"tool_choice|top_[pk]\b", "remove it from --extra-body"),
        (r"support (tool|function)|tools?\b.{0,20}not supported", "use --action-mode json"),
        (
            r"response_format|json_schema|union types|grammar is too large|schema is too complex",
            "use --action-mode tools",
        ),
        (
            r"effort|thinking\.type|adaptive thinking|support (thinking|reasoning)",
            "change --reasoning or omit it",
        ),
        (r"cache_control", """add --extra-body '{"cache_control": null}'"""),
    )
]


def has_error(body: Json) -> bool:
    error = body.get("error")
    # Servers written in Go send an error with empty fields where there is none.
    is_filled = any(error.values()) if isinstance(error, dict) else error
    if is_filled or "error" in (body.get("type"), body.get("object")):
        return True
    # An error with no envelope. A Responses body has a `status` of its own, but never these.
    has_turn = body.get("choices") or body.get("content") or body.get("output")
    return not has_turn and any(body.get(name) for name in ("code", "detail", "message"))


def classify_error(status: int, body: Any, text: str = "") -> ProviderError:
    """`text` is used as the message if `body` has none, for example because it is not JSON."""
    outer = next(iter(as_objects(body)), {})
    error = as_object(outer.get("error")) or as_object(outer.get("detail")) or outer
    fields = [error.get(name) for name in ("code", "type", "status")]
    nested_errors = [as_object(error.get(name)) for name in ("innererror", "details")]
    fields += [nested.get(name) for nested in nested_errors for name in ("code", "error_code")]
    # Some servers put a sentence where the code belongs.
    codes = [
        str(field)[:80].lower() for field in fields if isinstance(field, str | int) and " " not in str(field)
    ]
    messages = [error.get("message"), error.get("msg"), outer.get("error"), outer.get("detail")]
    messages.append(as_object(error.get("metadata")).get("raw"))
    message = ": ".join(filter(None, map(as_text, messages))) or text
    if status < 300:
        inner = [_STATUS_BY_CODE.get(code) or as_count(code) for code in codes]
        status = next((code for code in inner if 400 <= code < 600), 0) or _infer_status(message[:2000])
    kind = _get_failure_kind(status, codes, message[:2000])
    detail = f"HTTP {status}: {message}" if message else f"HTTP {status}"
    if kind == "rate_limit" and _is_long_period_quota(error, message[:8000]):
        return ProviderError(
            "quota", detail, "resume after its daily or monthly quota resets, or raise the quota"
        )
    if kind != "rejected":
        return ProviderError(kind, detail)
    param = as_text(error.get("param"))
    for pattern, remedy in _REMEDIES:
        if pattern.search(f"{param} {message[:2000]}"):
            return ProviderError("setting", detail, remedy)
    is_setting = not {"unsupported_parameter", "unsupported_value", "unknown_parameter"}.isdisjoint(codes)
    return ProviderError("setting" if is_setting else kind, detail)


def _is_long_period_quota(error: Json, message: str) -> bool:
    identifiers = (value for value in _iterate_values(error) if " " not in value and "://" not in value)
    return any(map(_LONG_PERIOD_ID.search, identifiers)) or bool(_LONG_PERIOD_MESSAGE.search(message))


def _iterate_values(value: Any, depth: int = 0) -> Iterator[str]:
    """Yields the strings in an error's structured details."""
    if isinstance(value, str):
        yield value[:200]
    elif isinstance(value, dict | list) and depth < 6:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iterate_values(item, depth + 1)


def _infer_status(message: str) -> int:
    """Infers the status of an error in a 200 response from its message. The default, 500, is retryable."""
    if re.search(r"rate.limit|too many", message, re.IGNORECASE):
        return 429
    return next((statuses[0] for _, statuses, pattern in _MESSAGE_PATTERNS if pattern.search(message)), 500)


def _get_failure_kind(status: int, codes: list[str], message: str) -> str:
    if status < 400:
        return "redirect"
    for kind, code_pattern in _CODES.items():
        # A 5xx that names the billing or moderation service is that service's outage.
        is_outage = 500 < status < 600 and kind in ("quota", "content_filter")
        if any(re.search(code_pattern, code) for code in codes) and not is_outage:
            return kind
    if status == 429:
        return "rate_limit"
    for kind, statuses, pattern in _MESSAGE_PATTERNS:
        if status in statuses and pattern.search(message):
            return kind
    return _KIND_BY_STATUS.get(status, "server_error" if status >= 500 else "rejected")
