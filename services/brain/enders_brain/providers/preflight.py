"""Makes a few calls before a run, to detect server faults that would be scored as the model's behaviour."""

from collections.abc import Sequence

from enders_api.v1.brain_pb2 import PreflightResponse
from enders_api.v1.decision_pb2 import (
    FAULT_SCOPE_MODEL,
    REPLY_KIND_CUT_OFF,
    Briefing,
    Fault,
    Observation,
    Reply,
    Tool,
    Usage,
)
from enders_api.v1.model_pb2 import ACTION_MODE_JSON
from enders_brain.agents.provider import ProviderAgent
from enders_brain.protocols.workarounds import EMPTY_TURN_TEXT, INSERT_ASSISTANT_TURN
from enders_brain.providers.client import ProviderClient
from enders_brain.providers.errors import EPISODE_FAILURE_KINDS
from enders_common.rpc.brain_client import FaultError

_TOOL = Tool(
    name="look_up_shelf",
    description="Tells you which shelf of the library holds the book with the given title.",
    parameters='{"type":"object","properties":{"title":{"type":"string"}},"required":["title"]}',
)
_INSTRUCTIONS = "You work in a library. Use the tool to find out where books are. Be brief."
_QUESTION = "Call look_up_shelf now to find the book titled Walden."
_FOLLOW_UP = "Which shelf is it on?"
# About ten tokens, under any tokenizer.
_FILLER = "The old red book is on the top shelf. "
_FILLER_TOKENS = 10
_SAMPLE_LINES = 30
_MAX_ATTEMPTS = 3


class Preflight:
    def __init__(self, client: ProviderClient) -> None:
        self._client = client
        self._is_json = client.model.action_mode == ACTION_MODE_JSON
        self._report = PreflightResponse()

    async def run_checks(self, prompt_tokens: int) -> PreflightResponse:
        try:
            base_tokens = await self._check_tool_round_trip()
            if base_tokens:
                await self._check_long_prompt(base_tokens, prompt_tokens)
            else:
                self._report.notes.append(
                    "the provider reports no usage: tokens, cost and truncation are unknown"
                )
        except FaultError as error:
            self._report.fault.CopyFrom(error.fault)
            self._report.fault.scope = max(error.fault.scope, FAULT_SCOPE_MODEL)
            # A failure of so simple a request would recur in every episode, so waiting cannot fix it.
            self._report.fault.needs_change |= error.fault.kind in EPISODE_FAILURE_KINDS
            self._report.fault.model = self._client.model.name
            if not error.fault.public_message and error.fault.scope == FAULT_SCOPE_MODEL:
                self._report.fault.public_message = f"{self._client.model.name} failed its preflight"
            self._add_usage(error.fault.usage)
        return self._report

    async def _check_tool_round_trip(self) -> int:
        """Checks a two-turn tool exchange, and returns the first prompt's token count."""
        for _ in range(_MAX_ATTEMPTS):
            agent = self._create_agent([_TOOL])
            first, token_count = await self._request_reply(agent, Observation(text=_QUESTION))
            if first.calls:
                break
        else:
            raise self._build_no_call_error(first, await self._is_dropping_tools(token_count))
        if not token_count:
            # After a stream without usage, the endpoint is asked for a non-streamed reply.
            _, token_count = await self._request_reply(
                self._create_agent([_TOOL]), Observation(text=_QUESTION)
            )
        if await self._is_dropping_tools(token_count):
            raise self._build_no_call_error(first, is_dropping_tools=True)
        if first.repairs:
            self._report.notes.append(
                f"its replies need repair ({first.repairs[0]}); check the server's parser"
            )
        # As in some episodes, a user message directly follows the tool results.
        results = ["Shelf 12."] * len(first.calls)
        second, _ = await self._request_reply(agent, Observation(results=results, text=_FOLLOW_UP))
        if INSERT_ASSISTANT_TURN in second.repairs:
            self._report.notes.append(
                "the server rejects a user message directly after a tool result, "
                f'so the assistant message "{EMPTY_TURN_TEXT}" is inserted between them'
            )
        self._report.served_model = first.served_model
        self._report.latency_seconds = first.latency_seconds
        self._report.passed.append("a two-turn tool round trip")
        return token_count

    async def _is_dropping_tools(self, tokens_with_tools: int) -> bool:
        if self._is_json or not tokens_with_tools:
            return False
        _, token_count = await self._request_reply(self._create_agent([]), Observation(text=_QUESTION))
        return token_count == tokens_with_tools

    async def _check_long_prompt(self, base_tokens: int, prompt_tokens: int) -> None:
        async def measure_added_tokens(line_count: int) -> int:
            _, token_count = await self._request_reply(
                self._create_agent([_TOOL]), Observation(text=_FILLER * line_count + _QUESTION)
            )
            return token_count - base_tokens

        line_count = max(prompt_tokens // _FILLER_TOKENS, 2 * _SAMPLE_LINES)
        expected = await measure_added_tokens(_SAMPLE_LINES) * line_count // _SAMPLE_LINES
        actual = await measure_added_tokens(line_count)
        if expected <= 0 or actual < 0.93 * expected:
            raise self._build_fault_error(
                "truncation",
                f"counted {base_tokens + actual:,} tokens of a prompt of about "
                f"{line_count * _FILLER_TOKENS:,}, so it "
                "drops text silently; raise the server's context size (OLLAMA_CONTEXT_LENGTH, --ctx-size, "
                "--max-model-len)",
            )
        self._report.passed.append(f"a prompt of {base_tokens + actual:,} tokens, read whole")

    def _build_no_call_error(self, reply: Reply, is_dropping_tools: bool) -> FaultError:
        if is_dropping_tools:
            cause = "never shows the model its tools; give the server a chat template with tools, or use"
            return self._build_fault_error("dropped_tools", f"{cause} --action-mode json")
        if reply.kind == REPLY_KIND_CUT_OFF:
            cap = self._client.model.max_tokens
            return self._build_fault_error(
                "setting", f"used all {cap} tokens on a simple call; raise --max-tokens"
            )
        remedy = (
            "check that the server enforces JSON schemas"
            if self._is_json
            else "check the server's tool-call parser, or use --action-mode json"
        )
        return self._build_fault_error(
            "no_tool_call", f"made no call when told to, in {_MAX_ATTEMPTS} tries; {remedy}"
        )

    def _create_agent(self, tools: Sequence[Tool]) -> ProviderAgent:
        return ProviderAgent(
            self._client, Briefing(instructions=_INSTRUCTIONS, tools=tools, keeps_history=True)
        )

    async def _request_reply(self, agent: ProviderAgent, observation: Observation) -> tuple[Reply, int]:
        reply = await agent.request_reply(observation)
        self._add_usage(reply.usage)
        return reply, agent.prompt_tokens

    def _add_usage(self, usage: Usage) -> None:
        for field, value in usage.ListFields():
            setattr(self._report.usage, field.name, getattr(self._report.usage, field.name) + value)

    def _build_fault_error(self, kind: str, problem: str) -> FaultError:
        message = f"{self._client.model.name} {problem} (--no-preflight skips this check)"
        return FaultError(Fault(kind=kind, scope=FAULT_SCOPE_MODEL, message=message, needs_change=True))
