"""Finds tool calls that a server left unparsed in the reply text, in the model's own markup."""

import re
from collections.abc import Collection, Sequence

from enders_brain.protocols.adapter import RawCall, ToolCall
from enders_brain.protocols.lenient_json import as_object, as_text, parse_json

_WRAPPERS = re.compile(
    r"</?(?:tool_?calls?|function_?calls?|tools)>|\[TOOL_CALLS\]|<\|/?\w+\|>|\bfunctools(?=\[)", re.IGNORECASE
)
# Formats that are not JSON, each followed by the tool's name: Qwen XML and Llama, Claude and MiniMax, GLM,
# Mistral, Kimi and gpt-oss, DeepSeek, Gemma, and the Python of Llama 4, LFM and Gemini.
_NAMED = re.compile(
    r"(?:<function=|invoke name=\"|<tool_call>\s{0,8}|\[TOOL_CALLS\]|(?:to=|call_begin\|>\s{0,8})functions\."
    r"|tool\u2581(?:sep|call\u2581begin)\uff5c>|tool_call>call:"
    r"|(?:^|_start\|>)\[(?=\w+\()|default_api\.)(\w+)"
)
# A fast prefilter. Every format above, and every JSON call, contains a match.
_MARKUP_HINT = re.compile(r'[<>\[{"=]|default_api\.')
_JSON_STARTS = ("{", "[")


def strip_code_fence(text: str) -> str:
    if text.startswith("```") and text.endswith("```"):
        return text[3:-3].removeprefix("json").strip()
    return text


def parse_text_calls(text: str, tools: Collection[str]) -> list[RawCall]:
    """Returns the calls if `text` consists only of well-formed calls to `tools`, or else an empty list."""
    found = [_parse_json_calls(fragment, tools) for fragment in _WRAPPERS.split(text) if fragment.strip()]
    return [call for calls in found for call in calls] if all(found) else []


def has_unparsed_call(text: str, tools: Collection[str], known: Sequence[ToolCall]) -> bool:
    """Whether `text` contains a call to one of `tools` that is not in `known`."""
    if not _MARKUP_HINT.search(text):
        return False
    if any(name in tools and all(name != call.name for call in known) for name in _NAMED.findall(text)):
        return True
    known_calls = [(call.name, call.values) for call in known]
    return any(
        (name, parse_json(arguments) if isinstance(arguments, str) else arguments) not in known_calls
        for fragment in _WRAPPERS.split(text)
        for _, name, arguments in _parse_json_calls(fragment, tools)
    )


def _parse_json_calls(text: str, tools: Collection[str]) -> list[RawCall]:
    text = strip_code_fence(text.strip())
    value = parse_json(text) if text.startswith(_JSON_STARTS) else None
    calls = []
    for item in map(as_object, value if isinstance(value, list) else [value]):
        function = as_object(item.get("function")) or item
        name, arguments = as_text(function.get("name")), function.get("arguments", function.get("parameters"))
        if name not in tools or arguments is None:
            return []
        calls.append(RawCall("", name, arguments))
    return calls
