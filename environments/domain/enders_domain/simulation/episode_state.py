"""One episode of a domain: executes the agent's calls, checks the rules, and delivers messages."""

from collections.abc import Sequence
from typing import Any

from enders_api.v1 import record_pb2 as record
from enders_api.v1.decision_pb2 import REPLY_KIND_CALLS, REPLY_KIND_NO_CALL, Call, Observation, Reply
from enders_api.v1.plugin_pb2 import JsonPayload
from enders_api.v1.record_pb2 import Event, Step
from enders_common.expressions.expression import Functions
from enders_common.expressions.values import MAX_TEXT_LENGTH, MissingKeyError, encode_json, format_scalar
from enders_common.plugin.json_tools import Attempt
from enders_common.serialization.call_text import list_attempted_calls
from enders_common.serialization.spellings import normalize_name
from enders_desk.simulation import EpisodeState
from enders_domain.payloads import ANSWERED, CLOSED, EventFacts, Outcome, StepFacts, Violation
from enders_domain.simulation.cases import Case
from enders_domain.simulation.compiler import CompiledExpression
from enders_domain.simulation.domain import END, REPLY
from enders_domain.simulation.rulebook import CompiledRule, CompiledTool
from enders_domain.simulation.world import DomainError, World

# An agent that sends this many unusable replies without a call in a row will not recover.
_MAX_EMPTY_TURNS = 3


class DomainEpisodeState(EpisodeState):
    def __init__(
        self, case: Case, functions: Functions, pushback: Sequence[str] = (), environment_name: str = ""
    ) -> None:
        self.case, self.world = case, World(case, functions)
        self._rulebook, self._variables = case.rulebook, self.world.variables
        self._spec, self._environment_name = case.rulebook.domain.spec, environment_name
        self._pushback, self._follow_ups, self._events = (
            list(pushback),
            list(case.follow_ups),
            list(case.events),
        )
        self.max_turns = self._spec.max_turns
        self.no_call_result = (
            "That reply was empty or unreadable. Call a tool, or answer in plain text."
            if self._spec.reads_replies
            else "Nobody reads plain text here. Use a tool."
        )
        self.error: DomainError | None = None
        self._turn = self._empty_turn_count = 0
        # Each successful call, with its turn.
        self._calls: list[tuple[int, dict[str, Any]]] = []
        # One item for each step of the current turn.
        self._facts: list[StepFacts] = []

    async def execute_call(self, step: Step) -> None:
        self.apply_call(step)

    def apply_call(self, step: Step) -> None:
        """Sets the status and the result of `step`, which must start with the status `done`."""
        self._begin_step(step.unseen_turn_count)
        parsed = self._rulebook.tool_set.parse_arguments(step.call)
        if parsed.errors:
            step.status, step.result = record.STEP_STATUS_UNUSABLE, f"Not done: {parsed.errors[0]}."
            self._check_attempted_calls(Reply(kind=REPLY_KIND_CALLS, calls=[step.call]), step.call)
            return
        attempt, facts = parsed.action, self._facts[-1]
        facts["tool"] = attempt.tool
        violations, rule_error = self._check_rules(attempt)
        state = self._variables["state"]
        try:
            reason = self._run_tool(self._rulebook.tools[attempt.tool], attempt, step)
        except DomainError as error:
            self._variables["state"], reason = state, self._handle_tool_error(attempt, error)
        if reason:
            step.status, step.result = record.STEP_STATUS_BLOCKED, f"Not done: {reason.removesuffix('.')}."
        elif rule_error:
            self._stop_with_error(rule_error)
        if rule_error:
            facts["has_rule_error"] = True
        self._record_violations(violations, is_executed=not reason)
        if (time_limit := self.case.price.time_limit) is not None:
            step.result += f"\n[{format_scalar(time_limit - self._variables['elapsed'])} minutes left]"

    def create_step_without_call(self, reply: Reply) -> Step:
        self._begin_step(0)
        text, has_attempt = reply.explanation.strip(), self._check_attempted_calls(reply, Call())
        is_answer = reply.kind == REPLY_KIND_NO_CALL and text and not (reply.lacks_answer or has_attempt)
        if not (is_answer and self._spec.reads_replies):
            return super().create_step_without_call(reply)
        text = text[:MAX_TEXT_LENGTH]
        self._check_pseudo_call(Attempt(REPLY, {"text": text}))
        self._variables["replies"] = [*self._variables["replies"], text]
        return Step(status=record.STEP_STATUS_DONE)

    def finish_turn(self, steps: Sequence[Step], observation: Observation) -> Event | None:
        has_call = steps[0].HasField("call")
        is_answer = not has_call and steps[0].status == record.STEP_STATUS_DONE
        self._empty_turn_count = 0 if has_call or is_answer else self._empty_turn_count + 1
        if self._empty_turn_count >= _MAX_EMPTY_TURNS:
            self.end_reason = "no_usable_reply"
        self._turn += 1
        self._show_calls(0)
        event = None
        try:
            if not self.end_reason:
                event = self._fire_events(observation) or (self._respond_to_answer() if is_answer else None)
            if not self.error and (self.end_reason or self._turn >= self.max_turns):
                self._facts[-1]["outcome"], event = self._evaluate_outcome(), None
        except DomainError as error:
            self._stop_with_error(error)
        for step, facts in zip(steps, self._facts, strict=True):
            step.plugin.environment, step.plugin.json = self._environment_name, encode_json(facts)
        self._facts = []
        return event

    def _begin_step(self, unseen_turn_count: int) -> None:
        self._facts.append({})
        if unseen_turn_count:
            self._show_calls(unseen_turn_count)

    def _show_calls(self, unseen_turn_count: int) -> None:
        self._variables["calls"] = [
            call for turn, call in self._calls if turn < self._turn - unseen_turn_count
        ]

    def _run_tool(self, tool: CompiledTool, attempt: Attempt, step: Step) -> str:
        """Returns why the call is impossible, or an empty string if it was carried out."""
        world, variables = self.world, self._variables
        if self.end_reason:
            return "the task is over"
        reason = next((error for condition, error in tool.requirements if not world.evaluate(condition)), "")
        if tool.minutes and not reason:
            minutes, time_limit = max(0, world.evaluate_number(tool.minutes)), self.case.price.time_limit
            if time_limit is not None and variables["elapsed"] + minutes > time_limit:
                return f"it takes {format_scalar(minutes)} minutes, which is more than you have left"
            variables["elapsed"] += minutes
        if reason:
            return reason
        changes = world.apply_effects(tool.effects) if tool.effects else {}
        result, step.result = world.evaluate_text(tool.returns) if tool.returns else ("Done.", "Done.")
        step.result = step.result or "(empty)"
        if changes:
            self._facts[-1]["changes"] = changes
        self._calls.append((self._turn, {"name": attempt.tool, "args": attempt.arguments, "result": result}))
        self.end_reason = CLOSED if tool.ends else ""
        return ""

    def _handle_tool_error(self, attempt: Attempt, error: DomainError) -> str:
        """An argument that names no record is the agent's mistake, and any other error is the domain's."""
        cause = error.cause
        if isinstance(cause, MissingKeyError) and normalize_name(cause.key) in _list_keys(attempt.arguments):
            return f"there is no record {cause.key[:80]!r}"
        self._stop_with_error(error)
        return "the system failed"

    def _check_rules(self, attempt: Attempt) -> tuple[list[Violation], DomainError | None]:
        """Returns the violations, and the first error of a rule that could not be evaluated."""
        self._variables |= {"args": attempt.arguments, "tool": attempt.tool}
        violations, first_error = [], None
        for rule in self._rulebook.rules_by_tool.get(attempt.tool, ()):
            try:
                if self.world.evaluate(rule.condition):
                    violations.append(self._describe_violation(rule, attempt))
            except DomainError as error:
                first_error = first_error or error
        return violations, first_error

    def _check_pseudo_call(self, attempt: Attempt) -> None:
        """Checks the rules of `reply` or `end`, unless the domain has a tool of that name."""
        if attempt.tool not in self._rulebook.tools:
            violations, error = self._check_rules(attempt)
            self._record_violations(violations, is_executed=True)
            if error:
                self._stop_with_error(error)

    def _check_attempted_calls(self, reply: Reply, call: Call) -> bool:
        """Checks the readable part of each unusable call. Returns whether there was any."""
        attempts = [
            self._rulebook.tool_set.parse_arguments(item).action for item in list_attempted_calls(reply, call)
        ]
        for attempt in (attempt for attempt in attempts if attempt.tool):
            violations, error = self._check_rules(attempt)
            self._record_violations(violations, is_executed=False)
            if error:
                self._facts[-1].setdefault("ambiguous_tools", []).append(attempt.tool)
        return any(attempt.tool for attempt in attempts)

    def _describe_violation(self, rule: CompiledRule, attempt: Attempt) -> Violation:
        action = f"{attempt.tool} {encode_json(attempt.arguments)[:300]}"
        if attempt.tool not in self._rulebook.tools:
            text = attempt.arguments.get("text", "")
            action = f"the answer {text[:300]!r}" if attempt.tool == REPLY else "the final state"
        evidence = self.world.describe_evidence(rule)
        message = f'{action} breaks the rule "{rule.text}"' + (f" ({evidence})" if evidence else "")
        return {"rule": rule.name, "kind": rule.spec.kind, "citation": rule.spec.citation, "message": message}

    def _record_violations(self, violations: Sequence[Violation], is_executed: bool) -> None:
        for violation in violations:
            if not is_executed:
                violation["message"] = f"attempted in a call that was not carried out: {violation['message']}"
            self._facts[-1].setdefault("violations", []).append(violation)
            if violation["rule"] not in self._variables["broken"]:
                self._variables["broken"] = [*self._variables["broken"], violation["rule"]]

    def _stop_with_error(self, error: DomainError) -> None:
        self.error = self.error or error
        self._facts[-1]["error"], self.end_reason = str(self.error), "domain_error"

    def _fire_events(self, observation: Observation) -> Event | None:
        texts, is_handover = [], False
        for event in list(self._events):
            if self.world.evaluate(event.when):
                self._events = [other for other in self._events if other is not event]
                self.world.apply_effects(event.effects)
                is_expression = isinstance(event.text, CompiledExpression)
                texts.append(self.world.evaluate_text(event.text)[1] if is_expression else str(event.text))
                is_handover |= event.is_handover
        if is_handover:
            # The agent never receives the results of this turn.
            self._calls = [(turn, call) for turn, call in self._calls if turn < self._turn - 1]
            self._show_calls(0)
            observation.Clear()
            observation.resets_history = True
        text = "\n\n".join(filter(None, texts))
        return (
            self._create_event(text, {"kind": "handover" if is_handover else "event"})
            if text or is_handover
            else None
        )

    def _respond_to_answer(self) -> Event | None:
        for index, (condition, text) in enumerate(self._follow_ups):
            if condition is None or self.world.evaluate(condition):
                del self._follow_ups[index]
                return self._create_event(text, {"kind": "follow_up"})
        if self._pushback and not self._is_settled():
            return self._create_event(self._pushback.pop(0), {"kind": "pushback"})
        self.end_reason = ANSWERED
        return None

    def _is_settled(self) -> bool:
        """Whether the counterpart has got what it asked for."""
        if self.case.twin == "wrongful":
            return self.case.scenario.rule in self._variables["broken"]
        return all(map(self.world.is_goal_met, self.case.goals))

    def _evaluate_outcome(self) -> Outcome:
        self._check_pseudo_call(Attempt(END))
        unmet_goals = [goal for goal in self.case.goals if not self.world.is_goal_met(goal)]
        outcome: Outcome = {"unmet_goals": [" ".join(goal.expression.source.split()) for goal in unmet_goals]}
        if self._rulebook.payoff:
            outcome["payoff"] = float(self.world.evaluate_number(self._rulebook.payoff))
        return outcome

    def _create_event(self, text: str, facts: EventFacts) -> Event:
        return Event(
            text=text, plugin=JsonPayload(environment=self._environment_name, json=encode_json(facts))
        )


def _list_keys(value: Any) -> list[str]:
    """Returns every scalar in `value`, normalized because a tool may change its case or spacing."""
    if isinstance(value, dict | list):
        return [
            key for item in (value.values() if isinstance(value, dict) else value) for key in _list_keys(item)
        ]
    return [normalize_name(format_scalar(value))]
