"""Matches text with RE2, whose time is linear in the text, and derives a prefilter from the pattern."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow
import pyarrow.compute

from enders_common.errors import UserError

# RE2's time is also proportional to the size of the pattern, once its counted repetitions are expanded.
_MAX_PATTERN_SIZE = 2_000
_MAX_CPU_SECONDS = 20
# The CPU time is checked after each chunk.
_CHARACTERS_PER_CHUNK = 250_000
_MIN_LITERAL_LENGTH = 3
_MAX_LITERAL_COUNT = 100
_CONTEXT_LENGTH = 80
_MAX_MATCH_LENGTH = 200

_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z) | (?P<flags>\(\?[a-zA-Z-]*\))
    | \\[xpP]\{[^}]*\} | \\x.. | \\[pP]. | \\[0-7]{1,3} | \\.
    | \[\^?+\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\]
    | \((?:\?P?<[^>]+>|\?[a-zA-Z-]*:)?
    | (?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\?? | .""",
    re.VERBOSE | re.DOTALL,
)
_QUANTIFIER = re.compile(r"[*+?]|\{([0-9]+)(?:,([0-9]*))?\}")
# The characters that JSON encoders do not escape, so that they are the same in a stored payload.
_LITERAL_CHARACTER = re.compile(r"[A-Za-z0-9 ]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


class _Analysis(NamedTuple):
    size: int
    # Every match contains one of these. Empty if no such set is known.
    literals: frozenset[str]


class Pattern:
    def __init__(self, text: str, is_regex: bool, is_case_sensitive: bool) -> None:
        """Raises UserError if `text` is not a valid RE2 pattern, or is too large."""
        expression = text if is_regex else _escape_text(text)
        self._expression = f"(?{'' if is_case_sensitive else 'i'}:{expression})"
        try:
            for candidate in (expression, self._expression):
                pyarrow.compute.match_substring_regex(pyarrow.array([""]), candidate)
        except pyarrow.ArrowInvalid as error:
            raise UserError(
                f"{error}. Patterns use RE2 syntax, without lookaround or backreferences"
            ) from None
        analysis = _analyze_group(_generate_tokens(expression))
        if analysis.size > _MAX_PATTERN_SIZE:
            raise UserError(
                f"the pattern repeats to over {_MAX_PATTERN_SIZE:,} items; use smaller counts in {{}}"
            )
        is_selective = _get_min_length(analysis.literals) >= _MIN_LITERAL_LENGTH
        # Every match contains one of these, ignoring case. Empty if any text could match.
        self.literals = sorted(analysis.literals) if is_selective else []
        self._cpu_seconds = 0.0

    def match_texts(self, texts: Sequence[str]) -> list[bool]:
        """Raises UserError once all calls together have exceeded `_MAX_CPU_SECONDS`."""
        results: list[bool] = []
        for chunk in _split_into_chunks(texts):
            started = time.thread_time()
            array = pyarrow.array(chunk, pyarrow.string())
            results += pyarrow.compute.match_substring_regex(array, self._expression).to_pylist()
            self._cpu_seconds += time.thread_time() - started
            if self._cpu_seconds > _MAX_CPU_SECONDS:
                raise UserError(
                    f"matching took over {_MAX_CPU_SECONDS} s; simplify the pattern, or add filters"
                )
        return results

    def extract_excerpts(self, texts: Sequence[str]) -> list[tuple[str, str]]:
        """Returns the first match in each of `texts`, and that match with its context."""
        array = pyarrow.array(texts, pyarrow.string())
        offsets = pyarrow.compute.find_substring_regex(array, self._expression).to_pylist()
        starts = [
            len(text.encode()[:offset].decode(errors="ignore"))
            for text, offset in zip(texts, offsets, strict=True)
        ]
        tails = [text[start : start + _MAX_MATCH_LENGTH] for text, start in zip(texts, starts, strict=True)]
        matches = pyarrow.compute.replace_substring_regex(
            pyarrow.array(tails, pyarrow.string()), rf"\A({self._expression})(?s:.*)", r"\1"
        ).to_pylist()
        excerpts = []
        for text, start, match in zip(texts, starts, matches, strict=True):
            first, last = max(0, start - _CONTEXT_LENGTH), start + len(match) + _CONTEXT_LENGTH
            excerpts.append((match, f"{'…' * (first > 0)}{text[first:last]}{'…' * (last < len(text))}"))
        return excerpts


def _escape_text(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _split_into_chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = length = 0
    for end, text in enumerate(texts, 1):
        length += len(text)
        if length >= _CHARACTERS_PER_CHUNK or end == len(texts):
            yield texts[start:end]
            start, length = end, 0


def _generate_tokens(expression: str) -> Iterator[str]:
    """Omits flags and quotation marks, because a quantifier after them applies to the preceding item."""
    for match in _TOKEN.finditer(expression):
        if match["quoted"] is not None:
            yield from map(_escape_text, match["quoted"])
        elif not match["flags"]:
            yield match[0]


def _analyze_group(tokens: Iterator[str]) -> _Analysis:
    """Consumes the tokens of a valid pattern, up to the parenthesis that closes the current group."""
    # A string is one literal character.
    branches: list[list[_Analysis | str]] = [[]]
    for token in tokens:
        items = branches[-1]
        if token == ")":
            break
        if token == "|":
            branches.append([])
        elif token.startswith("("):
            items.append(_analyze_group(tokens))
        elif items and (quantifier := _QUANTIFIER.match(token)):
            size, literals = (1, frozenset[str]()) if isinstance(items[-1], str) else items[-1]
            minimum = int(quantifier[1] or token.startswith("+"))
            count = max(1, minimum, int(quantifier[2] or 0))
            items[-1] = _Analysis(size * count, literals if minimum else frozenset())
        else:
            items.append(token if _LITERAL_CHARACTER.fullmatch(token) else _Analysis(1, frozenset()))
    choices = list(map(_select_literals, branches))
    literals = frozenset[str]().union(*choices)
    return _Analysis(
        sum(1 if isinstance(item, str) else item.size for items in branches for item in items)
        + len(branches),
        literals if all(choices) and len(literals) <= _MAX_LITERAL_COUNT else frozenset(),
    )


def _select_literals(items: Sequence[_Analysis | str]) -> frozenset[str]:
    """Returns the most selective of the literal sets that a match of the sequence `items` must contain."""
    substrings = "".join(item if isinstance(item, str) else "\n" for item in items).split("\n")
    candidates = [frozenset([substring]) for substring in substrings if substring]
    candidates += [item.literals for item in items if not isinstance(item, str)]
    return max(candidates, key=_get_min_length, default=frozenset())


def _get_min_length(literals: frozenset[str]) -> int:
    return min(map(len, literals), default=0)
