"""FastAPI dependencies that provide the gateway, the site and the authenticated caller."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from enders_gateway.access.sessions import Caller
from enders_gateway.access.site import Site
from enders_gateway.gateway import Gateway


async def _get_site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


SiteDependency = Annotated[Site, Depends(_get_site)]


async def _get_gateway(site: SiteDependency) -> Gateway:
    return site.gateway


async def _get_bearer_token(
    credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> str:
    return credentials.credentials if credentials else ""


BearerToken = Annotated[str, Depends(_get_bearer_token)]


async def _authenticate_caller(site: SiteDependency, bearer: BearerToken) -> Caller:
    return await site.sessions.authenticate_caller(bearer)


def build_access_error(caller: Caller, detail: str) -> HTTPException:
    if caller.role == "anonymous":
        return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    return HTTPException(403, detail)


GatewayDependency = Annotated[Gateway, Depends(_get_gateway)]
CallerDependency = Annotated[Caller, Depends(_authenticate_caller)]
