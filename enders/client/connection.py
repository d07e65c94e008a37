"""The client's HTTP connection to an embedded or remote gateway."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import httpx
from pydantic import BaseModel

from enders_common.errors import ConflictError, NotFoundError, ServiceError, UserError
from enders_common.settings import load_settings

if TYPE_CHECKING:
    from enders.runtime.services import EmbeddedServices


class Connection:
    def __init__(
        self, gateway: str | None = None, *, token: str | None = None, home: Path | str | None = None
    ):
        settings = load_settings(Path(home) if home else None)
        self._embedded: EmbeddedServices | None = None
        with ExitStack() as stack:
            if gateway:
                url, transport = _parse_gateway_url(gateway), None
                # The token that is generated in the data directory is sent only to a local gateway.
                if not token and (settings.token or url.host in ("localhost", "127.0.0.1", "::1")):
                    token = settings.get_operator_token()
            else:
                from enders.runtime.background import run_in_background
                from enders.runtime.services import run_all_services

                path = f"{stack.enter_context(tempfile.TemporaryDirectory(prefix='enders-'))}/gateway"
                listener = stack.enter_context(socket.create_server(path, family=socket.AF_UNIX))
                self._embedded = stack.enter_context(run_in_background(run_all_services(settings, listener)))
                url, transport = httpx.URL("http://localhost"), httpx.HTTPTransport(uds=path, verify=False)
                token = settings.get_operator_token()
            self._http = stack.enter_context(
                httpx.Client(
                    base_url=url,
                    transport=transport,
                    # Loading the CA certificates takes a tenth of a short command's run time.
                    verify=url.scheme == "https",
                    headers={b"Authorization": f"Bearer {token}".encode()} if token else {},
                    timeout=httpx.Timeout(None, connect=5),
                )
            )
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the embedded services. Their active runs stop and can be resumed."""
        self._stack.close()

    def call(self, method: str, path: str, **request: Any) -> Any:
        """Sends a REST request and returns the decoded JSON response."""
        with self._open_response(method, path, **request) as response:
            return response.json() if response.read() else None

    def _stream_chunks(self, path: str, **params: Any) -> Iterator[bytes]:
        with self._open_response("GET", path, params=params) as file:
            yield from file.iter_bytes()

    def _stream_rows[Body: BaseModel](self, row: type[Body], path: str, **params: Any) -> Iterator[Body]:
        # Not `iter_lines`, which also splits at U+2028 and similar characters inside model output.
        remainder = b""
        for chunk in self._stream_chunks(path, **params):
            *lines, remainder = (remainder + chunk).split(b"\n")
            yield from map(row.model_validate_json, lines)

    @contextmanager
    def _open_response(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        url = self._http.base_url
        try:
            with self._http.stream(method, path, **request) as response:
                if not response.is_success:
                    response.read()
                    raise _build_response_error(response)
                yield response
        except httpx.ConnectError as error:
            raise UserError(
                f"cannot connect to a gateway at {url}; start `enders serve`, or check the URL"
            ) from error
        except httpx.TransportError as error:
            raise ServiceError(f"lost the connection to the gateway at {url}: {error}") from error


def _parse_gateway_url(text: str) -> httpx.URL:
    try:
        if (url := httpx.URL(text)).scheme in ("http", "https") and url.host:
            return url
    except httpx.InvalidURL:
        pass
    raise UserError(f"{text!r} is not a gateway URL; expected one like http://127.0.0.1:7600")


def _build_response_error(response: httpx.Response) -> Exception:
    try:
        detail = str(response.json()["detail"])
    except ValueError, KeyError, TypeError:
        detail = f"{response.url} returned {response.status_code} {response.reason_phrase}"
    error_types = {404: NotFoundError, 409: ConflictError}
    return error_types.get(response.status_code, ServiceError if response.is_server_error else UserError)(
        detail
    )
