"""Extracts the searchable texts of a reply."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from enders_api.schemas.search import SearchField
from enders_api.v1.decision_pb2 import REPLY_KIND_NO_CALL, Reply
from enders_common.serialization.reasoning import extract_reasoning


@dataclass(frozen=True)
class TextExtractor:
    fields: Collection[SearchField]
    # Maps a tool's name to its argument that holds speech.
    speech_arguments: Mapping[str, str]
    # A reply without a call is an answer to a counterpart.
    reads_replies: bool

    def generate_texts(self, reply: Reply) -> Iterator[tuple[SearchField, int | None, str]]:
        """Yields a field, the index of the call that holds the text if any, and the text.

        Speech is also an explanation or part of a call's arguments, and is yielded before those.
        """
        if "reasoning" in self.fields:
            yield "reasoning", None, extract_reasoning(reply.raw)
        is_answer = self.reads_replies and reply.kind == REPLY_KIND_NO_CALL and not reply.lacks_answer
        if "speech" in self.fields and is_answer:
            yield "speech", None, reply.explanation
        if "explanation" in self.fields:
            yield "explanation", None, reply.explanation
        for index, call in enumerate(reply.calls):
            speech_argument = self.speech_arguments.get(call.name) if "speech" in self.fields else None
            if speech_argument or "arguments" in self.fields:
                values = _flatten_arguments(call.arguments)
                yield from (("speech", index, value) for name, value in values if name == speech_argument)
                if "arguments" in self.fields:
                    lines = (f"{name}={value}" if name else value for name, value in values)
                    yield "arguments", index, "\n".join((call.name, *lines))


# Numbers keep their spelling, so that each word of a text also occurs in the stored payload.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


def _flatten_arguments(text: str) -> list[tuple[str, str]]:
    """Returns each scalar with the name of its innermost key. Invalid JSON is one scalar without a name."""
    try:
        values = list(_generate_scalars("", _DECODER.decode(text)))
    except ValueError, RecursionError:
        return [("", text)]
    if "\\u" not in text:
        return values
    return [(_replace_surrogates(name), _replace_surrogates(value)) for name, value in values]


def _generate_scalars(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _generate_scalars(key, item)
    else:
        yield name, json.dumps(value)


def _replace_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()
