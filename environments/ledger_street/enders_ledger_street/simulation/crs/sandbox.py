"""The HTTP client for the CRS sandbox. All requests share one login."""

import asyncio
import hmac
import re
from pathlib import Path
from typing import NamedTuple

import httpx
from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from enders_api.v1.desk_file_pb2 import DeskResult
from enders_common.errors import UserError
from enders_common.settings import Settings
from enders_ledger_street.simulation.crs.faults import build_episode_fault, build_run_fault
from enders_ledger_street.simulation.crs.products import PATHS, build_request_body, read_personas
from enders_ledger_street.simulation.crs.replies import parse_reply

_MAX_CONCURRENT_REQUESTS = 4
_TIMEOUT_SECONDS = 60


class Answer(NamedTuple):
    result: DeskResult
    request_id: str


class _Account(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CRS_",
        env_ignore_empty=True,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        extra="ignore",
    )

    username: str = ""
    password: SecretStr = SecretStr("")
    personas: Path | None = None
    base_url: str = "https://api-sandbox.stitchcredit.com/api"
    # Configurable, because published sources disagree on this path.
    experian_path: str = PATHS["experian"]


class SandboxClient:
    def __init__(self, settings: Settings) -> None:
        """Raises UserError. Nothing is sent until `fetch_answer`."""
        self._account = account = _Account()
        if not (account.username and account.password and account.personas):
            raise UserError(
                "the CRS sandbox needs CRS_USERNAME, CRS_PASSWORD and CRS_PERSONAS; or give --snapshot"
            )
        self._personas = read_personas(account.personas)
        login = f"{account.base_url}\0{account.username}\0{account.password.get_secret_value()}"
        digest = hmac.new(settings.get_secret("crs-salt").encode(), login.encode(), "sha256").hexdigest()
        # CRS disables an account after repeated failures, so a rejected login is recorded on disk.
        self._rejection_path = settings.get_directory() / f"crs-refused-{digest[:16]}"
        self._paths = PATHS | {"experian": account.experian_path}
        self._tls = httpx.create_ssl_context()
        self._semaphore = asyncio.Semaphore(_MAX_CONCURRENT_REQUESTS)
        self._login: asyncio.Task[str] | None = None
        self._has_renewed = False

    @property
    def queries(self) -> list[tuple[str, str]]:
        """Every (persona, product) pair that can be queried."""
        return [(persona, product) for persona in self._personas for product in PATHS]

    async def fetch_answer(self, persona: str, product: str) -> Answer:
        """Raises FaultError."""
        if persona not in self._personas:
            raise build_run_fault(f"{self._account.personas} has no persona {persona}; add it")
        body = build_request_body(product, self._personas[persona])
        try:
            response = await self._post_authenticated(self._paths[product], body)
            if not response.is_success:
                raise ValueError(_describe_error(response))
            result = parse_reply(product, response.json())
        except (httpx.HTTPError, ValueError) as error:
            raise build_episode_fault(
                f"CRS gave no usable {product} answer for {persona}: {str(error) or type(error).__name__}"
            ) from None
        return Answer(result, response.headers.get("RequestID", ""))

    async def _post_authenticated(self, path: str, body: object) -> httpx.Response:
        login = self._login = self._login or asyncio.create_task(self._log_in())
        response = await self._post_json(path, body, await asyncio.shield(login))
        # A 401 is an expired token or a product that is not enabled, so only one new login is tried.
        if response.status_code == 401 and not self._has_renewed:
            self._has_renewed, self._login = True, asyncio.create_task(self._log_in())
        if response.status_code == 401 and self._login is not login:
            response = await self._post_json(path, body, await asyncio.shield(self._login))
        return response

    async def _log_in(self) -> str:
        advice = (
            f"correct CRS_USERNAME or CRS_PASSWORD, or delete {self._rejection_path} to try the same again"
        )
        if self._rejection_path.exists():
            raise build_run_fault(f"CRS refused this login before, so it was not sent; {advice}")
        login = {"username": self._account.username, "password": self._account.password.get_secret_value()}
        try:
            response = await self._post_json("/users/login", login)
            if response.is_client_error:
                self._rejection_path.touch()
                raise build_run_fault(f"CRS refused the login ({_describe_error(response)}); {advice}")
            return str(response.raise_for_status().json()["token"])
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
            failure = f"the login at {self._account.base_url} failed with {type(error).__name__}"
            raise build_run_fault(f"{failure}, and was not tried again", needs_change=False) from None

    async def _post_json(self, path: str, body: object, token: str = "") -> httpx.Response:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with self._semaphore, httpx.AsyncClient(verify=self._tls, timeout=_TIMEOUT_SECONDS) as http:
            return await http.post(self._account.base_url.rstrip("/") + path, json=body, headers=headers)


def _describe_error(response: httpx.Response) -> str:
    """Includes only the status and error codes, because a message might contain the credentials."""
    return " ".join([f"HTTP {response.status_code}", *dict.fromkeys(re.findall(r"CRS\d{3}", response.text))])
