"""Assembles the FastAPI application from its routers, middleware and error handler."""

from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware

from enders_common.errors import (
    GENERIC_MESSAGE,
    ConflictError,
    EndersError,
    NotFoundError,
    UserError,
    format_first_error,
)
from enders_common.redaction import redact_configured_keys
from enders_gateway.access.settings import SiteSettings
from enders_gateway.access.site import Site
from enders_gateway.api import analysis, brains, conversations, runs
from enders_gateway.api.authorization import authorize_request
from enders_gateway.api.body_limit import limit_body_size
from enders_gateway.api.origin_policy import enforce_origin_policy
from enders_gateway.api.response_filter import filter_responses
from enders_gateway.api.static_files import serve_static_files
from enders_gateway.gateway import Gateway

_STATUS_CODES: dict[type[Exception], int] = {UserError: 400, NotFoundError: 404, ConflictError: 409}


def create_app(gateway: Gateway, token: str, site_settings: SiteSettings | None) -> FastAPI:
    """If `site_settings` is None, the app serves only an in-process client and omits the site's routes."""
    app = describe_api(has_site=site_settings is not None)
    app.state.site = site = Site(gateway, token, site_settings or SiteSettings.model_construct())
    app.add_middleware(limit_body_size, token)
    if site_settings:
        app.add_middleware(filter_responses)
        app.add_middleware(serve_static_files)
        app.add_middleware(GZipMiddleware, compresslevel=3)
    app.add_middleware(enforce_origin_policy, site.settings.hosts, site.settings.framed_by)
    for error_type in (EndersError, RequestValidationError, HTTPException):
        app.add_exception_handler(error_type, _build_error_response)
    return app


def describe_api(has_site: bool = True) -> FastAPI:
    """Returns an app that has routes but no state, which is sufficient for the OpenAPI document."""
    app = FastAPI(
        title="Ender's Bench",
        version=version("enders-bench"),
        dependencies=[Depends(authorize_request)],
        # The interactive pages would load scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False},
    )
    routers = [runs.router, brains.router, analysis.router, conversations.router]
    if has_site:
        from enders_gateway.api import launches, live, session

        routers += [session.router, launches.router, live.router]
    for router in routers:
        app.include_router(router, prefix="/v1")
    app.add_api_route("/healthz", _get_health)
    app.add_api_route("/metrics", _get_metrics, include_in_schema=False)
    return app


async def _get_health() -> dict[str, str]:
    return {"status": "ok"}


async def _get_metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


async def _build_error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return JSONResponse(
            {"detail": redact_configured_keys(format_first_error(error.errors(), skip=1))}, 422
        )
    if isinstance(error, HTTPException):
        return JSONResponse(
            {"detail": redact_configured_keys(error.detail)}, error.status_code, error.headers
        )
    assert isinstance(error, EndersError)
    status = next((_STATUS_CODES[base] for base in type(error).__mro__ if base in _STATUS_CODES), 503)
    detail = str(error)
    # Unset if the error was raised before the caller was identified.
    if getattr(request.state, "hides_error_details", True):
        detail = error.public_message or (detail if isinstance(error, UserError) else GENERIC_MESSAGE)
    return JSONResponse({"detail": redact_configured_keys(detail), "code": error.code}, status)
