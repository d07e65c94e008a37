"""Resolves a model name and partial settings to a validated `Model` with all defaults applied."""

from enders_api.v1.brain_pb2 import ResolveRequest
from enders_api.v1.model_pb2 import (
    ACTION_MODE_TOOLS,
    BRAIN_KIND_A2A,
    BRAIN_KIND_MODEL,
    BRAIN_KIND_SCRIPTED,
    PROTOCOL_CHAT,
    PROTOCOL_RESPONSES,
    Model,
)
from enders_brain import model_validation
from enders_brain.agents import external
from enders_brain.credentials.model_credentials import Credentials
from enders_brain.credentials.references import REMOTE_REFERENCE_MESSAGE, declare_references, replace_keys
from enders_brain.credentials.vault import Vault
from enders_brain.providers.presets import A2A_PRESET, PRESETS, Preset, get_default_protocol
from enders_common import redaction
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.plugin.scripts import parse_profile
from enders_common.redaction import REFERENCE, read_variable

_DEFAULT_MAX_TOKENS = 8192
_DEFAULT_RETRY_SECONDS = 60
# These providers cost nothing. Other external agents may call models, so their price is unknown.
_FREE_PROVIDERS = ("scripted", "human")
# A run cannot override these fields of a registered brain, because its key is bound to them.
_REGISTERED_FIELDS = ("base_url", "key_variable", "headers", "protocol")
# The other settings shape requests to a provider, which an A2A agent makes itself.
_A2A_FIELDS = {
    *("name", "provider", "model_id", "version", "timeout_seconds"),
    *("base_url", "headers", "key_variable", "key_id", "secret_variables"),
}


def resolve_model(
    request: ResolveRequest, vault: Vault, external_agents: external.ExternalAgentRegistry
) -> Model:
    model = _merge_with_registered(request)
    if model.provider == "a2a":
        model, preset = _build_a2a_model(model), A2A_PRESET
    elif model.provider in PRESETS:
        _apply_defaults(model, preset := PRESETS[model.provider])
    else:
        redaction.require_no_keys(request.verbatim_fields, redaction.get_configured_keys())
        return _resolve_agent(model, external_agents)
    model_validation.check_settings(model)
    if not request.HasField("registered"):
        _select_url_and_key(model, preset, request)
    declare_references(model, request)
    replace_keys(model, request, vault)
    if request.key:
        model.key_variable = ""
        model.key_id = vault.store_key(model, request.key)
    elif not request.defers_key:
        Credentials(model, vault)
    return model


def _merge_with_registered(request: ResolveRequest) -> Model:
    requested = Model()
    requested.CopyFrom(request.model)
    if request.HasField("registered"):
        message_fields = [field.name for field, _ in request.registered.ListFields() if field.message_type]
        for name in (*_REGISTERED_FIELDS, *message_fields):
            requested.ClearField(name)  # type: ignore[arg-type]
    model = Model.FromString(request.registered.SerializeToString() + requested.SerializeToString())
    if not model.provider:
        model.provider, _, model.model_id = model.name.partition("/")
    if not model.model_id.strip():
        raise UserError(
            f"unknown model {model.provider!r}; write provider/model, as in scripted/reference, "
            "or register the name with `enders brains add`"
        )
    return model


def _resolve_agent(requested: Model, external_agents: external.ExternalAgentRegistry) -> Model:
    """Resolves a scripted or external agent, discarding the settings that apply only to providers."""
    model = Model(name=requested.name, provider=requested.provider, model_id=requested.model_id)
    if model.provider in _FREE_PROVIDERS:
        model.prices.SetInParent()
    if model.provider == "scripted":
        parse_profile(model.model_id)
        model.kind = BRAIN_KIND_SCRIPTED
    elif model.provider in external.EXTERNAL_BRAIN_KINDS:
        model.kind = external.EXTERNAL_BRAIN_KINDS[model.provider]
        model.MergeFrom(external_agents.get_model(model.name))
        if model.has_tool_loop:
            model.timeout_seconds = requested.timeout_seconds
    else:
        raise build_unknown_name_error(
            "provider", model.provider, [*PRESETS, "a2a", "scripted", *external.EXTERNAL_BRAIN_KINDS]
        )
    return model


def _build_a2a_model(requested: Model) -> Model:
    fields = {field.name: value for field, value in requested.ListFields() if field.name in _A2A_FIELDS}
    return Model(**fields, kind=BRAIN_KIND_A2A, has_tool_loop=True)


def _apply_defaults(model: Model, preset: Preset) -> None:
    model.kind = BRAIN_KIND_MODEL
    model.protocol = model.protocol or get_default_protocol(model)
    model.action_mode = model.action_mode or ACTION_MODE_TOOLS
    model.max_tokens = model.max_tokens or _DEFAULT_MAX_TOKENS
    model.retry_seconds = model.retry_seconds or _DEFAULT_RETRY_SECONDS
    fields = {PROTOCOL_CHAT: preset.max_tokens_field, PROTOCOL_RESPONSES: "max_output_tokens"}
    model.max_tokens_field = model.max_tokens_field or fields.get(model.protocol) or "max_tokens"


def _select_url_and_key(model: Model, preset: Preset, request: ResolveRequest) -> None:
    default_url = (read_variable(f"{preset.prefix}_BASE_URL") or preset.base_url).rstrip("/")
    model.base_url = model.base_url.strip().rstrip("/") or default_url
    model_validation.check_base_url(model)
    if not request.trusts_base_url:
        if model.key_variable or any(
            map(REFERENCE.search, [request.model.base_url, *model.headers.values()])
        ):
            raise UserError(REMOTE_REFERENCE_MESSAGE)
        if model.base_url != default_url:
            if preset.needs_key and not request.key:
                raise UserError(
                    f"the server's {preset.key_variable} goes only to its own provider; "
                    "register this address at /v1/brains with an `api_key`"
                )
            return
    model.key_variable = model.key_variable or preset.key_variable
