"""Extracts tool calls and their arguments from text that may be malformed or truncated."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from enders_api.v1.decision_pb2 import REPLY_KIND_CUT_OFF, REPLY_KIND_NO_CALL, Call, Reply

_DECODER = json.JSONDecoder(strict=False)
_MAX_ENCODING_DEPTH = 3
_MAX_SCANNED_LENGTH = 20_000
_MAX_WRITTEN_CALLS = 16
_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
# `name: value`, `name=value` or `<parameter=name>value<`. A string or a list is consumed whole.
_ARGUMENT = re.compile(
    r"""(?:<parameter(?:=|\ name=")(?P<tag>\w{1,40})"?>(?P<content>[^<]*)<)
    |(?<![\w-])(?P<name>[\w-]{1,40})["']?\s{0,8}[:=]\s{0,8}
    (?P<value>"(?:[^"\\]|\\.)*"?|'[^']*'?|\[[^\]{]*\]?|(?:[^\s,;(){}\[\]"']|(?<=\d),(?=\d))+)""",
    re.VERBOSE,
)
# At the start of a line: `name(`, `name {`, `<function=name>`, `<invoke name="name">`, `{"name": "name"`,
# or `Action: name` before `Action Input:`.
_WRITTEN_CALL = re.compile(
    r"""^[ \t`\[]{0,8}(?:<\w{1,20}>|\[?TOOL_CALLS\]\[?|(?:Action|Call|Tool):)?[ \t]{0,8}
    (?:(?P<plain>[\w.]{1,60})(?=\(|\ ?\{|\s{1,8}Action\ Input:)
    |<(?:function=|invoke\ name=")(?P<tag>[\w.]{1,60}))
    |(?:(?<=[{,])|^)\s{0,16}"(?:name|tool|action)"\s{0,8}:\s{0,8}"(?P<json>[\w.]{1,60})\"""",
    re.VERBOSE | re.MULTILINE,
)


def decode_value(value: Any) -> Any:
    """Decodes `value` as JSON or a Python literal, or returns it unchanged if it is neither.

    The text may be in a Markdown code fence, and may be encoded more than once.
    """
    for _ in range(_MAX_ENCODING_DEPTH):
        if not isinstance(value, str):
            break
        try:
            value = _DECODER.decode(value)
        except (ValueError, RecursionError):
            if fenced := _CODE_FENCE.fullmatch(value.strip()):
                value = fenced[1]
                continue
            return _decode_python_literal(value)
    return value


def _decode_python_literal(text: str) -> Any:
    if text.lstrip().startswith(("{", "[")) and len(text) <= _MAX_SCANNED_LENGTH:
        errors = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with suppress(*errors), warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(text.strip())))
    return text


def extract_arguments(text: str) -> dict[str, Any]:
    """Returns the name-value pairs in malformed `text`, except a last value that may be truncated."""
    text, arguments = text[:_MAX_SCANNED_LENGTH], dict[str, Any]()
    for found in _ARGUMENT.finditer(text):
        if found["tag"]:
            arguments.setdefault(found["tag"], found["content"].strip())
            continue
        value = found["value"]
        if value.startswith("["):
            arguments.setdefault(found["name"], re.findall(r"\w[\w -]*", value))
        elif found.end() < len(text) or value.endswith(('"', "'")) or value.lower() in ("true", "false"):
            arguments.setdefault(found["name"], None if value == "null" else value.strip("\"'"))
    return arguments


def list_attempted_calls(reply: Reply, call: Call) -> list[Call]:
    """Returns the calls that an unusable step of `reply` attempted. `call` is that step's own."""
    if not reply.calls:
        return _find_undelivered_calls(reply)
    # The whole call may be in the name, as in `take(place="wreck")`.
    if (found := _WRITTEN_CALL.match(call.name)) and found["plain"] and not call.name.endswith("()"):
        return [Call(name=found["plain"], arguments=call.name[found.end() :] + call.arguments)]
    if call.name.endswith("parallel"):
        # OpenAI's models wrap calls in their internal tool `multi_tool_use.parallel`.
        text = call.arguments.replace('"recipient_name"', '"name"').replace('"parameters"', '"arguments"')
        with suppress(RecursionError):
            return list(_find_call_objects(decode_value(text)))[:_MAX_WRITTEN_CALLS]
    return [call]


def _find_undelivered_calls(reply: Reply) -> list[Call]:
    """Finds the calls in a reply that were truncated, discarded by the server or written as text.

    A call that is mentioned inside a sentence is not one. Nor is one in the text of a truncated reply,
    which may be the model's reasoning, unless the text is JSON or markup from its start.
    """
    text, calls = reply.explanation.strip()[:_MAX_SCANNED_LENGTH], list[Call]()
    if reply.kind in (REPLY_KIND_CUT_OFF, REPLY_KIND_NO_CALL):
        with suppress(ValueError, RecursionError):
            calls += _find_call_objects(json.loads(reply.raw))
    if reply.kind == REPLY_KIND_NO_CALL or (reply.kind == REPLY_KIND_CUT_OFF and text.startswith(("{", "<"))):
        starts = list(_WRITTEN_CALL.finditer(text))
        ends = [*(found.start() for found in starts[1:]), len(text)]
        for found, end in zip(starts[:_MAX_WRITTEN_CALLS], ends, strict=False):
            name = found["plain"] or found["tag"] or found["json"]
            calls.append(Call(name=name, arguments=text[found.end() : end]))
    return calls


def _find_call_objects(value: Any) -> Iterator[Call]:
    """Every protocol represents a call as an object with `name`, and `arguments` or `input`."""
    if (
        isinstance(value, dict)
        and isinstance(value.get("name"), str)
        and value.keys() & {"arguments", "input"}
    ):
        given = value.get("arguments", value.get("input"))
        # An empty object may stand for arguments that the provider could not parse.
        text = given if isinstance(given, str) else json.dumps(given) if given else ""
        name, arguments = (item.encode(errors="replace").decode() for item in (value["name"], text or "{"))
        yield Call(name=name, arguments=arguments)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _find_call_objects(item)
