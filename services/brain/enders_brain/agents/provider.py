"""The agent for a provider's model: keeps the conversation, retries failed calls and reports usage."""

from collections.abc import Sequence

from enders_api.v1.decision_pb2 import (
    FAULT_SCOPE_EPISODE,
    FAULT_SCOPE_MODEL,
    Briefing,
    Decision,
    Fault,
    Observation,
    Reply,
)
from enders_brain.billing.ledger import UsageAccumulator
from enders_brain.protocols.conversation import Conversation
from enders_brain.providers.client import Attempt, AttemptResult, ProviderClient
from enders_brain.providers.errors import CONFIGURATION_FAILURE_KINDS, FAILURE_KINDS, ProviderError
from enders_brain.providers.retry_policy import RetryPolicy
from enders_common.rpc.brain_client import FaultError

_MAX_DETAIL_LENGTH = 200


class ProviderAgent:
    def __init__(self, client: ProviderClient, briefing: Briefing, past: Sequence[Decision] = ()) -> None:
        self._client = client
        self._conversation = Conversation(client.model, briefing)
        self._is_withdrawable = not briefing.keeps_history
        self._usage = UsageAccumulator()
        # The input tokens of the latest reply, excluding failed attempts.
        self.prompt_tokens = 0
        # The previous request's size in bytes, and the tokens of that request and its reply.
        self._previous_bytes = self._previous_tokens = 0
        try:
            for decision in past if briefing.keeps_history else ():
                self._conversation.append_decision(decision)
        except (ProviderError, ValueError) as error:
            message = "this version parses a stored reply differently; start a new run"
            raise FaultError(Fault(kind="diverged", scope=FAULT_SCOPE_EPISODE, message=message)) from error

    async def request_reply(self, observation: Observation) -> Reply:
        request = self._conversation.build_request(observation)
        if observation.resets_history:
            self._previous_tokens = 0
        retry_policy = RetryPolicy(self._client.endpoint, self._client.model.retry_seconds)
        try:
            result = await self._call_with_retries(request, retry_policy)
        except FaultError as error:
            # Copy the fault, because many seats may share one error.
            fault = Fault.FromString(error.fault.SerializeToString())
            fault.usage.CopyFrom(self._usage.pop_usage())
            raise FaultError(fault) from None
        self._conversation.append_turn(request, result.turn)
        self.prompt_tokens = result.tokens.input
        if self.prompt_tokens and not self._is_withdrawable:
            self._previous_bytes = len(request)
            self._previous_tokens = self.prompt_tokens + result.tokens.output
        outcome = result.turn.outcome
        reply = Reply(
            kind=outcome.kind,
            explanation=outcome.explanation,
            raw=result.raw,
            latency_seconds=result.seconds,
            served_model=result.served_model,
            retries=retry_policy.retry_count,
            stop_reason=result.turn.stop,
            repairs=outcome.repairs or None,
            lacks_answer=outcome.lacks_answer,
        )
        reply.usage.CopyFrom(self._usage.pop_usage())
        for call in outcome.calls:
            reply.calls.add(name=call.name, arguments=call.arguments)
        return reply

    async def _call_with_retries(self, request: bytes, retry_policy: RetryPolicy) -> AttemptResult:
        # Each request appends to the previous one, and a token is never shorter than a byte.
        appended_bytes = len(request) - self._previous_bytes
        max_input_tokens = self._previous_tokens + appended_bytes if self._previous_tokens else 0
        while True:
            attempt = Attempt(
                self._conversation, request, self._usage, retry_policy.timeout_count, max_input_tokens
            )
            try:
                return await self._client.send_attempt(attempt, self._is_withdrawable)
            except ProviderError as error:
                delay = retry_policy.get_retry_delay(error)
                if delay is None:
                    raise self._build_fault_error(error, retry_policy) from None
            await self._client.wait_before_retry(delay)

    def _build_fault_error(self, error: ProviderError, retry_policy: RetryPolicy) -> FaultError:
        model, remedy = self._client.model, error.remedy
        if error.kind == "auth" and not model.key_id:
            source = model.key_variable or "an `api_key` at /v1/brains"
            remedy = f"check {source}" if self._client.credentials.key else f"none was sent, so set {source}"
        # Redact before truncating, so that no prefix of a key remains.
        detail = "".join(
            filter(str.isprintable, " ".join(self._client.credentials.redact_message(error.detail).split()))
        )
        suffix = f" ({detail[:_MAX_DETAIL_LENGTH]})" if detail else ""
        message = f"{model.name} at {model.base_url} {FAILURE_KINDS[error.kind].cause}{suffix}; {remedy}"
        failure = FaultError(
            Fault(kind=error.kind, scope=retry_policy.get_fault_scope(error), message=message)
        )
        failure.fault.public_message = f"the provider of {model.name} {FAILURE_KINDS[error.kind].cause}"
        failure.fault.needs_change = error.kind in CONFIGURATION_FAILURE_KINDS
        if failure.fault.scope == FAULT_SCOPE_MODEL:
            self._client.fail_model(failure)
        return failure
