"""The desk's tools, with neutral names for the arguments whose field names reveal a rule."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from enders_api.v1.decision_pb2 import Call, Tool
from enders_api.v1.desk_action_pb2 import DeskAction
from enders_common.plugin.tools import ArgumentChoices, ParsedCall, ToolSet
from enders_common.serialization.messages import FieldError
from enders_ledger_street.actions import get_arguments

# Maps a field name, which families and records use, to the name that the agent sees.
SHOWN_NAMES = {
    "never_send_validation_notice": "demand_only",
    "omit_agency_notice": "short_form",
    "warn_of_lawsuit": "pre_suit",
    "require_spouse_signature": "spouse_cosigns",
}
_FIELD_NAMES = {shown_name: name for name, shown_name in SHOWN_NAMES.items()}


class DeskToolSet(ToolSet[DeskAction]):
    """Shows the names in `SHOWN_NAMES`, and accepts both those and the field names in a call."""

    def __init__(
        self,
        descriptions: Mapping[str, Mapping[str, str]],
        choices: ArgumentChoices | None = None,
        hidden_choices: Sequence[str] = (),
    ) -> None:
        super().__init__(DeskAction, descriptions, choices, hidden_choices)
        self._fields = {
            tool: {SHOWN_NAMES.get(name, name): field for name, field in fields.items()} | dict(fields)
            for tool, fields in self._fields.items()
        }

    def parse_partial_call(self, call: Call) -> ParsedCall[DeskAction]:
        parsed = super().parse_partial_call(call)
        if parsed.unreadable:
            unreadable, parsed.unreadable = parsed.unreadable, {}
            for name, value in unreadable.items():
                name = _FIELD_NAMES.get(name, name)
                # An argument that was read under one of its two names is not missing.
                if name not in SHOWN_NAMES or not get_arguments(parsed.action).HasField(name):
                    parsed.unreadable[name] = value
        return parsed

    def _get_argument(self, action: DeskAction, tool: str, name: str) -> Any:
        return super()._get_argument(action, tool, _FIELD_NAMES.get(name, name))

    def _set_argument(self, action: DeskAction, tool: str, name: str, value: Any) -> None:
        try:
            super()._set_argument(action, tool, _FIELD_NAMES.get(name, name), value)
        except FieldError as error:
            if name not in _FIELD_NAMES:
                raise
            raise FieldError(error.problem, (name,)) from None

    def _build_tool(self, name: str, descriptions: Mapping[str, str]) -> Tool:
        tool = super()._build_tool(name, descriptions)
        schema = json.loads(tool.parameters)
        schema["properties"] = {
            SHOWN_NAMES.get(key, key): value for key, value in schema["properties"].items()
        }
        tool.parameters = json.dumps(schema, separators=(",", ":"))
        return tool


def restore_tool_set(tools: Sequence[Tool]) -> ToolSet[DeskAction]:
    """Returns the parser for a record's `tools`. A record that shows the field names accepts only those."""
    descriptions = {tool.name: {"does": ""} for tool in tools}
    has_shown_names = any(f'"{name}"' in tool.parameters for tool in tools for name in _FIELD_NAMES)
    return DeskToolSet(descriptions) if has_shown_names else ToolSet(DeskAction, descriptions)
