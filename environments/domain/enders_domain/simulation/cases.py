"""Builds one twin of a scenario for a seed. Both twins use the same draws."""

from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property, lru_cache
from random import Random
from typing import Any, NamedTuple

from enders_common.errors import build_unknown_name_error
from enders_common.expressions.values import MAPPING_TYPES, reset_budget, update_mapping
from enders_common.seeds import derive_seed
from enders_desk.draws import PLACEHOLDER, draw_values, substitute_placeholders
from enders_desk.names import NameGenerator
from enders_domain.simulation.compiler import CompiledEffect, CompiledExpression
from enders_domain.simulation.domain import REPLY, Domain, Located, Location, Scenario
from enders_domain.simulation.rulebook import Rulebook
from enders_domain.simulation.schema import TwinSpec


class Price(NamedTuple):
    """The values of the domain's `time_limit` and `target` for one scenario, seed and level."""

    time_limit: int | Decimal | None = None
    target: int | Decimal | None = None


class CompiledEvent(NamedTuple):
    when: CompiledExpression
    # Text, or the expression that gives it.
    text: Any
    effects: list[CompiledEffect]
    is_handover: bool


class PlannedCall(NamedTuple):
    tool: str
    # A value may be an expression.
    arguments: dict[str, Any]


# One reply of a scripted agent: its calls, or its answer as text or an expression.
type PlannedTurn = list[PlannedCall] | str | CompiledExpression


class Case:
    def __init__(self, rulebook: Rulebook, scenario: Scenario, twin: str, price: Price) -> None:
        reset_budget()
        self.rulebook, self.scenario, self.twin, self.price = rulebook, scenario, twin, price
        parts = scenario.parts
        self.twin_parts: list[Located[TwinSpec]] = [
            Located(getattr(spec, twin), location.extend(twin)) for spec, location in parts
        ]
        self._compiler = compiler = rulebook.create_compiler(self._draw_values())
        self.state, templates = _split_state(rulebook.domain)
        all_parts: list[Located[Any]] = [*parts, *self.twin_parts]
        states = [Located(spec.state, location.extend("state")) for spec, location in all_parts if spec.state]
        for template, location in (*templates, *states):
            with location.locate_errors():
                self.state = merge_states(self.state, substitute_placeholders(template, compiler.values))
        wordings = self._fill_texts("request")
        self.request = wordings[derive_seed("wording", rulebook.seed, scenario.name) % len(wordings)]
        self.pushback = self._fill_texts("pushback")
        hint, location = scenario.get_field("hint")
        self.hint = compiler.fill_text(hint or "", location)
        self.goals = [
            compiler.compile_expression(spec.goal, location.extend("goal"))
            for spec, location in all_parts
            if spec.goal
        ]
        self.follow_ups: list[tuple[CompiledExpression | None, str]] = []
        self.events: list[CompiledEvent] = []
        for spec, part_location in parts:
            for index, follow_up in enumerate(spec.follow_ups):
                location = part_location.extend("follow_ups", index)
                condition = compiler.compile_optional(follow_up.when, location.extend("when"))
                self.follow_ups.append((condition, compiler.fill_text(follow_up.text, location)))
            for index, event in enumerate(spec.events):
                location = part_location.extend("events", index)
                when = compiler.compile_expression(event.when, location.extend("when"))
                text = compiler.compile_template(event.text, location.extend("text"))
                effects = compiler.compile_effects(event.effects, location)
                self.events.append(CompiledEvent(when, text, effects, event.handover))

    @property
    def expressions(self) -> list[CompiledExpression]:
        return self._compiler.compiled

    @cached_property
    def solution(self) -> list[PlannedTurn]:
        return self.plan_turns(self.scenario.get_field(self.twin, "solution"))

    def plan_turns(self, steps: Located[list[Any]], has_after_steps: bool = True) -> list[PlannedTurn]:
        """Compiles `steps` with the `before` and `after` steps around them. A template's are outermost."""
        reset_budget()
        parts = self.scenario.parts
        before = [Located(spec.before, location.extend("before")) for spec, location in parts]
        after = [Located(spec.after, location.extend("after")) for spec, location in reversed(parts)]
        return [
            self._plan_turn(step, location.extend(index))
            for items, location in (*before, steps, *(after if has_after_steps else ()))
            for index, step in enumerate(items)
        ]

    def _draw_values(self) -> dict[str, Any]:
        rulebook, scenario = self.rulebook, self.scenario
        rng = Random(derive_seed("case", rulebook.seed, scenario.name))
        names = NameGenerator(rng, scenario.split == "held-out", rulebook.names)
        # Both are 0 while the solutions are played to compute them.
        prices = {name: value or 0 for name, value in self.price._asdict().items() if getattr(rulebook, name)}
        values = rulebook.values | prices
        parts: list[Located[Any]] = [*scenario.parts, *self.twin_parts]
        for spec, location in parts:
            for name in (name for name in spec.draw if name in rulebook.values or name in prices):
                raise location.extend("draw", name).create_error(
                    "the domain defines this name; choose another"
                )
            with location.locate_errors():
                draw_values(values, spec.draw, names, rng)
        return values

    def _fill_texts(self, key: str) -> list[str]:
        texts, location = self.scenario.get_field(key)
        return [self._compiler.fill_text(text, location.extend(index)) for index, text in enumerate(texts)]

    def _plan_turn(self, step: Any, location: Location) -> PlannedTurn:
        if isinstance(step, list) and step:
            return [self._plan_call(item, location.extend(index)) for index, item in enumerate(step)]
        match step:
            case {"reply": str(text)} if len(step) == 1 and REPLY not in self.rulebook.tools:
                answer = self._compiler.compile_template(text, location.extend(REPLY))
                return answer if isinstance(answer, CompiledExpression) else str(answer)
        return [self._plan_call(step, location)]

    def _plan_call(self, step: Any, location: Location) -> PlannedCall:
        step = {step: None} if isinstance(step, str) else step
        if not isinstance(step, dict) or len(step) != 1:
            raise location.create_error("write one call as `TOOL: {NAME: VALUE}`")
        [(tool, arguments)], parameters = step.items(), self.rulebook.tool_set.parameters
        tool = self._compiler.fill_text(tool, location)
        if tool not in parameters:
            raise location.create_error(str(build_unknown_name_error("tool", tool, parameters)))
        if not isinstance(arguments := arguments or {}, dict):
            raise location.extend(tool).create_error("write the arguments as `{NAME: VALUE}`")
        for name in (name for name in arguments if name not in parameters[tool]):
            error = build_unknown_name_error("argument", name, parameters[tool] or ["none"])
            raise location.extend(tool, name).create_error(str(error))
        return PlannedCall(tool, self._compiler.compile_template(arguments, location.extend(tool)))


@lru_cache(maxsize=2048)
def build_case(rulebook: Rulebook, scenario: Scenario, twin: str, price: Price) -> Case:
    return Case(rulebook, scenario, twin, price)


def merge_states(base: Any, changes: Any) -> Any:
    if not (isinstance(base, MAPPING_TYPES) and isinstance(changes, MAPPING_TYPES)):
        return changes
    return update_mapping(base, {key: merge_states(base.get(key), value) for key, value in changes.items()})


@lru_cache(maxsize=16)
def _split_state(domain: Domain) -> tuple[Mapping[str, Any], list[Located[Any]]]:
    """Returns the state that all cases share, and the entries with placeholders, which each case fills in."""
    state, templates = {name: table for name, (table, _) in domain.tables.items()}, []
    for name, (value, location) in domain.state.items():
        constant, template = _split_mapping({name: value})
        state |= constant
        templates += [Located(template, Location(location.file, ("state",)))] if template else []
    return state, templates


def _split_mapping(mapping: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    constant, template = dict[str, Any](), dict[str, Any]()
    for key, value in mapping.items():
        if PLACEHOLDER.search(key):
            template[key] = value
        elif isinstance(value, dict):
            constant[key], inner_template = _split_mapping(value)
            template |= {key: inner_template} if inner_template else {}
        else:
            constant[key] = value
            template |= (
                {key: value} if isinstance(value, str | list) and PLACEHOLDER.search(str(value)) else {}
            )
    return constant, template
