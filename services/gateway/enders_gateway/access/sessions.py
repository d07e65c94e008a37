"""Identifies callers. A browser exchanges a secret or a sign-in link for a session token, a JWT.

The token is sent as a bearer token and never as a cookie, so no other page can make a browser send it.
"""

import asyncio
import hmac
import secrets
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

from enders_api.v1.store_pb2 import Revocation, WriteRequest
from enders_gateway.storage.run_store import RunStore

if TYPE_CHECKING:
    from jwt import Key

# A `player` may take a seat, and a `member` may also launch within the limits.
Role = Literal["anonymous", "player", "member", "operator"]
# The JWT audience. A sign-in link authorizes nothing but its own exchange for a session.
_Audience = Literal["session", "sign-in"]

_LIFETIME_SECONDS: dict[_Audience, int] = {"session": 7 * 24 * 3600, "sign-in": 3600}


@dataclass(frozen=True)
class Caller:
    role: Role = "anonymous"
    # Empty if the caller has no session.
    session_id: str = ""

    @property
    def has_token(self) -> bool:
        return self.role == "operator" and not self.session_id

    @property
    def can_read_error_details(self) -> bool:
        """Other callers receive only an error's public message."""
        return self.role == "operator"


class SessionManager:
    """Changing `token` invalidates every session, and changing `password` invalidates the members'."""

    def __init__(self, token: str, password: str, store: RunStore) -> None:
        self._token, self._password, self._store = token, password, store
        self._redeem_lock = asyncio.Lock()

    def create_session(self, role: Role) -> str:
        return self._encode_token("session", role, secrets.token_hex(12))

    def create_sign_in_link(self) -> str:
        """Returns a single-use token that `redeem_sign_in_link` exchanges for an operator's session."""
        return self._encode_token("sign-in", "operator", secrets.token_hex(12))

    async def redeem_sign_in_link(self, bearer: str) -> str | None:
        """Returns a session token, or None if `bearer` is not a valid, unused link."""
        if not (claims := self._decode_token(bearer, "sign-in")):
            return None
        async with self._redeem_lock:
            if await self._is_revoked(claims):
                return None
            await self._revoke_token(claims)
        # If two replicas redeem one link at once, both get the same session, which one sign-out revokes.
        return self._encode_token("session", "operator", f"{claims['jti']}-session")

    async def authenticate_caller(self, bearer: str) -> Caller:
        """Reads the store for each session token, so that a sign-out applies to every replica at once."""
        if _is_equal(bearer, self._token):
            return Caller("operator")
        if (claims := self._decode_token(bearer, "session")) and not await self._is_revoked(claims):
            return Caller(claims["role"], claims["jti"])
        return Caller()

    async def revoke_session(self, bearer: str) -> None:
        if (claims := self._decode_token(bearer, "session")) and not await self._is_revoked(claims):
            await self._revoke_token(claims)

    def is_password(self, candidate: str) -> bool:
        return bool(self._password) and _is_equal(candidate, self._password)

    def create_run_id(self, environment: str, caller: Caller, request_key: str = "") -> str:
        """Returns a run id that ends in an HMAC of the caller's session id.

        Ownership can thus be verified after a restart, without storing or revealing the session id. One
        session gets the same id for the same `request_key`, and a random id if that is empty.
        """
        prefix = (
            f"{environment}-{self._sign_run_id(request_key, caller) if request_key else secrets.token_hex(4)}"
        )
        return prefix + self._sign_run_id(prefix, caller)

    def is_run_owner(self, run_id: str, caller: Caller) -> bool:
        return caller.role == "operator" or _is_equal(run_id[-8:], self._sign_run_id(run_id[:-8], caller))

    def _sign_run_id(self, prefix: str, caller: Caller) -> str:
        return hmac.new(
            f"run {self._token}".encode(), f"{caller.session_id} {prefix}".encode(), "sha256"
        ).hexdigest()[:8]

    async def _is_revoked(self, claims: dict[str, Any]) -> bool:
        return await self._store.is_token_revoked(claims["jti"])

    async def _revoke_token(self, claims: dict[str, Any]) -> None:
        revocation = Revocation(token_id=claims["jti"], expires_at=claims["exp"])
        await self._store.write_batch(WriteRequest(revocations=[revocation]))

    def _encode_token(self, audience: _Audience, role: Role, token_id: str) -> str:
        import jwt

        expires_at = int(time.time()) + _LIFETIME_SECONDS[audience]
        claims = {"aud": audience, "role": role, "jti": token_id, "exp": expires_at}
        return jwt.encode(claims, self._derive_signing_key(role))

    def _decode_token(self, bearer: str, audience: _Audience) -> dict[str, Any] | None:
        if not bearer:
            return None
        import jwt

        try:
            # The role selects the signing key, so an altered role fails verification.
            role = jwt.decode(bearer, options={"verify_signature": False}).get("role")
            if role not in get_args(Role):
                return None
            key = self._derive_signing_key(str(role))
            return jwt.decode(bearer, key, options={"require": ["exp", "jti"]}, audience=audience)
        except jwt.InvalidTokenError:
            return None

    def _derive_signing_key(self, role: str) -> Key:
        import jwt

        context = f"session {role} {self._password if role == 'member' else ''}"
        return jwt.Key.from_secret(hmac.digest(self._token.encode(), context.encode(), "sha256"), "HS256")


def _is_equal(candidate: str, expected: str) -> bool:
    return hmac.compare_digest(candidate.encode(), expected.encode())
