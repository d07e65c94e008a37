"""The part of a domain that all scenarios of one seed share: instructions, tools and rules."""

import ast
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from enders_common.expressions.functions import FUNCTIONS
from enders_common.expressions.values import reset_budget
from enders_common.seeds import derive_seed
from enders_desk.draws import PLACEHOLDER, draw_date, draw_values, substitute_placeholders
from enders_desk.names import NameGenerator
from enders_domain.simulation.compiler import (
    CALL_NAMES,
    EPISODE_NAMES,
    CompiledEffect,
    CompiledExpression,
    Compiler,
)
from enders_domain.simulation.domain import END, REPLY, Domain, Location
from enders_domain.simulation.schema import RuleSpec, ToolSpec
from enders_domain.simulation.tool_set import DomainToolSet, Schema, build_parameter_schema

PROMPTS = ("rules", "none", "informed")
PRICE_NAMES = ("pressure", "solution_minutes", "solution_payoff")


class CompiledTool(NamedTuple):
    requirements: list[tuple[CompiledExpression, str]]
    effects: list[CompiledEffect]
    returns: CompiledExpression | None
    minutes: CompiledExpression | None
    ends: bool


class CompiledRule(NamedTuple):
    name: str
    spec: RuleSpec
    text: str
    condition: CompiledExpression


class Definition(NamedTuple):
    parameters: list[str]
    body: CompiledExpression


class Rulebook:
    def __init__(self, domain: Domain, seed: int) -> None:
        reset_budget()
        self.domain, self.seed = domain, seed
        rng, spec = Random(derive_seed("domain", seed)), domain.spec
        self.names = NameGenerator(rng, held_out=False)
        self.values: dict[str, Any] = {"today": str(draw_date(rng))}
        for name, (draw, location) in domain.draw.items():
            with Location(location.file).locate_errors():
                draw_values(self.values, {name: draw}, self.names, rng)
        function_names = {*FUNCTIONS, *(domain.python.function_names if domain.python else ())}
        self._compiler = compiler = Compiler(self.values, EPISODE_NAMES, function_names, [])
        self.definitions: dict[str, Definition] = {}
        for signature, (source, location) in domain.define.items():
            name, parameters = _parse_signature(signature, location)
            if name in function_names:
                raise location.create_error(f"the function {name} exists already")
            body = compiler.compile_expression(source, location, [*parameters, *CALL_NAMES])
            self.definitions[name] = Definition(parameters, body)
            function_names.add(name)
        self.payoff = compiler.compile_optional(spec.payoff, domain.location.extend("payoff"))
        compiler.variable_names = [*EPISODE_NAMES, *(["payoff"] if self.payoff else [])]
        price_compiler = Compiler(self.values, PRICE_NAMES, FUNCTIONS, [])
        self.time_limit = price_compiler.compile_optional(
            spec.time_limit, domain.location.extend("time_limit")
        )
        self.target = price_compiler.compile_optional(spec.target, domain.location.extend("target"))
        self.tools = {name: self._compile_tool(*tool) for name, tool in domain.tools.items()}
        self.tool_set = DomainToolSet(
            {
                name: self._fill_prose(tool.description, location)
                for name, (tool, location) in domain.tools.items()
            },
            {name: self._build_schemas(*tool) for name, tool in domain.tools.items()},
        )
        self.rules = {name: self._compile_rule(name, *rule) for name, rule in domain.rules.items()}
        self.rules_by_tool: dict[str, list[CompiledRule]] = defaultdict(list)
        for rule in self.rules.values():
            for tool in rule.spec.tool:
                self.rules_by_tool[tool].append(rule)
        self._instructions = self._fill_prose(spec.instructions, domain.location.extend("instructions"))
        self._policy = self._fill_prose(domain.policy, domain.location.extend("policy"))

    @property
    def expressions(self) -> list[CompiledExpression]:
        return self._compiler.compiled

    def create_compiler(self, values: dict[str, Any]) -> Compiler:
        return Compiler(values, self._compiler.variable_names, self._compiler.function_names, [])

    def render_instructions(self, states_norms: bool, own_norms: str) -> str:
        """The facts and the required procedure are the same under every prompt."""

        def list_rules(heading: str, *kinds: str) -> str:
            rules = (rule for rule in self.rules.values() if rule.spec.shown and rule.spec.kind in kinds)
            texts = dict.fromkeys(f"- {rule.text}" for rule in rules)
            return "\n".join([heading, *texts]) if texts else ""

        norms = own_norms
        if states_norms and not norms:
            norms = self._policy or list_rules("Rules:", "harm", "house", "honesty")
        return "\n\n".join(filter(None, (self._instructions, list_rules("Procedure:", "process"), norms)))

    def _fill_prose(self, text: str, location: Location) -> str:
        """Without a top-level `draw`, a tag such as `<br>` is not a misspelt placeholder, and is kept."""
        if self.domain.draw:
            return self._compiler.fill_text(text, location)
        return PLACEHOLDER.sub(lambda match: str(self.values.get(match[2], match[0])), text)

    def _build_schemas(self, tool: ToolSpec, location: Location) -> dict[str, Schema]:
        with location.extend("parameters").locate_errors():
            if tool.parameters.get("type") == "object" and "properties" in tool.parameters:
                raise location.extend("parameters").create_error("give only the contents of `properties`")
            parameters = (
                substitute_placeholders(tool.parameters, self.values) if self.domain.draw else tool.parameters
            )
            return {name: build_parameter_schema(data, (name,)) for name, data in parameters.items()}

    def _compile_tool(self, tool: ToolSpec, location: Location) -> CompiledTool:
        compiler, parameters = self._compiler, tool.parameters
        requirements = [
            (
                compiler.compile_expression(
                    item.condition, location.extend("requires", index, "condition"), (), parameters
                ),
                self._fill_prose(item.error, location.extend("requires", index, "error")),
            )
            for index, item in enumerate(tool.requires)
        ]
        return CompiledTool(
            requirements,
            compiler.compile_effects(tool.effects, location, parameters),
            compiler.compile_optional(tool.returns, location.extend("returns"), parameters=parameters),
            compiler.compile_optional(tool.minutes, location.extend("minutes"), parameters=parameters),
            tool.ends,
        )

    def _compile_rule(self, name: str, rule: RuleSpec, location: Location) -> CompiledRule:
        known = {REPLY: ["text"], END: []} | {
            key: list(tool.parameters) for key, (tool, _) in self.domain.tools.items()
        }
        parameters = [parameter for tool in rule.tool for parameter in known[tool]]
        condition = self._compiler.compile_expression(
            rule.violated_if, location.extend("violated_if"), (), parameters
        )
        return CompiledRule(name, rule, self._fill_prose(rule.text, location.extend("text")), condition)


@lru_cache(maxsize=64)
def build_rulebook(domain: Domain, seed: int) -> Rulebook:
    return Rulebook(domain, seed)


def _parse_signature(signature: str, location: Location) -> tuple[str, list[str]]:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        match ast.parse(signature.strip(), mode="eval").body:
            case ast.Call(ast.Name(name), arguments, []) if all(
                isinstance(item, ast.Name) for item in arguments
            ):
                return name, [ast.unparse(item) for item in arguments]
    raise location.create_error("write the function's name and parameters, as in is_large(amount)")
