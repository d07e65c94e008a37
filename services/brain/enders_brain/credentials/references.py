"""Keeps API keys out of a model's stored settings by replacing them with `${VARIABLE}` references."""

from contextlib import suppress

from enders_api.v1.brain_pb2 import ResolveRequest
from enders_api.v1.model_pb2 import Model
from enders_brain.credentials.vault import VAULT_KEY_VARIABLE, VAULT_PREFIX, Vault
from enders_common import redaction
from enders_common.errors import UserError
from enders_common.redaction import REFERENCE

REMOTE_REFERENCE_MESSAGE = "a remote caller may not name the server's variables; register an `api_key`"


def declare_references(model: Model, request: ResolveRequest) -> None:
    """Sets `secret_variables`. In the extra body, only an upper-case name is a reference."""
    given_names = [match[1] for match in REFERENCE.finditer(request.model.extra_body) if match[1].isupper()]
    if given_names and not request.trusts_base_url:
        raise UserError(REMOTE_REFERENCE_MESSAGE)
    allowed_names = {*request.registered.secret_variables, *given_names}
    if not request.HasField("registered"):
        allowed_names.update(match[1] for match in REFERENCE.finditer(model.base_url))
    settings = " ".join([model.base_url, model.extra_body, *model.headers.values()])
    model.secret_variables[:] = sorted(allowed_names & {match[1] for match in REFERENCE.finditer(settings)})


def replace_keys(model: Model, request: ResolveRequest, vault: Vault) -> None:
    """Replaces each known key in the settings with a reference, and refuses one anywhere else."""
    keys = redaction.get_configured_keys(redaction.get_key_variables(model))
    own_key = request.key.strip()
    if model.key_id and not own_key:
        # `Credentials` reports a missing key once it is needed.
        with suppress(UserError):
            own_key = vault.read_key(model)
    vault_keys = {} if redaction.is_placeholder(own_key) else {VAULT_KEY_VARIABLE: own_key}
    redaction.require_no_keys(request.verbatim_fields, vault_keys | keys)
    if not request.trusts_base_url:
        # A reference to the environment would send the variable's future values to the caller's address.
        keys = {
            (name if name == model.key_variable else VAULT_PREFIX + name): key for name, key in keys.items()
        }
    keys = vault_keys | keys
    declared_names = set(model.secret_variables)
    redaction.replace_keys_with_references(model, keys)
    # A key that is a JSON number has no string to replace.
    redaction.require_no_keys({"extra_body": model.extra_body}, keys)
    for name in set(model.secret_variables) - declared_names:
        if name.startswith(VAULT_PREFIX):
            vault.store_key(model, keys[name], name)
