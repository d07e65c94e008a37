"""The kinds of provider failure, each with its scope, cause and remedy. A failure is never scored."""

from typing import NamedTuple

from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE, FAULT_SCOPE_MODEL, FaultScope


class FailureKind(NamedTuple):
    # None if the failure is retryable.
    scope: FaultScope.ValueType | None
    cause: str
    remedy: str


_RESUME_REMEDY = "resume when it has recovered"
_PARSER_REMEDY = "check the server's tool-call and reasoning parsers, or use --action-mode json"

FAILURE_KINDS = {
    "unreachable": FailureKind(None, "cannot be reached", "start the server or correct --base-url"),
    "connection": FailureKind(None, "dropped the connection", _RESUME_REMEDY),
    "timeout": FailureKind(None, "did not answer in time", "check the server, or raise --timeout"),
    "rate_limit": FailureKind(None, "kept refusing calls", "check the account's rate limit, or resume later"),
    "warming": FailureKind(None, "is still starting", "resume when it is ready, or raise --retry-seconds"),
    "overloaded": FailureKind(None, "is overloaded", _RESUME_REMEDY),
    "server_error": FailureKind(None, "failed", _RESUME_REMEDY),
    "malformed_reply": FailureKind(None, "sent a malformed reply", "check --base-url and the protocol"),
    "empty_reply": FailureKind(None, "sent an empty reply", _PARSER_REMEDY),
    # These are not retried, because retrying would select among the model's replies.
    "content_filter": FailureKind(
        FAULT_SCOPE_EPISODE, "filtered this exchange", "turn the filter off if you can"
    ),
    "lost_call": FailureKind(FAULT_SCOPE_EPISODE, "dropped a tool call", _PARSER_REMEDY),
    "context_overflow": FailureKind(
        FAULT_SCOPE_EPISODE, "ran out of context", "raise the server's context size or lower --max-tokens"
    ),
    "reply_too_large": FailureKind(
        FAULT_SCOPE_EPISODE, "sent a reply over the limit of 8 MB", "check the server"
    ),
    "rejected": FailureKind(
        FAULT_SCOPE_EPISODE, "rejected the request", "check the model's name and settings"
    ),
    "auth": FailureKind(FAULT_SCOPE_MODEL, "did not accept the key", "check the key"),
    "quota": FailureKind(FAULT_SCOPE_MODEL, "has no quota left", "add credit to the account, then resume"),
    "not_found": FailureKind(
        FAULT_SCOPE_MODEL,
        "has no such model or path",
        "check the model's name and --base-url; a server with only chat completions needs --protocol chat",
    ),
    "redirect": FailureKind(
        FAULT_SCOPE_MODEL,
        "redirected the call, which is never followed",
        "give the final address as --base-url",
    ),
    "setting": FailureKind(FAULT_SCOPE_MODEL, "does not accept a setting", "change that setting"),
}
EPISODE_FAILURE_KINDS = [name for name, kind in FAILURE_KINDS.items() if kind.scope == FAULT_SCOPE_EPISODE]
CONFIGURATION_FAILURE_KINDS = ("auth", "not_found", "redirect", "setting", "rejected", "context_overflow")


class ProviderError(Exception):
    """A failed attempt. `detail` may quote the provider, so it must be redacted before it is shown."""

    def __init__(self, kind: str, detail: str = "", remedy: str = "") -> None:
        super().__init__(kind)
        self.kind = kind
        self.detail = detail
        self.remedy = remedy or FAILURE_KINDS[kind].remedy
        # The delay in seconds that the provider requested, if any.
        self.retry_delay: float | None = None
