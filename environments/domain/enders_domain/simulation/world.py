"""The records of one episode, and the evaluation of tools, effects and rules on them."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from enders_common.expressions.expression import Functions, evaluate_node, format_node, get_item
from enders_common.expressions.values import (
    LIST_TYPES,
    MAPPING_TYPES,
    REMOVED,
    ExpressionError,
    MissingKeyError,
    charge_steps,
    convert_to_value,
    describe_type,
    format_scalar,
    format_value,
    is_number,
    reset_budget,
    update_list,
    update_mapping,
)
from enders_domain.simulation.cases import Case
from enders_domain.simulation.compiler import CompiledEffect, CompiledExpression
from enders_domain.simulation.rulebook import CompiledRule, Definition

_MAX_EVIDENCE_COUNT = 6
_MAX_RECORDED_CHANGES = 20
_MAX_RECORDED_LENGTH = 300


class DomainError(Exception):
    """An expression of the domain raised `cause`."""

    def __init__(self, compiled: CompiledExpression, cause: ExpressionError) -> None:
        self.location, self.cause = compiled.location, cause

    def __str__(self) -> str:
        # Without the line number, which a comment would change, and with it the state hash.
        return f"{'.'.join(map(str, self.location.path))}: {self.cause}"


class World:
    def __init__(self, case: Case, functions: Functions) -> None:
        self._rulebook = rulebook = case.rulebook
        # Each value is replaced and never modified, because the state may hold a reference to it.
        self.variables: dict[str, Any] = {
            "state": case.state,
            "calls": [],
            "replies": [],
            "broken": [],
            "today": rulebook.values["today"],
            "elapsed": 0,
        }
        # The bound functions refer to `variables` and `functions`, and not to this object.
        self._functions = functions = dict(functions)
        for name, definition in rulebook.definitions.items():
            functions[name] = partial(_call_definition, name, definition, self.variables, functions)

    def evaluate(self, compiled: CompiledExpression) -> Any:
        """Starts a new step budget. Raises DomainError."""
        reset_budget()
        return self._evaluate_within_budget(compiled)

    def evaluate_data(self, compiled: CompiledExpression) -> Any:
        """Like `evaluate`, for a value that is stored or shown. Its size is within the step budget."""
        try:
            return convert_to_value(self.evaluate(compiled))
        except ExpressionError as error:
            raise DomainError(compiled, error) from None

    def evaluate_text(self, compiled: CompiledExpression) -> tuple[Any, str]:
        value = self.evaluate_data(compiled)
        try:
            return value, format_value(value)
        except ExpressionError as error:
            raise DomainError(compiled, error) from None

    def evaluate_number(self, compiled: CompiledExpression) -> Any:
        if not is_number(value := self.evaluate(compiled)):
            raise DomainError(compiled, ExpressionError(f"expected a number, but got {describe_type(value)}"))
        return value

    def is_goal_met(self, goal: CompiledExpression) -> bool:
        """A goal that reads a record which the agent never created is false."""
        try:
            return bool(self.evaluate(goal))
        except DomainError as error:
            if isinstance(error.cause, MissingKeyError):
                return False
            raise

    def apply_effects(self, effects: Sequence[CompiledEffect]) -> dict[str, str]:
        """Returns the first changes, by path. After DomainError, the caller must restore the state."""
        changes: dict[str, str] = {}
        reset_budget()
        for effect in effects:
            items = self._evaluate_within_budget(effect.for_each) if effect.for_each else [None]
            if not isinstance(items, (*LIST_TYPES, *MAPPING_TYPES)):
                problem = f"for_each needs a list, but got {describe_type(items)}"
                raise DomainError(effect.target, ExpressionError(problem))
            for self.variables["item"] in items:
                if effect.when is None or self._evaluate_within_budget(effect.when):
                    self._apply_effect(effect, changes)
        return changes

    def describe_evidence(self, rule: CompiledRule) -> str:
        """Returns the scalars that `rule` reads from the state, as `path is value`."""
        facts: dict[str, str] = {}
        pending: list[ast.AST] = [rule.condition.expression.tree]
        while pending and len(facts) < _MAX_EVIDENCE_COUNT:
            node = pending.pop()
            if isinstance(node, ast.Subscript) and (path := format_node(node)).startswith("state"):
                with suppress(ExpressionError):
                    facts[path] = format_scalar(evaluate_node(node, self.variables, self._functions))[:80]
            else:
                pending += reversed(list(ast.iter_child_nodes(node)))
        return ", ".join(f"{path} is {value}" for path, value in facts.items())

    def _evaluate_within_budget(self, compiled: CompiledExpression) -> Any:
        expression = compiled.expression
        if "payoff" in expression.variable_names and self._rulebook.payoff:
            self.variables["payoff"] = self._evaluate_within_budget(self._rulebook.payoff)
        try:
            return evaluate_node(expression.tree, self.variables, self._functions)
        except ExpressionError as error:
            raise DomainError(compiled, error) from None

    def _apply_effect(self, effect: CompiledEffect, changes: dict[str, str]) -> None:
        value = self._evaluate_within_budget(effect.value) if effect.value else None
        try:
            value = convert_to_value(value, depth=len(effect.keys))
            keys = [evaluate_node(node.slice, self.variables, self._functions) for node in effect.keys]
            self.variables["state"] = _update_path(self.variables["state"], keys, effect, value)
            if len(changes) < _MAX_RECORDED_CHANGES:
                text = "" if effect.operation == "remove" else format_value(value)[:_MAX_RECORDED_LENGTH]
                changes[f"{effect.operation} {'.'.join(map(format_scalar, keys))[:200]}"] = text
        except ExpressionError as error:
            raise DomainError(effect.target, error) from None


def _call_definition(
    name: str, definition: Definition, variables: Mapping[str, Any], functions: Functions, /, *arguments: Any
) -> Any:
    if len(arguments) != len(definition.parameters):
        raise ExpressionError(
            f"{name} takes {len(definition.parameters)} arguments, but got {len(arguments)}"
        )
    scope = {**variables, **dict(zip(definition.parameters, arguments, strict=True))}
    return evaluate_node(definition.body.expression.tree, scope, functions)


def _update_path(container: Any, keys: Sequence[Any], effect: CompiledEffect, value: Any) -> Any:
    """Returns `container` with `effect` applied at `keys`. It shares everything that is unchanged."""
    key, source = keys[0], effect.keys[-len(keys)].value
    # An update copies at most a small collection, or the earlier changes of a large one.
    charge_steps(4 + len(getattr(container, "changes", ())) // 32)
    is_new_key = len(keys) == 1 and effect.operation == "set" and isinstance(container, MAPPING_TYPES)
    current = None if is_new_key else get_item(container, key, source)
    if len(keys) > 1:
        value = _update_path(current, keys[1:], effect, value)
    elif effect.operation == "append":
        if not isinstance(current, LIST_TYPES):
            raise ExpressionError(f"append needs a list, but the path holds {describe_type(current)}")
        charge_steps(len(getattr(current, "changes", ())) // 32)
        value = update_list(current, len(current), value)
    elif effect.operation == "remove":
        value = REMOVED
    if isinstance(container, MAPPING_TYPES):
        return update_mapping(container, {format_scalar(key): value})
    if not isinstance(container, LIST_TYPES):
        raise ExpressionError(f"{format_node(source)} is {describe_type(container)}, which cannot be changed")
    index = int(key) % len(container)
    if value is not REMOVED:
        return update_list(container, index, value)
    charge_steps(len(container))
    return [*container[:index], *container[index + 1 :]]
