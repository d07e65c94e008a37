"""Finds configured keys in text, and replaces each with `[redacted]` or a `${VARIABLE}` reference."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dotenv import dotenv_values

from enders_api.v1.model_pb2 import Model
from enders_common.errors import UserError

# Key values by variable name.
Keys = Mapping[str, str]

REDACTED = "[redacted]"
# Each `:url` suffix percent-encodes the value once.
REFERENCE = re.compile(r"\$\{(\w+)((?::url)*)\}")

_KEY_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)(?:_\d+)?$", re.IGNORECASE)
_MIN_KEY_LENGTH = 8
# A value that consists of words is a key only from this length. Prompts and replies need the longer one.
_MIN_PASSPHRASE_LENGTH, _MIN_PASSPHRASE_LENGTH_IN_PROSE = 12, 24
_PLACEHOLDER_WORDS = re.compile(
    r"no|not|none|null|any|anything|empty|dummy|placeholder|unused|ignored|required|needed|your|changeme|x{3,}"
    r"|fake|example|test|local|change|replace"
)
_FILLER_WORDS = re.compile(r"sk|api|key|token|auth|a|is|me|real|here|goes|set|used|value|at|all")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_CONSONANT_CLUSTER = re.compile(r"[^aeiouy]{6}")
_DOTENV = Path(".env")


def read_variable(name: str) -> str:
    """Reads the variable from the environment, or else from `.env` in the working directory."""
    try:
        return (os.environ.get(name) or _read_dotenv().get(name) or "").strip()
    except (OSError, UnicodeError) as error:
        raise UserError("cannot read .env in the working folder; make it a readable UTF-8 file") from error


def get_configured_keys(variables: Iterable[str] = ()) -> dict[str, str]:
    """The keys in `variables`, then those in any variable that is named like a key. No placeholders."""
    dotenv: dict[str, str | None] = {}
    with suppress(OSError, UnicodeError):
        dotenv = _read_dotenv()
    names = [*variables, *sorted(filter(_KEY_VARIABLE.search, [*os.environ, *dotenv]))]
    values = {name: (os.environ.get(name) or dotenv.get(name) or "").strip() for name in names}
    return {name: value for name, value in values.items() if not is_placeholder(value)}


def get_key_variables(model: Model) -> list[str]:
    """The variables from which `model` takes a secret."""
    in_headers = [match[1] for value in model.headers.values() for match in REFERENCE.finditer(value)]
    return list(filter(None, [model.key_variable, *in_headers, *model.secret_variables]))


@lru_cache(maxsize=256)
def is_placeholder(value: str, in_prose: bool = False) -> bool:
    """Whether `value` could be ordinary text, such as `anything`, `sk-no-key-required` or `12345678`."""
    if len(value) < _MIN_KEY_LENGTH or len(set(value)) < 4:
        return True
    words = [word.lower() for word in _WORD.findall(value)]
    if not words:
        return len(value) < 16
    is_random = (
        len(re.findall(r"\d+", value)) > 1
        or sum(not re.search("[aeiouy]", word) for word in words) > 2
        or any(_CONSONANT_CLUSTER.search(word) and len(set(word)) > 1 for word in words)
    )
    if is_random:
        return False
    content_words = [word for word in words if not _FILLER_WORDS.fullmatch(word)]
    if all(map(_PLACEHOLDER_WORDS.fullmatch, content_words)) and not re.search(r"\d{5}", value):
        return True
    # No model writes a vendor's key prefix, or a long number joined to words, by coincidence.
    has_key_shape = re.search(r"^sk[-_]|\d{6}", value)
    return len(value) < (
        _MIN_PASSPHRASE_LENGTH_IN_PROSE if in_prose and not has_key_shape else _MIN_PASSPHRASE_LENGTH
    )


@lru_cache(maxsize=256)
def compile_key_pattern(key: str) -> re.Pattern[str]:
    """Matches `key` with any of its characters percent-encoded or JSON-escaped, once or twice."""

    def build_alternatives(character: str) -> str:
        code = ord(character)
        literal = (
            character if character.isalnum() or character in "-_" else rf"\\{{0,3}}{re.escape(character)}"
        )
        return rf"(?:{literal}|(?i:\\{{1,2}}u{code:04x}|%(?:25)?{code:02x}))"

    return re.compile("".join(map(build_alternatives, key)))


def may_contain_key(data: bytes, keys: Iterable[str]) -> bool:
    """A fast prefilter for large `data`. It assumes that letters and digits are not escaped."""
    return any(_get_longest_alphanumeric_run(key) in data for key in keys)


def redact_keys(text: str, keys: Iterable[str]) -> str:
    # Longest first, since one key may contain another.
    for key in sorted(keys, key=len, reverse=True):
        text = compile_key_pattern(key).sub(REDACTED, text)
    return text


def redact_configured_keys(text: str) -> str:
    """Redacts the configured keys from an error or log message, which may quote any input."""
    return redact_keys(text, get_configured_keys().values())


def require_no_keys(fields: Mapping[str, str], keys: Keys) -> None:
    """Raises UserError if one of `fields`, which are stored verbatim, contains one of `keys`."""
    for variable, key in keys.items():
        for field, text in fields.items():
            if not is_placeholder(key, in_prose=True) and compile_key_pattern(key).search(text):
                raise UserError(
                    f"{field} contains the value of {variable}, which would be stored with the run; remove it"
                )


def replace_keys_with_references(model: Model, keys: Keys) -> None:
    """Replaces keys in the base URL, extra body and headers. `expand_references` is the inverse."""

    def replace_keys(text: str) -> str:
        for variable, key in sorted(keys.items(), key=lambda item: -len(item[1])):
            for spelling in set(compile_key_pattern(key).findall(text)):
                encodings = 0 if spelling == key else bool("%" in spelling) + bool("%25" in spelling)
                text = text.replace(spelling, f"${{{variable}{':url' * encodings}}}")
                if variable not in model.secret_variables:
                    model.secret_variables.append(variable)
        return text

    model.base_url = replace_keys(model.base_url)
    model.extra_body = map_json_strings(model.extra_body, replace_keys)
    model.headers.update({name: replace_keys(value) for name, value in sorted(model.headers.items())})


def expand_references(text: str, values: Keys) -> str:
    """Expands `${VARIABLE}` references. One whose name is not in `values` is left unchanged."""

    def expand_match(match: re.Match[str]) -> str:
        if (value := values.get(match[1])) is None:
            return match[0]
        for _ in range(match[2].count(":url")):
            value = quote(value, safe="")
        return value

    return REFERENCE.sub(expand_match, text)


def map_json_strings(document: str, transform: Callable[[str], str]) -> str:
    """Applies `transform` to each string and property name in the JSON text `document`."""

    def map_literal(match: re.Match[str]) -> str:
        original: Any = json.loads(match[0])
        return match[0] if (mapped := transform(original)) == original else json.dumps(mapped)

    return re.sub(r'"(?:[^"\\]|\\.)*"', map_literal, document)


@lru_cache(maxsize=256)
def _get_longest_alphanumeric_run(key: str) -> bytes:
    return max((match[0] for match in re.finditer(r"[A-Za-z0-9]*", key)), key=len).encode()


def _read_dotenv() -> dict[str, str | None]:
    if not _DOTENV.exists():
        return {}
    status = _DOTENV.stat()
    return _parse_dotenv(_DOTENV.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _parse_dotenv(path: Path, *_cache_key: int) -> dict[str, str | None]:
    return dotenv_values(path, encoding="utf-8-sig")
