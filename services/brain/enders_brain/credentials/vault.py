"""Encrypted storage for API keys."""

import base64
import hashlib
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from enders_api.v1.model_pb2 import Model
from enders_common.errors import UserError
from enders_common.redaction import read_variable
from enders_common.seeds import derive_id
from enders_common.settings import Settings

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

# A reference with this prefix is read from the vault, and never from the environment.
VAULT_PREFIX = "ENDERS_STORED_"
# Refers to the model's own `api_key`.
VAULT_KEY_VARIABLE = f"{VAULT_PREFIX}KEY"


class Vault:
    """Stores keys received over REST, encrypted on disk. Each is bound to one model name and base URL."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def store_key(self, model: Model, key: str, variable: str = VAULT_KEY_VARIABLE) -> str:
        if not (key.isascii() and key.strip().isprintable()):
            raise UserError(
                "the key contains a character that is not allowed in an HTTP header; copy it again"
            )
        path = self._get_path(model, variable)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as temporary_file:
            temporary_file.write(self._create_cipher().encrypt(key.strip().encode()))
        Path(temporary_file.name).replace(path)
        return path.name

    def read_key(self, model: Model, variable: str = VAULT_KEY_VARIABLE) -> str:
        from cryptography.fernet import InvalidToken

        try:
            return self._create_cipher().decrypt(self._get_path(model, variable).read_bytes()).decode()
        except (OSError, InvalidToken) as error:
            raise UserError(
                f"the key of {model.name} is missing, or ENDERS_VAULT_KEY has changed; register it again"
            ) from error

    def delete_keys(self, model: Model) -> None:
        for variable in (VAULT_KEY_VARIABLE, *model.secret_variables):
            self._get_path(model, variable).unlink(missing_ok=True)

    def _get_path(self, model: Model, variable: str) -> Path:
        # The path does not depend on `key_id`, so that a copied id cannot send the key to another URL.
        suffix = [] if variable == VAULT_KEY_VARIABLE else [variable]
        return self._settings.get_directory("keys") / derive_id(model.name, model.base_url, *suffix)

    def _create_cipher(self) -> Fernet:
        from cryptography.fernet import Fernet

        secret = read_variable("ENDERS_VAULT_KEY") or self._settings.get_secret("vault-key")
        return Fernet(base64.urlsafe_b64encode(hashlib.sha256(secret.encode()).digest()))
