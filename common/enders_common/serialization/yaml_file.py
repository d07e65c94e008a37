"""Reads users' YAML with size limits and line numbers, and without implicit typing.

Every scalar but null stays text, for the field that receives it to interpret. So `no`, `0800`, `09:30`
and `2027-01-05` mean what they look like.
"""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml
from pydantic import BaseModel, ValidationError

from enders_common.errors import UserError
from enders_common.serialization.files import MAX_FILE_BYTES
from enders_common.serialization.messages import Path

MAX_DEPTH = 50

# Keyed by text that occurs near a syntax error or in the parser's message.
_HINTS = {
    "maximum nesting": f"the limit is {MAX_DEPTH} levels",
    "```": "remove the Markdown fence",
    "\N{NO-BREAK SPACE}": "replace the no-break spaces here with plain ones",
    "\t": "indent with spaces, not tabs",
    "": "check the indentation, and quote text that holds a colon or starts with a symbol",
}


# What follows a plain scalar that was probably cut short, as in `Policy #12` or `see the #billing channel`.
_NUMBER_SIGN, _HASHTAG = re.compile(r" # ?\d"), re.compile(r" #(?:\w| of )")
# The comma and digit group of a number such as `30,000`.
_DIGIT_GROUP = re.compile(r"(?<=\d),\d{3}(?!\d)")


class QuotedText(str):
    """A scalar in quotes or a block, which must stay text even if it looks like a number."""

    __slots__ = ()


@dataclass(frozen=True)
class YamlFile:
    name: str
    text: str
    data: Any

    def create_error(self, path: Path, problem: str) -> UserError:
        """Returns an error with the line number of `path`, or of its longest prefix in the file."""
        # Parses again, because storing every value's line would take far more memory than the values.
        reader = _YamlParser(self.name, self.text, target_path=path)
        reader.parse_document()
        field = f"{'.'.join(map(str, path))}: " if path else ""
        return UserError(f"{self.name}, line {reader.line}: {field}{problem}")

    def validate_model[Schema: BaseModel](self, schema: type[Schema]) -> Schema:
        try:
            return schema.model_validate(self.data)
        except ValidationError as failure:
            # A misspelt field is also a missing one, and the misspelling is more useful to report.
            first = min(
                failure.errors(include_url=False), key=lambda error: error["type"] != "extra_forbidden"
            )
            problems = {"extra_forbidden": "there is no such field", "missing": "this field is required"}
            problem = problems.get(first["type"]) or first["msg"].removeprefix("Value error, ")
            hint = _get_hint(schema, first["type"], first["loc"], first["input"])
            raise self.create_error(first["loc"], problem[:1].lower() + problem[1:] + hint) from None


def _get_hint(schema: type[BaseModel], error_type: str, path: Path, value: Any) -> str:
    if error_type == "extra_forbidden":
        root = schema.model_json_schema()
        names = {
            name for model in (root, *root.get("$defs", {}).values()) for name in model.get("properties", ())
        }
        matches = difflib.get_close_matches(
            str(path[-1]).lower(), sorted(names - {path[-1]}), n=1, cutoff=0.75
        )
        return f"; did you mean {matches[0]!r}?" if matches else ""
    if error_type == "string_type" and isinstance(value, dict):
        return "; put quotes around text that holds a colon or starts with a brace"
    return ""


class _Node(NamedTuple):
    value: Any
    # The size and depth with every alias expanded.
    size: int
    depth: int


def read_yaml(name: str, text: str) -> YamlFile:
    if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
        raise UserError(f"{name} is over the limit of 5 MB")
    try:
        return YamlFile(name, text, _YamlParser(name, text).parse_document())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        nearby = "\n".join([*text.split("\n")[max(line - 2, 0) : line], str(error.problem)])
        hint = next(hint for marker, hint in _HINTS.items() if marker in nearby)
        raise UserError(f"{name}, line {line}: {error.problem}; {hint}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise UserError(f"{name} is not YAML text: {str(error).splitlines()[0]}") from None


class _YamlParser:
    def __init__(self, name: str, text: str, target_path: Path = ()) -> None:
        text = text.removeprefix("\ufeff")
        self._name, self._text, self._target_path = name, text, target_path
        self._lines = re.split("\r\n|[\n\r\x85\u2028\u2029]", text) if " #" in text else []
        self._events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
        self._anchors: dict[str, _Node] = {}
        # The line of `target_path`, or of its longest prefix in the file.
        self.line = 1

    def parse_document(self) -> Any:
        documents = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._parse_node(event, ()).value) is not None:
                documents.append(value)
                self._check_condition(
                    len(documents) == 1, event, "a second document begins; keep one to a file"
                )
        if not documents:
            raise UserError(f"{self._name} is empty")
        return documents[0]

    def _parse_node(self, event: Any, path: Path) -> _Node:
        self._check_condition(len(path) <= MAX_DEPTH, event, f"nested past the limit of {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            self._check_condition(
                event.anchor in self._anchors, event, f"*{event.anchor} is not defined above"
            )
            return self._anchors[str(event.anchor)]
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in ("", "~", "null", "Null", "NULL")
            value = QuotedText(event.value) if event.style else event.value
            node = _Node(None if is_null else value, len(value) + 1, 0)
            if self._lines and not event.style:
                self._check_comment(event)
        else:
            node = self._parse_collection(event, path)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _parse_collection(self, start: Any, path: Path) -> _Node:
        is_mapping, items, size, depth = isinstance(start, yaml.MappingStartEvent), dict[Any, Any](), 1, 0
        digit_group_event = None
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            if start.flow_style and not is_mapping and items and self._is_digit_group(event):
                digit_group_event = event
            key = self._parse_node(event, path).value if is_mapping else len(items)
            key = str(key) if isinstance(key, QuotedText) else key
            value_event = next(self._events) if is_mapping else event
            if is_mapping and start.flow_style and items:
                # A key without a colon is the rest of the previous value, as in `{total: 1,200}`.
                has_colon = self._text[event.end_mark.index : value_event.end_mark.index].strip()
                problem = (
                    f"a comma ends the value before {key!r}; put quotes around a value that holds a comma"
                )
                self._check_condition(bool(has_colon), event, problem)
            self._check_condition(isinstance(key, str | int), event, "a field needs a plain name")
            self._check_condition(key not in items, event, f"{key} is given twice")
            if (inner := (*path, key)) == self._target_path[: len(inner)]:
                self.line = event.start_mark.line + 1
            child = self._parse_node(value_event, inner)
            size += child.size + (len(key) if isinstance(key, str) else 0)
            items[key], depth = child.value, max(depth, child.depth + 1)
            self._check_condition(
                size <= MAX_FILE_BYTES, event, "over the limit of 5 MB once its aliases are expanded"
            )
            self._check_condition(
                len(path) + depth <= MAX_DEPTH, event, f"nested past the limit of {MAX_DEPTH} levels"
            )
        if digit_group_event:
            # `[100,200]` is two numbers, unlike `[1,000]`, `[$1,200]` and `[1,200, 2,400]`.
            source = self._get_source(start, event).strip()
            problem = "a comma splits a number in this list; remove it, or put a space after it"
            self._check_condition(not re.search(r"[$\s]|,0\d", source), digit_group_event, problem)
        return _Node(items if is_mapping else list(items.values()), size, depth)

    def _get_source(self, start: Any, end: Any) -> str:
        """Returns the text between the events `start` and `end`."""
        return self._text[start.end_mark.index : end.start_mark.index]

    def _is_digit_group(self, event: Any) -> bool:
        return bool(_DIGIT_GROUP.match(self._text, event.start_mark.index - 1))

    def _check_comment(self, event: Any) -> None:
        """Refuses a comment that is more likely the rest of the plain scalar of `event`."""
        text, end = event.value, event.end_mark
        line = self._lines[end.line] if end.line < len(self._lines) else ""
        is_prose = " " in text and not text[-1].isdigit()
        if (text[-1:].isalpha() or is_prose) and (
            _NUMBER_SIGN.match(line, end.column) or (is_prose and _HASHTAG.match(line, end.column))
        ):
            raise UserError(
                f"{self._name}, line {end.line + 1}: the # starts a comment, which cuts the text after "
                f"{text[-30:]!r}; put quotes around the whole text, or two spaces before a real comment"
            )

    def _check_condition(self, condition: bool, event: Any, problem: str) -> None:
        if not condition:
            raise UserError(f"{self._name}, line {event.start_mark.line + 1}: {problem}")
