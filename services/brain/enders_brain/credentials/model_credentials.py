"""A model's credentials: loaded from variables or the vault, and redacted from provider responses."""

import re
from functools import partial

from enders_api.v1.model_pb2 import Model
from enders_brain.credentials.vault import VAULT_PREFIX, Vault
from enders_brain.providers.presets import A2A_PRESET, PRESETS
from enders_common import redaction
from enders_common.errors import UserError
from enders_common.redaction import REDACTED, REFERENCE, read_variable


class Credentials:
    """A model's key, and its headers, base URL and extra body with their references expanded."""

    def __init__(self, model: Model, vault: Vault) -> None:
        self.key = ""
        if model.key_id:
            self.key = _validate_secret(vault.read_key(model), f"the key of {model.name}", model)
        elif model.key_variable:
            preset, key = PRESETS.get(model.provider, A2A_PRESET), read_variable(model.key_variable)
            if key or preset.needs_key or model.key_variable != preset.key_variable:
                self.key = _validate_secret(key, model.key_variable, model)
        header_variables = [
            match[1] for value in model.headers.values() for match in REFERENCE.finditer(value)
        ]
        values = {
            name: _validate_secret(
                vault.read_key(model, name) if name.startswith(VAULT_PREFIX) else read_variable(name),
                name,
                model,
            )
            for name in (*header_variables, *model.secret_variables)
        }
        expand = partial(redaction.expand_references, values=values)
        self.headers = {name.lower(): expand(value) for name, value in model.headers.items()}
        self.base_url = expand(model.base_url)
        self.extra_body = redaction.map_json_strings(model.extra_body, expand)
        secrets = set(filter(None, [self.key, *values.values()]))
        self._placeholders = set(filter(redaction.is_placeholder, secrets))
        self._keys = secrets - self._placeholders
        self.keys_in_reply = [key for key in self._keys if not redaction.is_placeholder(key, in_prose=True)]

    def redact_body(self, body: bytes) -> bytes:
        """Redacts keys from a response body, except values that a model could generate by coincidence."""
        keys = self.keys_in_reply
        if not (keys and (redaction.may_contain_key(body, keys) or b"\\u00" in body or b"%" in body)):
            return body
        # Keys are ASCII, and Latin-1 round-trips any bytes.
        return redaction.redact_keys(body.decode("latin-1"), keys).encode("latin-1")

    def redact_message(self, message: str) -> str:
        """Redacts keys from an error message, including placeholder keys that appear as whole words."""
        message = redaction.redact_keys(message, self._keys)
        for placeholder in self._placeholders:
            message = re.sub(rf"(?<!\w){re.escape(placeholder)}(?!\w)", REDACTED, message)
        return message


def _validate_secret(value: str, source: str, model: Model) -> str:
    if not value:
        raise UserError(f"{model.name} needs a key; set {source} in the environment or in .env")
    if not (value.isascii() and value.isprintable()):
        raise UserError(f"{source} contains a character that is not allowed in an HTTP header; copy it again")
    return value
