"""Runs whose id is a hash of their options, so that a repeated request resumes or reuses the run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

from enders.client import Client
from enders.client.requests import build_request_body
from enders_api.schemas import RunSummary
from enders_api.v1.environment_pb2 import PlanResponse
from enders_common.errors import NotFoundError, UserError
from enders_common.plugin.options import get_path_options
from enders_common.plugin.registry import get_environment, load_scoring
from enders_common.seeds import derive_id
from enders_common.settings import load_settings
from enders_gateway.requests.runs import RunRequest
from enders_gateway.runs.launch import build_setup

WaitFunction = Callable[[Client, str], RunSummary]


def get_or_launch_run(
    client: Client, wait: WaitFunction, name: str, identity: object, **options: Any
) -> RunSummary:
    """`identity` is added to the hash, to distinguish brains that were registered under the same name."""
    options = read_path_options(options["environment"], options)
    versions = plan_run(options).rules_version, load_scoring(options["environment"]).version
    parts = [identity, options, *versions]
    run_id = f"train-{derive_id(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS).decode())[:12]}"
    try:
        existing = client.summary(run_id)
    except NotFoundError:
        client.launch(run_id=run_id, name=name, **options)
    else:
        if existing.status != "complete":
            _require_unchanged_base_urls(client, existing)
            client.relaunch(run_id)
    run = wait(client, run_id)
    if run.needs_change:
        raise UserError("; ".join(run.problems))
    return run


def plan_run(options: dict[str, Any]) -> PlanResponse:
    """Validate `options` and list the run's tasks. Unlike an estimate, this needs no scripted agent."""
    request = RunRequest.model_validate(build_request_body(RunRequest, **options))
    environment = get_environment(request.environment)
    return environment.create_simulation(load_settings(None)).create_plan(build_setup(request))


def read_path_options(environment: str, options: dict[str, Any]) -> dict[str, Any]:
    """Drop unset options, and replace paths with file contents so that the run id depends on them."""
    readers = get_path_options(get_environment(environment).options_model)
    return {
        name: readers[name].read(value) if name in readers and isinstance(value, Path) else value
        for name, value in options.items()
        if value is not None
    }


def get_brain_settings(client: Client, name: str) -> dict[str, Any]:
    """Return the current settings of a registered brain. A built-in or `provider/model` name has none."""
    return next((brain.settings for brain in client.brains.list() if brain.name == name), {})


def _require_unchanged_base_urls(client: Client, run: RunSummary) -> None:
    """A run keeps its original base URL, where a different server may now be listening."""
    for model in run.models:
        original_url = model.get("base_url")
        if get_brain_settings(client, model["name"]).get("base_url", original_url) != original_url:
            raise UserError(
                f"{run.run_id} was started with {model['name']} at {original_url}; "
                f"give that --port again, or `enders delete {run.run_id}` to start over"
            )
