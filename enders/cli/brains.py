"""`enders brains`."""

import os
from typing import Annotated

import typer
from typer import Argument

from enders.cli.options import ModelOptions, RateLimitOptions, expand_option_groups
from enders.cli.shared import (
    EXIT_BAD_INPUT,
    EXIT_INCOMPLETE,
    GatewayUrl,
    Json,
    create_client,
    escape_control_characters,
    print_error,
    print_json,
)
from enders_common.errors import UserError

app = typer.Typer(help="Name models with their settings, and show their health.", rich_markup_mode=None)

Name = Annotated[str, Argument(metavar="NAME")]


@app.command("add")
@expand_option_groups
def add_brain(
    name: Name,
    model: Annotated[str, Argument(metavar="PROVIDER/MODEL")],
    options: ModelOptions,
    rate_limits: RateLimitOptions,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Register a model under a name, or replace that name. With --gateway, --key-variable sends the key."""
    settings = options.to_request_fields() | rate_limits.to_request_fields()
    if gateway and (variable := settings.pop("key_variable")):
        if not os.environ.get(variable):
            raise UserError("--key-variable names a variable that is not set here")
        settings["api_key"] = os.environ[variable]
    with create_client(gateway) as client:
        added = client.brains.add(name, model, **settings)
    if json:
        print_json(added)
    else:
        print(f"{name} is registered; `enders brains check {name}` tests it")


@app.command("list")
def list_brains(gateway: GatewayUrl = None, json: Json = False) -> None:
    """List the registered brains and any others that have been called, with their health."""
    from enders.cli.brain_table import print_brains

    with create_client(gateway) as client:
        (print_json if json else print_brains)(client.brains.list())


@app.command("check")
@expand_option_groups
def check_brain(
    model: Annotated[str, Argument(metavar="NAME|PROVIDER/MODEL")],
    options: ModelOptions,
    rate_limits: RateLimitOptions,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Run the preflight: a tool round trip and a long prompt. It waits for a cold start."""
    with create_client(gateway) as client:
        result = client.brains.check(model, **options.to_request_fields(), **rate_limits.to_request_fields())
    if json:
        print_json(result)
    elif result.ok:
        served = f" as {result.served_model}" if result.served_model else ""
        timing = f"; its first reply took {result.latency_seconds:.2f} s" if result.passed else ""
        lines = [f"{model} is ready{served}{timing}"]
        lines += [f"passed: {message}" for message in result.passed] + [
            f"note: {message}" for message in result.notes
        ]
        print(escape_control_characters("\n".join(lines)))
    if result.problem:
        print_error(result.problem)
        raise typer.Exit(EXIT_BAD_INPUT if result.needs_change else EXIT_INCOMPLETE)


@app.command("remove")
def remove_brain(name: Name, gateway: GatewayUrl = None) -> None:
    """Remove a name and any key stored for it. Its runs are kept."""
    with create_client(gateway) as client:
        client.brains.remove(name)
    print(f"{name} is removed")
