"""Rejects model settings that are invalid, or that would store an API key in the record."""

import math
import re
from urllib.parse import parse_qsl, urlsplit

import orjson

from enders_api.v1.model_pb2 import PROTOCOL_MESSAGES, Model
from enders_brain.protocols.thinking import check_thinking
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.redaction import REFERENCE

_EFFORTS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
_SECRET_NAME = re.compile(r"auth|secret|password|cookie|(key|token)$", re.IGNORECASE)
_SECRET_FIELD = re.compile(
    r'"([\w-]{0,40}(?:api.?key|access.(?:key|token)|secret|password|authorization))"\s*:\s*"(?![^"]*\$\{(?-i:[A-Z_][A-Z0-9_]*)[:}])',
    re.IGNORECASE,
)
_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
# The extra body may not override these fields, because the record would misreport the request.
_RESERVED_FIELDS = {"model", "messages", "input", "system", "instructions", "tools", "stream", "n"}
_MAX_TOKENS_FIELDS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}


def check_base_url(model: Model) -> None:
    example = "as in --base-url http://127.0.0.1:8080/v1"
    if not model.base_url:
        raise UserError(f"{model.name} needs the address of its server, {example}")
    try:
        parts = urlsplit(model.base_url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        is_valid = False
    if not is_valid or not model.base_url.isprintable() or " " in model.base_url:
        raise UserError(f"the base URL of {model.name} is not an http or https address; write it {example}")
    literal_names = [name for name, value in parse_qsl(parts.query) if not REFERENCE.search(value)]
    if "@" in parts.netloc or any(map(_SECRET_NAME.search, literal_names)):
        raise UserError(
            f"the base URL of {model.name} contains a credential, which would be stored with the run; "
            "put it in the provider's key variable, or write ${VARIABLE} in the query"
        )


def check_settings(model: Model) -> None:
    if model.reasoning and model.reasoning not in _EFFORTS:
        raise build_unknown_name_error("reasoning effort", model.reasoning, _EFFORTS)
    fields = [*model.ListFields(), *model.prices.ListFields()]
    for field, value in fields:
        if isinstance(value, float) and not (math.isfinite(value) and value >= 0):
            raise UserError(f"{field.name} of {model.name} is {value}; give a number that is 0 or more")
    if model.key_variable and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", model.key_variable):
        raise UserError("the key variable is the name of a variable, such as MY_API_KEY, and not the key")
    for name, value in model.headers.items():
        _check_header(name, value)
    if model.extra_body:
        _check_extra_body(model.extra_body, model.max_tokens_field)
    if model.reasoning and model.protocol == PROTOCOL_MESSAGES:
        check_thinking(model)


def _check_header(name: str, value: str) -> None:
    if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
        raise UserError("a header has a character that HTTP does not allow; write it as 'Name: value'")
    if name.lower() in ("host", "content-length", "transfer-encoding"):
        raise UserError(f"the header {name} is derived from the request; remove it")
    if _SECRET_NAME.search(name) and not REFERENCE.search(value):
        raise UserError(
            f"the header {name} would be stored with the run; put its value in a variable "
            f"and write '{name}: ${{VARIABLE}}'"
        )


def _check_extra_body(text: str, max_tokens_field: str) -> None:
    try:
        body = orjson.loads(text)
        orjson.dumps(body)
    except orjson.JSONDecodeError, orjson.JSONEncodeError:
        body = None
    if not isinstance(body, dict):
        raise UserError("""the extra body must be a JSON object, as in '{"top_p": 0.9}'""")
    if secret := _SECRET_FIELD.search(text):
        raise UserError(
            f"{secret[1]} in the extra body would be stored with the run; "
            "put the key in the provider's key variable, or write ${VARIABLE}"
        )
    # Streaming is the default, and may be turned off.
    if not body.get("stream"):
        body.pop("stream", None)
    if conflicts := sorted(body.keys() & _RESERVED_FIELDS):
        raise UserError(f"the extra body may not set {conflicts[0]}, which the benchmark sets; remove it")
    if conflicts := sorted(body.keys() & {*_MAX_TOKENS_FIELDS, max_tokens_field}):
        raise UserError(f"the extra body may not set {conflicts[0]}; use --max-tokens and --max-tokens-field")
