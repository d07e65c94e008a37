"""`enders serve` and `enders service`."""

import signal
import socket
import sys
from contextlib import AbstractAsyncContextManager, suppress
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from enders_common.errors import UserError

if TYPE_CHECKING:
    from enders_common.settings import Settings
    from enders_gateway.access.settings import SiteSettings

Host = Annotated[str, Option(help="Anyone who can reach this address may watch, unless --private.")]
Port = Annotated[int, Option(min=0, max=65535, help="For REST and the viewer. 0 selects a free port.")]
Private = Annotated[bool, Option("--private", help="Reading needs the token or the run password too.")]

DEFAULT_PORT = 7600


def serve_all_services(host: Host = "127.0.0.1", port: Port = DEFAULT_PORT, private: Private = False) -> None:
    """Serve the viewer and the REST API. All five services run in this process."""
    from enders.runtime.services import run_all_services

    settings, site_settings, listener = (
        start_telemetry("all"),
        _load_site_settings(private),
        _create_listener(host, port),
    )
    _serve_until_interrupted(
        run_all_services(settings, listener, site_settings), _format_startup_notice(settings, listener)
    )


def serve_one_service(
    name: Annotated[Literal["world", "desk", "brain", "verifier", "gateway"], Argument(metavar="NAME")],
    host: Host = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    private: Private = False,
) -> None:
    """Run one service: world, desk, brain, verifier or gateway. ENDERS_<NAME>_ADDRESS says where each is."""
    from enders.runtime.backends import ServiceAddresses, run_backend
    from enders.runtime.services import run_gateway

    settings = start_telemetry(name)
    addresses = ServiceAddresses.from_settings(settings)
    if name == "gateway":
        site_settings, listener = _load_site_settings(private), _create_listener(host, port)
        _serve_until_interrupted(
            run_gateway(settings, addresses, listener, site_settings),
            _format_startup_notice(settings, listener),
        )
    else:
        _serve_until_interrupted(
            run_backend(name, settings, addresses), f"{name} is serving on {addresses.by_service[name]}"
        )


def start_telemetry(service: str) -> Settings:
    """Starts logging and the metrics server, for a non-interactive process."""
    from prometheus_client import start_http_server

    from enders_common.logs import start_logging
    from enders_common.settings import load_settings

    settings = load_settings()
    start_logging(settings, service)
    if address := settings.metrics_address:
        host, _, port = address.rpartition(":")
        try:
            start_http_server(int(port), host.strip("[]"))
        except (OSError, OverflowError) as error:
            raise UserError(f"ENDERS_METRICS_ADDRESS: cannot listen on {address}: {error}") from error
    return settings


def _load_site_settings(private: bool) -> SiteSettings:
    from enders_gateway.access.settings import SiteSettings

    site_settings = SiteSettings.load_from_environment()
    site_settings.private |= private
    return site_settings


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(f"cannot listen on {host}:{port}: {error.strerror}; choose another --port") from error


def _format_startup_notice(settings: Settings, listener: socket.socket) -> str:
    from enders_gateway.access.sessions import SessionManager
    from enders_gateway.api import static_files
    from enders_gateway.storage.run_store import RunStore

    host, port = listener.getsockname()[:2]
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    token = "ENDERS_TOKEN" if settings.token else settings.home / "token"
    notice = f"serving on {url} (writes need the token in {token})"
    if not static_files.is_built():
        return f"{notice}\n{static_files.NOT_BUILT_MESSAGE}"
    # The link is a credential, so it is printed only to a terminal and never to a log.
    if sys.stderr.isatty():
        link = SessionManager(settings.get_operator_token(), "", RunStore(settings)).create_sign_in_link()
        notice += f"\nto open the viewer as the operator, once and within the hour: {url}/#pass={link}"
    return notice


def _serve_until_interrupted(services: AbstractAsyncContextManager[object], notice: str) -> None:
    from enders.runtime.background import run_in_background

    with run_in_background(services), suppress(KeyboardInterrupt):
        print(notice, file=sys.stderr, flush=True)
        while True:
            signal.pause()
