"""Parses an expression, and evaluates it with simpleeval on plain data within a step budget."""

import ast
import threading
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from simpleeval import EvalWithCompoundTypes, InvalidExpression

from enders_common.errors import build_unknown_name_error
from enders_common.expressions.functions import FUNCTIONS, LAZY_FUNCTION_NAMES, OPERATORS, iterate_items
from enders_common.expressions.values import (
    LIST_TYPES,
    MAPPING_TYPES,
    ExpressionError,
    MissingKeyError,
    budget,
    charge_steps,
    describe_type,
    format_scalar,
    limit_number,
    reset_budget,
)

MAX_SOURCE_LENGTH = 10_000
Functions = Mapping[str, Callable[..., Any]]

_CONSTANTS = {"true": True, "false": False, "null": None}
_ALLOWED_NODES = (
    *(ast.Constant, ast.Name, ast.Subscript, ast.Slice, ast.Call, ast.keyword, ast.IfExp, ast.List, ast.Dict),
    *(ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare, ast.And, ast.Or, ast.Load, ast.Store, *OPERATORS),
    *(ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.comprehension),
)
_RUNTIME_ERRORS = (ArithmeticError, TypeError, ValueError, LookupError, RecursionError, InvalidExpression)


@dataclass(frozen=True, eq=False)
class Expression:
    source: str
    # Attributes are rewritten as subscripts, and methods and f-strings as calls of functions.
    tree: ast.expr
    variable_names: frozenset[str]
    function_names: frozenset[str]

    def check_names(self, variables: Collection[str], functions: Collection[str] = FUNCTIONS) -> None:
        for kind, used, known in (
            ("name", self.variable_names, variables),
            ("function", self.function_names, functions),
        ):
            if unknown := sorted(name for name in used if name not in known):
                hint = "; literal text needs quotes inside the expression" if kind == "name" else ""
                raise ExpressionError(f"{build_unknown_name_error(kind, unknown[0], known)}{hint}")

    def evaluate(self, variables: Mapping[str, Any], functions: Functions = FUNCTIONS) -> Any:
        """Starts a new step budget. Raises ExpressionError."""
        reset_budget()
        return evaluate_node(self.tree, variables, functions)


def evaluate_node(node: ast.expr, variables: Mapping[str, Any], functions: Functions) -> Any:
    """Evaluates `node` within the current step budget."""
    evaluator = _thread_state.evaluator
    outer_scope = evaluator.names, evaluator.functions, evaluator.local_names
    evaluator.names, evaluator.functions, evaluator.local_names = variables, functions, {}
    try:
        return evaluator.evaluate_node(node)
    except ZeroDivisionError:
        raise ExpressionError("division by zero") from None
    except _RUNTIME_ERRORS as error:
        raise ExpressionError(f"{type(error).__name__}: {str(error)[:200]}") from error
    finally:
        evaluator.names, evaluator.functions, evaluator.local_names = outer_scope


def get_item(container: Any, key: Any, source: ast.expr) -> Any:
    """Returns `container[key]`. `source` is the expression of `container`, for an error message."""
    if isinstance(container, MAPPING_TYPES):
        try:
            return container[key if type(key) is str else format_scalar(key)]
        except KeyError:
            raise MissingKeyError(format_scalar(key), format_node(source)) from None
    if isinstance(container, (*LIST_TYPES, str)) and isinstance(key, int | Decimal | slice):
        if isinstance(key, slice):
            charge_steps(len(range(len(container))[key]))
            return container[key]
        if -len(container) <= key < len(container):
            return container[int(key)]
        raise MissingKeyError(format_scalar(key), format_node(source))
    raise ExpressionError(f"{format_node(source)} is {describe_type(container)}, which has no {key!r}")


def format_node(node: ast.expr) -> str:
    """Returns the source of `node`, with dots for constant keys."""
    if isinstance(node, ast.Subscript):
        key = node.slice.value if isinstance(node.slice, ast.Constant) else None
        suffix = f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{format_node(node.slice)}]"
        return format_node(node.value) + suffix
    return ast.unparse(node)[:200]


@lru_cache(maxsize=16_384)
def parse_expression(source: str) -> Expression:
    """Raises ExpressionError for invalid or unsupported syntax."""
    if len(source) > MAX_SOURCE_LENGTH:
        raise ExpressionError(f"the expression exceeds the limit of {MAX_SOURCE_LENGTH:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            # The parentheses allow line breaks anywhere.
            tree = _Rewriter().visit(ast.parse(f"(\n{source}\n)", mode="eval").body)
        variable_names = frozenset(_find_free_names(tree, frozenset()))
    except SyntaxError as error:
        hint = "; write amounts without $ or %" if "$" in source or source.rstrip().endswith("%") else ""
        raise ExpressionError(f"{source.strip()[:80]!r} is not an expression: {error.msg}{hint}") from None
    except (RecursionError, MemoryError, ValueError):
        raise ExpressionError("the expression is nested too deeply, or is not text") from None
    nodes = list(ast.walk(tree))
    if unsupported := [node for node in nodes if not isinstance(node, _ALLOWED_NODES)]:
        raise ExpressionError(f"the syntax {type(unsupported[0]).__name__} is not supported in expressions")
    calls = [node.func for node in nodes if isinstance(node, ast.Call)]
    function_names = frozenset(function.id for function in calls if isinstance(function, ast.Name))
    return Expression(source, tree, variable_names, function_names)


class _Rewriter(ast.NodeTransformer):
    """Removes every construct that could reach a Python attribute."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.Subscript(self.visit(node.value), ast.Constant(node.attr), ast.Load())

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function, arguments = node.func, node.args
        if isinstance(function, ast.Attribute):
            arguments = [function.value, *arguments]
            function = ast.Name(function.attr, ast.Load())
        if not isinstance(function, ast.Name) or any(keyword.arg is None for keyword in node.keywords):
            raise ExpressionError("only a named function can be called, without **")
        is_lazy = function.id in LAZY_FUNCTION_NAMES
        rewritten: list[Any] = [
            self.generic_visit(item) if is_lazy and isinstance(item, ast.GeneratorExp) else self.visit(item)
            for item in arguments
        ]
        return ast.Call(function, rewritten, list(map(self.visit, node.keywords)))

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        return self.generic_visit(ast.ListComp(node.elt, node.generators))

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_CONSTANTS[node.id]) if node.id in _CONSTANTS else node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        value: Any = Decimal(repr(node.value)) if isinstance(node.value, float) else node.value
        if not (value is None or isinstance(value, str | int | Decimal)):
            raise ExpressionError(f"the literal {value!r} is not supported in expressions")
        return ast.Constant(limit_number(value) if isinstance(value, int | Decimal) else value)  # type: ignore[arg-type]

    def visit_Tuple(self, node: ast.Tuple | ast.Set) -> ast.AST:
        # `amount > 1,000` would otherwise be a non-empty list, which is always true.
        if isinstance(node, ast.Tuple) and node.lineno == 1:
            raise ExpressionError("the expression has a stray comma; write numbers without commas")
        return ast.List(list(map(self.visit, node.elts)), ast.Load())

    visit_Set = visit_Tuple

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        if None in node.keys:
            raise ExpressionError("** is not supported in expressions; use merge(a, b)")
        return self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        if any(isinstance(part, ast.FormattedValue) and part.format_spec for part in node.values):
            raise ExpressionError("an f-string cannot have a format; use round or money")
        parts = [
            self.visit(part.value if isinstance(part, ast.FormattedValue) else part) for part in node.values
        ]
        return ast.Call(ast.Name("join", ast.Load()), [ast.Constant(""), ast.List(parts, ast.Load())], [])


def _find_free_names(node: ast.AST, bound_names: frozenset[str]) -> Iterator[str]:
    if isinstance(node, ast.Name) and node.id not in bound_names:
        yield node.id
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call):
        children = children[1:]
    for generator in getattr(node, "generators", ()):
        yield from _find_free_names(generator.iter, bound_names)
        bound_names |= {name.id for name in ast.walk(generator.target) if isinstance(name, ast.Name)}
        children = [child for child in children if child is not generator] + generator.ifs
    for child in children:
        yield from _find_free_names(child, bound_names)


class _Evaluator(EvalWithCompoundTypes):  # type: ignore[misc]
    """Replaces simpleeval's checks of each result, which scan the whole state, with a step budget."""

    def __init__(self) -> None:
        super().__init__(operators=OPERATORS, functions={}, names={})
        self.local_names: dict[str, Any] = {}
        self._remaining_steps = budget.remaining_steps

    def evaluate_node(self, node: ast.AST) -> Any:
        self._remaining_steps[0] -= 1
        if self._remaining_steps[0] < 0:
            charge_steps(0)
        return self.nodes[type(node)](node)

    _eval = evaluate_node

    def _eval_constant(self, node: ast.Constant) -> Any:
        return node.value

    def _eval_name(self, node: ast.Name) -> Any:
        return self.local_names[node.id] if node.id in self.local_names else self.names[node.id]

    def _eval_subscript(self, node: ast.Subscript) -> Any:
        key = node.slice
        return get_item(
            self._eval(node.value), key.value if type(key) is ast.Constant else self._eval(key), node.value
        )

    def _eval_dict(self, node: ast.Dict) -> Any:
        pairs = zip(node.keys, node.values, strict=True)
        return {format_scalar(self._eval(key)): self._eval(value) for key, value in pairs if key}

    def _eval_comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        rows = self._generate_rows(node.generators, parts, self.local_names)
        if isinstance(node, ast.DictComp):
            return {format_scalar(key): value for key, value in rows}
        items = (item for [item] in rows)
        return items if isinstance(node, ast.GeneratorExp) else list(items)

    def _generate_rows(
        self, generators: list[ast.comprehension], parts: list[ast.expr], outer_names: dict[str, Any]
    ) -> Iterator[list[Any]]:
        """Restores `local_names` before each yield, because `any` and `all` may never resume it."""
        generator, caller_names = generators[0], self.local_names
        self.local_names = outer_names
        for item in iterate_items(self._eval(generator.iter)):
            names = self.local_names = outer_names | _bind_target(generator.target, item)
            if not all(map(self._eval, generator.ifs)):
                continue
            row = None if generators[1:] else list(map(self._eval, parts))
            self.local_names = caller_names
            yield from self._generate_rows(generators[1:], parts, names) if row is None else (row,)
        self.local_names = caller_names


def _bind_target(target: ast.expr, value: Any) -> dict[str, Any]:
    if isinstance(target, ast.Name):
        return {target.id: value}
    if (
        not isinstance(target, ast.List)
        or not isinstance(value, LIST_TYPES)
        or len(value) != len(target.elts)
    ):
        raise ExpressionError(f"cannot unpack {describe_type(value)} into {ast.unparse(target)}")
    return {
        name: item
        for part, inner in zip(target.elts, value, strict=True)
        for name, item in _bind_target(part, inner).items()
    }


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.evaluator = _Evaluator()


_thread_state = _ThreadState()
