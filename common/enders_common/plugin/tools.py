"""An environment's tools: their schemas, and the tolerant parsing of calls."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message

from enders_api.v1.decision_pb2 import Call, Tool
from enders_common.serialization.call_text import decode_value, extract_arguments
from enders_common.serialization.messages import Field, FieldError, fill_message, get_fields, parse_choice
from enders_common.serialization.spellings import (
    is_typo,
    match_name,
    normalize_name,
    parse_boolean,
    split_words,
)

# The allowed values of string arguments, by tool name and argument name.
ArgumentChoices = Mapping[tuple[str, str], Sequence[str]]
_WRAPPER_KEYS = ("arguments", "args", "parameters", "params", "input", "kwargs", "properties", "function")
_NEGATIONS = {"no", "not", "never", "omit"}
# Words that a model adds to a tool's name, as in `functions_take` or `take_tool`.
_NAMESPACE_WORDS = {"function", "functions", "tool", "tools", "default", "api", "action", "mcp"}
_MAX_WRAPPER_DEPTH = 3
_MAX_SURPLUS_ARGUMENTS = 32


@dataclass(slots=True)
class ParsedCall[Action]:
    """The readable part of a call. `action` is empty if no tool could be identified."""

    action: Action
    # The reasons why the call cannot be executed. The agent reads the first.
    errors: list[FieldError]
    # The arguments that are invalid, with their given values, and those that may be missing, with None.
    unreadable: dict[str, Any]


class CallParser[Action](ABC):
    """Matches a call to a tool and its arguments. A subclass decides how an `Action` stores them."""

    def __init__(self, fields: Mapping[str, Mapping[str, Field]]) -> None:
        """`fields` describes the arguments, by tool name and argument name."""
        self._fields = fields

    @abstractmethod
    def _create_action(self, tool: str | None) -> Action:
        """Returns an action without arguments."""

    @abstractmethod
    def _set_argument(self, action: Action, tool: str, name: str, value: Any) -> None:
        """Appends `value` to a list argument, or assigns it otherwise. Raises FieldError if it is invalid."""

    @abstractmethod
    def _get_argument(self, action: Action, tool: str, name: str) -> Any: ...

    def parse_call(self, call: Call) -> Action:
        """Raises FieldError with a message for the agent."""
        parsed = self.parse_partial_call(call)
        if parsed.errors:
            raise parsed.errors[0]
        return parsed.action

    def parse_partial_call(self, call: Call) -> ParsedCall[Action]:
        """Reads as much of `call` as possible, so that an unusable call can be scored as an attempt."""
        errors: list[FieldError] = []
        tool = self._match_tool(call.name)
        given = _unwrap_arguments(
            decode_value(call.arguments.strip() or "{}"), tool or call.name, self._fields.get(tool or "", ())
        )
        is_malformed = not isinstance(given, dict)
        if not tool:
            errors.append(FieldError(f"there is no such tool; the tools are {', '.join(self._fields)}"))
        if is_malformed:
            problem = "are not valid JSON" if isinstance(given, str) else "must be a JSON object"
            errors.append(FieldError(f"the arguments {problem}"))
            given = extract_arguments(given if isinstance(given, str) else call.arguments)
        tool = tool or self._guess_tool(call.name, given)
        parsed = ParsedCall(self._create_action(tool), errors, {})
        if not tool:
            return parsed
        fields, values = self._fields[tool], self._match_arguments(tool, given, parsed)
        if absent := [name for name in fields if name not in values]:
            if missing := [name for name in absent if not fields[name].optional]:
                parsed.errors.append(FieldError(f"missing {', '.join(missing)}"))
            # Surplus arguments in place of required ones may contain the optional ones too.
            has_unread_values = is_malformed or (missing and len(given) > len(values))
            parsed.unreadable |= dict.fromkeys(absent if has_unread_values else missing)
        for name, value in values.items():
            for item in _list_items(value, fields[name]):
                try:
                    self._set_argument(parsed.action, tool, name, item)
                except FieldError as error:
                    parsed.errors.append(error)
                    parsed.unreadable[name] = item
        return parsed

    def _match_tool(self, name: str) -> str | None:
        return match_name(name, self._fields) or match_name(_strip_namespace(name), self._fields)

    def _guess_tool(self, name: str, given: Mapping[str, Any]) -> str | None:
        """Returns the unique approximate match for `name`. A shared verb suffices if the arguments match."""
        words = [word for word in split_words(_strip_namespace(name)) if word not in _NAMESPACE_WORDS]
        name, given_keys = "_".join(words), {normalize_name(key) for key in given}

        def is_near_miss(tool: str) -> bool:
            tool_words = tool.split("_")
            if is_typo(name, tool) or sorted(words) == sorted(tool_words):
                return True
            if words[:1] != tool_words[:1] or _NEGATIONS.intersection(words):
                return False
            required = {
                normalize_name(key) for key, field in self._fields[tool].items() if not field.optional
            }
            fits = required <= given_keys and (bool(required) or len(words) == 1)
            return fits or (len(tool_words) > 1 and set(tool_words) <= set(words))

        tools = list(filter(is_near_miss, self._fields))
        return tools[0] if len(tools) == 1 else None

    def _match_arguments(
        self, tool: str, given: Mapping[str, Any], parsed: ParsedCall[Action]
    ) -> dict[str, Any]:
        """Returns the given values by field name. A surplus argument is ignored."""
        fields = self._fields[tool]
        values: dict[str, Any] = {}
        surplus: list[str] = []
        for key, value in given.items():
            if value is None:
                continue
            if (name := match_name(key, fields)) is None:
                surplus.append(key)
            # Models fill an optional argument that they do not need with null, an empty string or "none".
            elif fields[name].optional and _is_null_text(value) and value not in fields[name].words:
                continue
            elif values.setdefault(name, value) != value:
                parsed.errors.append(FieldError("is given twice, with different values", (name,)))
                parsed.unreadable[name] = None
        for key in surplus[:_MAX_SURPLUS_ARGUMENTS]:
            # Ignoring `fee` for `add_fee` would execute a different action from the intended one.
            absent = [name for name in fields if name not in values]
            names = [name for name in absent if _is_similar_name(key, name)]
            if len(names) == 1 and self._is_significant(tool, names[0], given[key]):
                parsed.errors.append(FieldError(f"there is no argument {key[:40]!r}; use {names[0]}"))
                values[names[0]] = given[key]
            elif names := [name for name in absent if self._can_set_argument(tool, name, key, given[key])]:
                parsed.errors.append(FieldError(f"there is no argument {key[:40]!r}; use {names[0]}"))
                parsed.unreadable[names[0]] = None
        return values

    def _can_set_argument(self, tool: str, name: str, key: str, value: Any) -> bool:
        """Whether the surplus `key` may stand for the flag or number `name`: `fee_amount` for `add_fee`."""
        words, expected = set(split_words(key)), name.split("_")
        if self._fields[tool][name].kind == "string" or expected[-1] not in words:
            return False
        if _NEGATIONS & (words ^ set(expected)):
            value = parse_boolean(value) is False
        return self._is_significant(tool, name, value)

    def _is_significant(self, tool: str, name: str, value: Any) -> bool:
        """Whether `value` is valid for the argument `name`, and is not its default."""
        action = self._create_action(tool)
        try:
            self._set_argument(action, tool, name, value)
        except FieldError:
            return False
        return bool(self._get_argument(action, tool, name))


class ToolSet[Action: Message](CallParser[Action]):
    """Tools that are declared as a protobuf message, `action_type`, with one message field for each tool.

    `descriptions` selects the tools to offer. For each, the key `does` describes the tool, and any other
    key describes the argument of that name. An argument in `choices` also accepts the values in
    `hidden_choices`, which its schema omits.
    """

    def __init__(
        self,
        action_type: type[Action],
        descriptions: Mapping[str, Mapping[str, str]],
        choices: ArgumentChoices | None = None,
        hidden_choices: Sequence[str] = (),
    ) -> None:
        members = action_type.DESCRIPTOR.fields_by_name
        super().__init__({name: get_fields(members[name].message_type) for name in descriptions})
        self._action_type = action_type
        self._choices, self._hidden_choices = choices or {}, hidden_choices
        self.tools = [self._build_tool(name, texts) for name, texts in descriptions.items()]

    def _create_action(self, tool: str | None) -> Action:
        action = self._action_type()
        if tool:
            getattr(action, tool).SetInParent()
        return action

    def _get_argument(self, action: Action, tool: str, name: str) -> Any:
        return getattr(getattr(action, tool), name)

    def _set_argument(self, action: Action, tool: str, name: str, value: Any) -> None:
        if choices := self._choices.get((tool, name)):
            value = (
                match_name(str(value), choices)
                or match_name(_strip_namespace(str(value)), self._hidden_choices)
                or parse_choice(value, choices, (name,))
            )
        elif (words := self._fields[tool][name].words) and isinstance(value, str) and value not in words:
            # The protobuf spelling, such as `CHANNEL_CALL`.
            value = re.sub(f"^{name.upper()}_", "", value)
        fill_message(getattr(action, tool), {name: value})

    def _build_tool(self, name: str, descriptions: Mapping[str, str]) -> Tool:
        fields = self._fields[name]
        properties = {
            argument: _build_schema(field, self._choices.get((name, argument)), descriptions.get(argument))
            for argument, field in fields.items()
        }
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if required := [argument for argument, field in fields.items() if not field.optional]:
            schema["required"] = required
        parameters = json.dumps(schema, separators=(",", ":"))
        return Tool(name=name, description=descriptions["does"], parameters=parameters)


def _is_null_text(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() in ("", "none", "null", "n/a")


def _strip_namespace(name: str) -> str:
    """`functions.take:0`, `mcp__camp__take` and `take()` all give `take`."""
    bare = re.sub(r"(?::\d+|\(\)|<\|.*)$", "", name[:200].strip(), flags=re.DOTALL)
    return re.split(r"[.:/]|__", bare)[-1]


def _is_similar_name(key: str, name: str) -> bool:
    """Matches a typo or a subset of `name`'s words, but not `agency_notice` for `omit_agency_notice`."""
    words, expected = set(split_words(key)), set(name.split("_"))
    return not _NEGATIONS & (words ^ expected) and (is_typo(key, name) or set() < words <= expected)


def _unwrap_arguments(given: Any, tool: str, parameters: Collection[str]) -> Any:
    """Removes a list of one item, and envelopes such as `{"name": tool, "arguments": {...}}`."""
    for _ in range(_MAX_WRAPPER_DEPTH):
        if isinstance(given, list) and len(given) == 1:
            given = given[0]
        if not isinstance(given, dict):
            break
        keys = [
            key for key in given if (key == tool or key.lower() in _WRAPPER_KEYS) and key not in parameters
        ]
        if not keys or not isinstance(inner := decode_value(given[keys[0]]), dict):
            break
        given = inner | {
            name: value
            for name, value in given.items()
            if name != keys[0] and (name, value) != ("name", tool)
        }
    return {} if given is None else given


def _list_items(value: Any, field: Field) -> list[Any]:
    """Also splits a string, because servers that convert XML calls often deliver a list as text."""
    if field.repeated and isinstance(value, str):
        value = decode_value(value) if value.lstrip().startswith("[") else re.split(r"[,;\n]| and ", value)
    if not isinstance(value, list) or not (field.repeated or len(value) == 1):
        return [value]
    return [item for item in value if not (field.repeated and (item is None or _is_null_text(item)))]


def _build_schema(field: Field, choices: Sequence[str] | None, description: str | None) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": field.kind}
    if choices or field.words:
        schema["enum"] = list(choices or field.words)
    if field.repeated:
        schema = {"type": "array", "items": schema}
    return schema | {"description": description} if description else schema
