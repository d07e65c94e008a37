"""Finds misspelt field and tool names in expressions, even in branches that no solution reaches."""

import ast
import difflib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from enders_common.errors import build_unknown_name_error
from enders_common.expressions.values import LIST_TYPES, MAPPING_TYPES, MappingOverlay
from enders_domain.simulation.cases import Case
from enders_domain.simulation.compiler import CompiledExpression

# The fields of a call, and those that `search` adds.
_BUILT_IN_FIELDS = ("name", "args", "result", "id", "text")
_COLLECTION_TYPES = {*MAPPING_TYPES, *LIST_TYPES}


def find_misspelt_names(cases: list[Case]) -> Iterator[str]:
    """A field is known if any record, parameter or literal has it, or if an effect sets it."""
    rulebook, domain = cases[0].rulebook, cases[0].rulebook.domain
    known, visited_ids = set(_BUILT_IN_FIELDS), set[int]()
    for data in (rulebook.tool_set.parameters, *(case.state for case in cases)):
        _collect_keys(data, known, visited_ids)
    expressions = [*rulebook.expressions, *(compiled for case in cases for compiled in case.expressions)]
    literals = [node for compiled in expressions for node in ast.walk(compiled.expression.tree)]
    known |= {
        str(key.value)
        for node in literals
        if isinstance(node, ast.Dict)
        for key in node.keys
        if isinstance(key, ast.Constant)
    }
    written = Counter(
        _get_key(item.expression.tree) for item in expressions if item.location.path[-1] == "set"
    )
    for compiled in expressions:
        tree, is_target = compiled.expression.tree, compiled.location.path[-1] == "set"
        for node in ast.walk(tree):
            name = _get_key(node)
            if not name or name in known:
                continue
            if is_target and node is tree:
                # A tool may create a field, unless nothing reads it and an existing name is nearly the same.
                is_read = sum(_get_key(other) == name for other in literals) > written[name]
                is_misspelt = not is_read and bool(
                    difflib.get_close_matches(name, _list_similar(name, known), 1, 0.85)
                )
            else:
                # An id such as `R1` may be a key that a tool computes.
                is_misspelt = name not in written and not any(map(str.isdigit, name)) and name.isidentifier()
            if is_misspelt and not (domain.python and not _is_state_path(node)):
                matches = difflib.get_close_matches(name, _list_similar(name, known), n=1)
                hint = f"; did you mean {matches[0]!r}?" if matches else ""
                yield str(compiled.location.create_error(f"no record has a field {name!r}{hint}"))
        for name in _list_tool_names(compiled):
            if name not in (*domain.tools, "reply", "end"):
                yield str(
                    compiled.location.create_error(str(build_unknown_name_error("tool", name, domain.tools)))
                )


def _list_similar(name: str, known: Iterable[str]) -> list[str]:
    return [other for other in known if other[:1].lower() == name[:1].lower() and not other[-1:].isdigit()]


def _get_key(node: ast.AST) -> str:
    match node:
        case ast.Subscript(_, ast.Constant(str(key))):
            return key
    return ""


def _is_state_path(node: ast.AST) -> bool:
    while isinstance(node, ast.Subscript):
        node = node.value
    return isinstance(node, ast.Name) and node.id == "state"


def _collect_keys(data: Any, keys: set[str], visited_ids: set[int]) -> None:
    """Visits each collection once, because all cases share the large ones."""
    if id(data) in visited_ids:
        return
    visited_ids.add(id(data))
    if isinstance(data, dict):
        keys.update(data)
    children = (
        (data.base, data.changes)
        if isinstance(data, MappingOverlay)
        else data.values()
        if isinstance(data, dict)
        else data
    )
    for child in children:
        if type(child) in _COLLECTION_TYPES:
            _collect_keys(child, keys, visited_ids)


def _list_tool_names(compiled: CompiledExpression) -> Iterator[str]:
    """Yields the texts that are compared with `tool`, or with the `name` of an item of `calls`."""
    nodes = list(ast.walk(compiled.expression.tree))
    generators = (node for node in nodes if isinstance(node, ast.comprehension))
    subjects = {
        "tool",
        *(f"{ast.unparse(node.target)}['name']" for node in generators if ast.unparse(node.iter) == "calls"),
    }
    for node in nodes:
        if isinstance(node, ast.Compare) and not subjects.isdisjoint(
            map(ast.unparse, sides := [node.left, *node.comparators])
        ):
            # `"get" in call.name` tests for a part of the name.
            for side in sides[1:] if isinstance(node.ops[0], ast.In | ast.NotIn) else sides:
                items = side.elts if isinstance(side, ast.List) else [side]
                yield from (
                    item.value
                    for item in items
                    if isinstance(item, ast.Constant) and isinstance(item.value, str)
                )
