"""Applies the model settings of a request to each model that it names."""

import json
from collections.abc import Collection

from enders_api.v1.model_pb2 import Model
from enders_common.errors import UserError
from enders_common.serialization.messages import fill_message
from enders_gateway.requests.models import ModelSettings

_PROVIDERS_WITHOUT_ENDPOINT = ("scripted", "python", "mcp", "human")
# These determine where a key is sent, so they must never apply to another provider's model.
_ENDPOINT_FIELDS = {"base_url", "key_variable", "headers", "protocol"}
# `${VARIABLE}` references are expanded in these.
_EXPANDED_FIELDS = {"base_url", "extra_body", "headers"}


def build_model(name: str, settings: ModelSettings, run_model_names: Collection[str] = ()) -> Model:
    fields = set(ModelSettings.model_fields)
    if any(getattr(settings, field) for field in _ENDPOINT_FIELDS) and not _is_endpoint_target(
        name, run_model_names
    ):
        fields -= _ENDPOINT_FIELDS
    values = settings.model_dump(include=fields)
    model = Model(name=name, headers=values.pop("headers", {}))
    fill_message(
        model, values | {"extra_body": json.dumps(settings.extra_body) if settings.extra_body else None}
    )
    return model


def get_verbatim_fields(request: ModelSettings) -> dict[str, str]:
    """Returns, as JSON, the fields of `request` in which a key cannot be replaced with a reference."""
    values = request.model_dump(mode="json", exclude=_EXPANDED_FIELDS | {"api_key"}, exclude_defaults=True)
    return {name: json.dumps(value) for name, value in (values | {"headers": list(request.headers)}).items()}


def _is_endpoint_target(name: str, run_model_names: Collection[str]) -> bool:
    providers = {
        other_name.partition("/")[0] for other_name in run_model_names if "/" in other_name
    }.difference(_PROVIDERS_WITHOUT_ENDPOINT)
    if len(providers) < 2:
        return True
    if "openai-compatible" not in providers:
        raise UserError(
            f"one address, key or set of headers cannot serve {' and '.join(sorted(providers))}; "
            "register each model with `enders brains add`"
        )
    return name.startswith("openai-compatible/")
