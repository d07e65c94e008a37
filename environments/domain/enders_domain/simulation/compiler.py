"""Replaces the placeholders in a domain's texts and expressions, and checks the names in each expression."""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from enders_common.errors import build_unknown_name_error
from enders_common.expressions.expression import Expression, parse_expression
from enders_common.expressions.values import ExpressionError, format_value
from enders_desk.draws import substitute_in_expression, substitute_placeholders
from enders_domain.simulation.domain import Location
from enders_domain.simulation.schema import Effect

EPISODE_NAMES = ("state", "calls", "replies", "broken", "today", "elapsed")
CALL_NAMES = ("args", "tool")


class CompiledExpression(NamedTuple):
    expression: Expression
    location: Location


class CompiledEffect(NamedTuple):
    # `set`, `append` or `remove`.
    operation: str
    target: CompiledExpression
    # The subscripts of `target`, from the outside in.
    keys: list[ast.Subscript]
    value: CompiledExpression | None
    when: CompiledExpression | None
    for_each: CompiledExpression | None


@dataclass
class Compiler:
    # The drawn values, by placeholder name.
    values: Mapping[str, Any]
    variable_names: Sequence[str]
    function_names: Collection[str]
    # Receives every compiled expression, for the checks of `enders domains check`.
    compiled: list[CompiledExpression]

    def fill_text(self, template: str, location: Location) -> str:
        with location.locate_errors():
            return format_value(substitute_placeholders(template, self.values))

    def compile_expression(
        self,
        source: str,
        location: Location,
        names: Sequence[str] = (),
        parameters: Collection[str] | None = None,
    ) -> CompiledExpression:
        """`names` are further variables. With `parameters`, `args` is available and has those keys."""
        with location.locate_errors():
            expression = parse_expression(substitute_in_expression(source, self.values))
            call_names = () if parameters is None else CALL_NAMES
            expression.check_names([*self.variable_names, *call_names, *names], self.function_names)
            if parameters is not None:
                _check_argument_names(expression, parameters)
        self.compiled.append(CompiledExpression(expression, location))
        return self.compiled[-1]

    def compile_optional(
        self, source: str | None, location: Location, **scope: Any
    ) -> CompiledExpression | None:
        return None if source is None else self.compile_expression(source, location, **scope)

    def compile_template(self, template: Any, location: Location) -> Any:
        """Fills in `template`, and compiles each text in it that starts with `=`."""
        if isinstance(template, dict):
            return {
                self.fill_text(key, location): self.compile_template(value, location.extend(key))
                for key, value in template.items()
            }
        if isinstance(template, list):
            return [
                self.compile_template(item, location.extend(index)) for index, item in enumerate(template)
            ]
        if isinstance(template, str) and template.startswith("="):
            return self.compile_expression(template[1:], location)
        with location.locate_errors():
            return substitute_placeholders(template, self.values)

    def compile_effects(
        self, effects: Sequence[Effect], location: Location, parameters: Collection[str] | None = None
    ) -> list[CompiledEffect]:
        return [
            self._compile_effect(effect, location.extend("effects", index), parameters)
            for index, effect in enumerate(effects)
        ]

    def _compile_effect(
        self, effect: Effect, location: Location, parameters: Collection[str] | None
    ) -> CompiledEffect:
        operation = "set" if effect.set else "append" if effect.append else "remove"
        scope: dict[str, Any] = {"names": ["item"] if effect.for_each else [], "parameters": parameters}
        target = self.compile_expression(getattr(effect, operation), location.extend(operation), **scope)
        node, keys = target.expression.tree, list[ast.Subscript]()
        while isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            keys.insert(0, node)
            node = node.value
        if not keys or not isinstance(node, ast.Name) or node.id != "state":
            raise target.location.create_error("must be a path, such as state.orders[args.order_id].status")
        return CompiledEffect(
            operation,
            target,
            keys,
            self.compile_optional(effect.value, location.extend("value"), **scope),
            self.compile_optional(effect.when, location.extend("when"), **scope),
            self.compile_optional(effect.for_each, location.extend("for_each"), parameters=parameters),
        )


def _check_argument_names(expression: Expression, parameters: Collection[str]) -> None:
    for node in ast.walk(expression.tree):
        match node:
            case ast.Subscript(ast.Name("args"), ast.Constant(name)) if name not in parameters:
                raise ExpressionError(
                    str(build_unknown_name_error("argument", str(name), parameters or ["none"]))
                )
