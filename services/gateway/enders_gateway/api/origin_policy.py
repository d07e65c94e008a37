"""Rejects cross-origin requests and unknown host names, and adds security headers to responses."""

from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors {origins}",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def enforce_origin_policy(app: ASGIApp, hosts: Collection[str], framed_by: Collection[str]) -> ASGIApp:
    security_headers = {
        name: template.format(origins=" ".join(framed_by) or "'none'")
        for name, template in _SECURITY_HEADERS.items()
    }
    navigation_destinations = ("document", "iframe") if framed_by else ("document",)
    host_names = {"localhost", *(_parse_host_name(host) for host in hosts)} - {""}

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in security_headers.items():
                    headers.setdefault(name, value)
                # Asset names contain a content hash. No other response may be cached.
                is_asset = scope["path"].startswith("/assets/") and message["status"] == 200
                headers["Cache-Control"] = "max-age=31536000, immutable" if is_asset else "no-store"
            await send(message)

        await (_check_origin(scope, host_names, navigation_destinations) or app)(
            scope, receive, send_with_headers
        )

    return handle_request


def _check_origin(
    scope: Scope, host_names: Collection[str], navigation_destinations: Collection[str]
) -> JSONResponse | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # Prevents DNS rebinding, which needs a host name and so cannot use an IP address.
    if _parse_host_name(host) not in host_names and not _is_ip_address(_parse_host_name(host)):
        return JSONResponse(
            {"detail": "this gateway does not know that host name; add it to ENDERS_HOSTS"}, 400
        )
    is_cross_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_navigation = scope["method"] == "GET" and headers.get("sec-fetch-dest") in navigation_destinations
    if (is_cross_site and not is_navigation) or headers.get("origin", f"//{host}").partition("//")[2] != host:
        return JSONResponse({"detail": "another site's page may not call this gateway"}, 403)
    return None


def _parse_host_name(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(host if "//" in host else f"//{host}").hostname or ""
    return ""


def _is_ip_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(name))
    return False
