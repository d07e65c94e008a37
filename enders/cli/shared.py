"""The options, exit statuses and output helpers that all commands share."""

import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from enders.client import Client

EXIT_GATE_FAILED, EXIT_BAD_INPUT, EXIT_INCOMPLETE = 1, 2, 3

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value to stdout.")]
GatewayUrl = Annotated[
    str | None,
    typer.Option("--gateway", metavar="URL", help="Use a running gateway instead of this process."),
]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def create_client(gateway: str | None) -> Client:
    from enders.client import Client

    return Client(gateway)


def escape_control_characters(text: str) -> str:
    """Prevents text from models and providers from injecting terminal escape sequences."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def print_error(message: str) -> None:
    from enders_common.redaction import redact_configured_keys

    message = redact_configured_keys(message)
    print(f"error: {escape_control_characters(' '.join(message.split()))}", file=sys.stderr)


def print_json(value: object) -> None:
    from pydantic_core import to_json

    sys.stdout.buffer.write(to_json(value, indent=2) + b"\n")


def split_comma_lists(values: list[str] | None) -> list[str]:
    """Flattens an option that may be repeated, contain comma-separated values, or both."""
    return [item.strip() for value in values or [] for item in value.split(",") if item.strip()]
