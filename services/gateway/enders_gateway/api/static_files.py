"""Serves the viewer's static files. They contain no run data, so they need no authentication."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

BUNDLE_DIRECTORY = Path(__file__).with_name("bundle")
NOT_BUILT_MESSAGE = "this installation has no viewer; install Node 26 or newer, then reinstall"

_API_PREFIXES = ("/v1/", "/healthz", "/metrics", "/openapi.json")


def is_built() -> bool:
    return (BUNDLE_DIRECTORY / "index.html").exists()


class _SinglePageApp(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        try:
            # The viewer uses client-side routing.
            return await super().get_response(path if path.startswith("assets") else "index.html", scope)
        except HTTPException as error:
            return PlainTextResponse(error.detail, error.status_code)


def serve_static_files(app: ASGIApp) -> ASGIApp:
    viewer = _SinglePageApp(directory=BUNDLE_DIRECTORY, check_dir=False)

    async def route_request(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(_API_PREFIXES):
            await app(scope, receive, send)
        else:
            await (viewer if is_built() else PlainTextResponse(NOT_BUILT_MESSAGE, 404))(scope, receive, send)

    return route_request
