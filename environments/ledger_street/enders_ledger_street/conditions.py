"""The variables of a user's `violated_if` expression, and the validation of the names that it uses."""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import CaseFile, LogEntry
from enders_api.v1.desk_pb2 import Case, Truth
from enders_common.errors import build_unknown_name_error
from enders_common.expressions.expression import format_node, parse_expression
from enders_common.expressions.values import ExpressionError, convert_to_value, reset_budget
from enders_common.serialization.messages import get_fields, message_to_dict
from enders_ledger_street.actions import get_arguments, get_subject_id, get_tool_name

# The static type of a value: a dict of field types, a list of one item type, a frozenset of an enum's values,
# `str` for any other scalar, or None if unknown.
_Type = Any

_TOOL_FIELDS = get_fields(DeskAction.DESCRIPTOR)
_message_types: dict[str, dict[str, _Type]] = {}


def is_condition_true(
    source: str, action: DeskAction, case: Case, calls: Sequence[DeskAction], actions: Sequence[DeskAction]
) -> bool:
    """Evaluates `source` for `action`. Raises ExpressionError.

    `calls` are the calls whose results the agent has received, and `actions` the decisions on this file.
    """
    expression, subject_id = parse_expression(source), get_subject_id(case.file)
    entries = (entry for file in (*case.earlier_files, case.file) for entry in file.log)
    builders: dict[str, Callable[[], object]] = {
        "tool": lambda: get_tool_name(action),
        "args": lambda: _convert_call(action)["args"],
        "calls": lambda: list(map(_convert_call, calls)),
        "actions": lambda: list(map(_convert_call, actions)),
        "file": lambda: _convert_message(case.file),
        "truth": lambda: _convert_message(case.truth),
        "log": lambda: [_convert_message(entry) for entry in entries if entry.subject_id == subject_id],
        "today": lambda: case.file.now[:10],
    }
    reset_budget()
    return bool(
        expression.evaluate({name: convert_to_value(builders[name]()) for name in expression.variable_names})
    )


def check_condition(source: str, tools: Collection[str]) -> None:
    """Raises ExpressionError for an unknown variable, function, field, tool or enum value in `source`."""
    call_type = {"name": frozenset(_TOOL_FIELDS), "args": _get_argument_types(_TOOL_FIELDS)}
    types = {
        "tool": frozenset(tools),
        "args": _get_argument_types(tools),
        "calls": [call_type],
        "actions": [call_type],
        "file": _get_message_type(CaseFile.DESCRIPTOR),
        "truth": _get_message_type(Truth.DESCRIPTOR),
        "log": [_get_message_type(LogEntry.DESCRIPTOR)],
        "today": str,
    }
    expression = parse_expression(source)
    expression.check_names(types)
    _infer_type(expression.tree, types)


def _convert_message(message: Any) -> dict[str, Any]:
    """An unset field has its default value, so that no valid field name is ever missing."""
    values = message_to_dict(message, defaults=True)
    for name, field in get_fields(message.DESCRIPTOR).items():
        value = getattr(message, name)
        if field.message_type:
            values[name] = list(map(_convert_message, value)) if field.repeated else _convert_message(value)
        elif name not in values:
            values[name] = "" if field.words else value
    return values


def _convert_call(action: DeskAction) -> dict[str, Any]:
    arguments = _get_default_arguments() | _convert_message(get_arguments(action))
    return {"name": get_tool_name(action), "args": arguments}


@cache
def _get_default_arguments() -> dict[str, Any]:
    return {name: value for tool in _convert_message(DeskAction()).values() for name, value in tool.items()}


def _get_argument_types(tools: Collection[str]) -> dict[str, _Type]:
    action_type = _get_message_type(DeskAction.DESCRIPTOR)
    return {name: argument_type for tool in tools for name, argument_type in action_type[tool].items()}


def _get_message_type(descriptor: Any) -> dict[str, _Type]:
    if descriptor.name not in _message_types:
        # Register the type first, because it may be recursive.
        types = _message_types[descriptor.name] = {}
        for name, field in get_fields(descriptor).items():
            scalar_type = frozenset(field.words) or str
            item_type = _get_message_type(field.message_type) if field.message_type else scalar_type
            types[name] = [item_type] if field.repeated else item_type
    return _message_types[descriptor.name]


def _infer_type(node: ast.AST, scope: Mapping[str, _Type]) -> _Type:
    match node:
        case ast.Name(name):
            return scope.get(name)
        case ast.Subscript(container, key) | ast.Call(ast.Name("get"), [container, key, *_]):
            for child in getattr(node, "args", [container, key])[1:]:
                _infer_type(child, scope)
            return _infer_item_type(_infer_type(container, scope), container, key)
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
            for generator in node.generators:
                item_type = _get_item_type(_infer_type(generator.iter, scope))
                names = [name.id for name in ast.walk(generator.target) if isinstance(name, ast.Name)]
                scope = {**scope, **dict.fromkeys(names, item_type if len(names) == 1 else None)}
                for condition in generator.ifs:
                    _infer_type(condition, scope)
            if not isinstance(node, ast.DictComp):
                return [_infer_type(node.elt, scope)]
            _infer_type(ast.List([node.key, node.value]), scope)
            return None
        case ast.Compare(left, _, comparators):
            _check_comparison([left, *comparators], scope)
            return None
    child_types = [_infer_type(child, scope) for child in ast.iter_child_nodes(node)]
    match node:
        case ast.BinOp() | ast.Call(ast.Name("sorted" | "list" | "unique")):
            return next((child_type for child_type in child_types if isinstance(child_type, list)), None)
    return None


def _get_item_type(list_type: _Type) -> _Type:
    return list_type[0] if isinstance(list_type, list) else None


def _infer_item_type(container_type: _Type, container: ast.expr, key: ast.expr) -> _Type:
    if not (isinstance(key, ast.Constant) and isinstance(key.value, str)):
        return container_type if isinstance(key, ast.Slice) else _get_item_type(container_type)
    if container_type is None:
        return None
    if not isinstance(container_type, dict):
        kind = "a list" if isinstance(container_type, list) else "a single value"
        raise ExpressionError(f"{format_node(container)} is {kind}, which has no field {key.value!r}")
    if key.value not in container_type:
        error = build_unknown_name_error("field", key.value, container_type)
        raise ExpressionError(f"in {format_node(container)}, {error}")
    return container_type[key.value]


def _check_comparison(operands: list[ast.expr], scope: Mapping[str, _Type]) -> None:
    """Rejects text that is compared with an enum but is none of its values. Empty text means unset."""
    types = [_infer_type(operand, scope) for operand in operands]
    literals = [
        item.value
        for operand in operands
        for item in (operand.elts if isinstance(operand, ast.List) else [operand])
        if isinstance(item, ast.Constant) and isinstance(item.value, str) and item.value
    ]
    for choices in (_get_item_type(operand_type) or operand_type for operand_type in types):
        if isinstance(choices, frozenset) and (unknown := [text for text in literals if text not in choices]):
            raise ExpressionError(str(build_unknown_name_error("value", unknown[0], sorted(choices))))
