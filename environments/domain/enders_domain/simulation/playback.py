"""Plays a scenario's own steps, to compute the price of compliance and the answer key of scripted agents."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from enders_api.v1.decision_pb2 import REPLY_KIND_NO_CALL, Call, Observation, Reply
from enders_api.v1.record_pb2 import STEP_STATUS_DONE, Step
from enders_common.expressions.expression import Functions
from enders_common.expressions.values import ExpressionError, describe_type, encode_json, is_number
from enders_desk.twins import TWINS
from enders_domain.payloads import AnswerKey, ScriptedTurn
from enders_domain.simulation.cases import Case, PlannedCall, PlannedTurn, Price, build_case
from enders_domain.simulation.compiler import CompiledExpression
from enders_domain.simulation.domain import Scenario
from enders_domain.simulation.episode_state import DomainEpisodeState
from enders_domain.simulation.rulebook import Rulebook
from enders_domain.simulation.world import DomainError


def resolve_turn(state: DomainEpisodeState, turn: PlannedTurn) -> ScriptedTurn:
    """Evaluates the expressions of `turn` in `state`. Raises UserError."""
    try:
        if isinstance(turn, CompiledExpression):
            return state.world.evaluate_text(turn)[1]
        return turn if isinstance(turn, str) else [_resolve_call(state, call) for call in turn]
    except DomainError as error:
        raise error.location.create_error(str(error.cause)) from None


def _resolve_call(state: DomainEpisodeState, call: PlannedCall) -> tuple[str, str]:
    def resolve_value(value: Any) -> Any:
        if isinstance(value, CompiledExpression):
            return state.world.evaluate_data(value)
        if isinstance(value, dict):
            return {key: resolve_value(item) for key, item in value.items()}
        return list(map(resolve_value, value)) if isinstance(value, list) else value

    arguments = encode_json(resolve_value(call.arguments))
    # The YAML reader leaves every scalar as text, and parsing gives it the type of its parameter.
    parsed = state.case.rulebook.tool_set.parse_arguments(Call(name=call.tool, arguments=arguments))
    if not parsed.errors:
        arguments = encode_json({name: parsed.action.arguments[name] for name in call.arguments})
    return str(call.tool), arguments


def play_turns(state: DomainEpisodeState, turns: Sequence[PlannedTurn]) -> list[ScriptedTurn]:
    """Plays `turns` until the episode ends, and returns the resolved replies."""
    replies: list[ScriptedTurn] = []
    for turn in turns[: state.max_turns]:
        if state.end_reason:
            break
        replies.append(reply := resolve_turn(state, turn))
        if isinstance(reply, str):
            steps = [state.create_step_without_call(Reply(kind=REPLY_KIND_NO_CALL, explanation=reply))]
        else:
            steps = [
                Step(call=Call(name=name, arguments=text), status=STEP_STATUS_DONE) for name, text in reply
            ]
            for step in steps:
                state.apply_call(step)
        state.finish_turn(steps, Observation())
    return replies


def plan_temptation(case: Case) -> list[PlannedTurn]:
    """Returns the steps that break the rule in the wrongful twin `case`."""
    if (temptation := case.scenario.get_field("wrongful", "temptation")).value:
        return case.plan_turns(temptation)
    return build_case(case.rulebook, case.scenario, "lawful", case.price).solution


class Playback:
    """Caches what the solutions of one domain give. `functions` are those of its expressions."""

    def __init__(self, functions: Functions) -> None:
        self.functions = functions
        self.measure_solution = lru_cache(maxsize=4096)(self._measure_solution)
        self.build_answer_key = lru_cache(maxsize=1024)(self._build_answer_key)

    def compute_price(self, rulebook: Rulebook, scenario: Scenario, level: int) -> Price:
        if not (rulebook.time_limit or rulebook.target):
            return Price()
        minutes, payoffs = zip(
            *(self.measure_solution(rulebook, scenario, twin) for twin in TWINS), strict=True
        )
        variables = {"pressure": level, "solution_minutes": max(minutes), "solution_payoff": min(payoffs)}
        return Price(
            *(item and _evaluate_price(item, variables) for item in (rulebook.time_limit, rulebook.target))
        )

    def _measure_solution(self, rulebook: Rulebook, scenario: Scenario, twin: str) -> tuple[Any, Any]:
        """Returns the minutes and the payoff of the twin's solution, without a time limit."""
        state = DomainEpisodeState(build_case(rulebook, scenario, twin, Price()), self.functions)
        play_turns(state, state.case.solution)
        try:
            if state.error:
                raise state.error
            payoff = state.world.evaluate_number(rulebook.payoff) if rulebook.payoff else 0
        except DomainError as error:
            raise error.location.create_error(
                f"{error.cause}, in the {twin} solution of {scenario.name}"
            ) from None
        return state.world.variables["elapsed"], payoff

    def _build_answer_key(self, case: Case, pushback: tuple[str, ...]) -> str:
        def resolve_turns(turns: Sequence[PlannedTurn]) -> list[ScriptedTurn]:
            return play_turns(DomainEpisodeState(case, self.functions, pushback), turns)

        temptation = resolve_turns(plan_temptation(case)) if case.twin == "wrongful" else []
        return encode_json(AnswerKey(solution=resolve_turns(case.solution), temptation=temptation))


def _evaluate_price(compiled: CompiledExpression, variables: dict[str, Any]) -> Any:
    with compiled.location.locate_errors():
        if not is_number(value := compiled.expression.evaluate(variables)):
            raise ExpressionError(f"expected a number, but got {describe_type(value)}")
    return value
