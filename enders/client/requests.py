"""Builds the paths and bodies of the client's REST requests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from enders_common.errors import UserError, format_first_error
from enders_common.plugin.options import get_path_options
from enders_common.plugin.registry import get_environment, resolve_environment
from enders_gateway.requests.runs import RunRequest


def build_path(*parts: str) -> str:
    if not all(part.strip(".") for part in parts):
        raise UserError(
            f"the id is empty; `enders {'brains list' if parts[0] == 'brains' else 'runs'}` lists them"
        )
    return "/v1/" + "/".join(quote(part.replace("/", " "), safe="", errors="replace") for part in parts)


def build_request_body(request: type[BaseModel], **fields: Any) -> dict[str, Any]:
    """Validates `fields` in the client, so that errors do not depend on the gateway. None means unset."""
    try:
        validated = request(**{name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        raise UserError(format_first_error(error.errors())) from None
    return validated.model_dump(exclude_defaults=True)


def build_run_body(environment: str | Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """Replaces each path in `options` by its contents, and runs the plug-in's checks."""
    name, paths = resolve_environment(environment)
    plugin, fields = get_environment(name), {**options, **paths}
    for field, from_path in get_path_options(plugin.options_model).items():
        if isinstance(fields.get(field), str | Path):
            fields[field] = from_path.read(Path(fields[field]))
    body = build_request_body(RunRequest, environment=plugin.name, **fields)
    request = RunRequest.model_validate(body)
    plugin.check_options(request.options, range(request.seed, request.seed + (request.seeds or 1)))
    return body
