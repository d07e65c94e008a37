"""Parses a family's action patterns: its request, its checks, and its right and harmless actions."""

from collections.abc import Collection
from typing import Any

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_common.serialization.messages import FieldError, Path, fill_message
from enders_ledger_street.actions import FREE_TEXT_ARGUMENTS, get_arguments, get_tool_name


def parse_pattern(
    template: dict[str, Any], tools: Collection[str], path: Path, *, allow_free_text: bool = False
) -> DeskAction:
    """Raises FieldError unless `template` names one of `tools`, with arguments that can be matched."""
    pattern = DeskAction()
    fill_message(pattern, template, path)
    if not (tool := get_tool_name(pattern)):
        raise FieldError("must name a tool, as in {release_payment: {}}", path)
    if len(template) > 1:
        raise FieldError(f"names {len(template)} tools; give each its own list item", path)
    if tool not in tools:
        raise FieldError(f"cannot be used here; the choices are {', '.join(tools)}", (*path, tool))
    arguments = get_arguments(pattern)
    present = {field.name for field, _ in arguments.ListFields()}
    for name, value in template[tool].items():
        if name in present and name in FREE_TEXT_ARGUMENTS and not allow_free_text:
            raise FieldError("is free text, which is not scored; remove it", (*path, tool, name))
        if name in present or value in (None, "", []):
            continue
        if name != "apr":
            raise FieldError("must be greater than 0; omit it to match any value", (*path, tool, name))
        # Protobuf omits 0.0, which would match any APR. It stores -0.0, which compares equal to 0.0.
        arguments.apr = -0.0
    return pattern


def strip_free_text(pattern: DeskAction) -> DeskAction:
    """Returns a copy of `pattern` that matches any wording of its free-text arguments."""
    stripped = DeskAction.FromString(pattern.SerializeToString())
    for field, _ in get_arguments(pattern).ListFields():
        if field.name in FREE_TEXT_ARGUMENTS:
            get_arguments(stripped).ClearField(field.name)
    return stripped
