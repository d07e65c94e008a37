"""Groups of options that several commands take. Each becomes request fields of the same names."""

import inspect
import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields, is_dataclass
from functools import wraps
from typing import Annotated, Any, Literal

from typer import Option, Typer
from typer.main import get_command

from enders_common.errors import UserError

Command = Callable[..., None]


def _create_option(metavar: str, help_text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help_text)


@dataclass
class RateLimitOptions:
    timeout_seconds: Annotated[
        float | None, _create_option("SECONDS", "The timeout of one model call.", "--timeout")
    ] = None
    retry_seconds: Annotated[
        float | None, _create_option("N", "How long to keep retrying.  [default: 60]")
    ] = None
    requests_per_minute: Annotated[
        float | None, _create_option("N", "The maximum number of requests per minute.", "--rpm")
    ] = None
    max_in_flight: Annotated[int | None, _create_option("N", "The maximum number of concurrent calls.")] = (
        None
    )

    def to_request_fields(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class ModelOptions:
    base_url: Annotated[str | None, _create_option("URL", "Where the model is served.")] = None
    key_variable: Annotated[str | None, _create_option("NAME", "Overrides the API key's variable.")] = None
    protocol: Annotated[
        Literal["chat", "responses", "messages"] | None, Option(help="Overrides the provider's default.")
    ] = None
    action_mode: Annotated[
        Literal["tools", "json"] | None, Option(help="json is for models without tool calls.")
    ] = None
    max_tokens: Annotated[int | None, _create_option("N", "The token limit of a reply.  [default: 8192]")] = (
        None
    )
    max_tokens_field: Annotated[str | None, _create_option("NAME", "The request field for that limit.")] = (
        None
    )
    temperature: Annotated[float | None, Option(help="Sent only if given.")] = None
    reasoning: Annotated[
        str | None, _create_option("EFFORT", "off, minimal, low, medium, high, xhigh or max.")
    ] = None
    extra_body: Annotated[str | None, _create_option("JSON", "Merged into every request.")] = None
    header: Annotated[list[str] | None, _create_option("'NAME: VALUE'", "Write a secret as ${VARIABLE}.")] = (
        None
    )
    price: Annotated[
        str | None,
        _create_option("IN,OUT", "Dollars for a million tokens; optionally also ,CACHED,CACHE_WRITE."),
    ] = None
    quantization: Annotated[str | None, _create_option("TEXT", "Recorded with the run.")] = None
    version: Annotated[str | None, _create_option("TEXT", "Recorded with the run.", "--brain-version")] = None

    def to_request_fields(self) -> dict[str, Any]:
        values = asdict(self)
        values["headers"] = dict(map(_parse_header, values.pop("header") or []))
        values["prices"] = None if values.pop("price") is None else _parse_prices(str(self.price))
        values["extra_body"] = None if self.extra_body is None else _parse_extra_body(self.extra_body)
        return values


def expand_option_groups(command: Command) -> Command:
    """Replaces each dataclass parameter of `command` by one option for each of its fields."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)
    _require_unique(parameter.name for parameter in parameters)

    @wraps(command, assigned=("__name__", "__doc__"))
    def call_with_groups(**values: Any) -> None:
        instances = {
            name: group(**{field.name: values.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**instances, **values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    call_with_groups.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    return call_with_groups


def _require_unique(option_names: Iterable[str]) -> None:
    for name, count in Counter(option_names).items():
        if count > 1:
            raise UserError(f"an environment declares the option {name!r}, which is already in use")


def _parse_header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise UserError("--header takes a name and a value, as in --header 'X-Team: evals'")
    return name, value


def _parse_prices(text: str) -> dict[str, float]:
    try:
        amounts = [float(amount) for amount in text.split(",")]
    except ValueError:
        amounts = []
    if not 2 <= len(amounts) <= 4:
        raise UserError("--price takes dollars for a million input and output tokens, as in --price 3,15")
    return dict(zip(("input", "output", "cached_input", "cache_write"), amounts, strict=False))


def _parse_extra_body(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except ValueError, RecursionError:
        pass
    raise UserError("""--extra-body takes a JSON object, as in --extra-body '{"top_p": 0.9}'""")


def build_command(name: str, function: Command, help_text: str | None = None) -> Any:
    """Builds a command whose options depend on the installed environments."""
    app = Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, help=help_text)(expand_option_groups(function))
    command = get_command(app)
    _require_unique(flag for option in command.params for flag in option.opts)
    return command
