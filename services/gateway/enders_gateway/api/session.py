"""Routes that create, describe and revoke sessions."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Header, HTTPException
from pydantic import BaseModel, Field

from enders_gateway.access.sessions import Caller, Role
from enders_gateway.access.settings import SCRIPTED_BRAINS
from enders_gateway.access.site import Site
from enders_gateway.api.dependencies import BearerToken, CallerDependency, SiteDependency, build_access_error

router = APIRouter()


class LaunchLimits(BaseModel):
    launches_left: int = Field(description="In the current hour, shared by all members.")
    runs_at_once: int
    max_cost: float
    max_episodes: int


class Session(BaseModel):
    role: Role
    private: bool
    has_password: bool
    open_seats: bool
    brains: list[str] = Field(
        description="The brains that the caller may launch. The operator may also name others."
    )
    limits: LaunchLimits | None


class SessionToken(BaseModel):
    bearer: str = Field(description="Send it as `Authorization: Bearer TOKEN`. It expires after a week.")


@router.get("/session")
async def get_session(site: SiteDependency, caller: CallerDependency) -> Session:
    settings, brains, limits = site.settings, [], None
    if caller.role == "operator":
        registered = [model.name for model in (await site.gateway.store.read_brains()).registered]
        brains = list(dict.fromkeys([*registered, *settings.allowed_brains, *SCRIPTED_BRAINS]))
    elif caller.role == "member":
        brains = settings.allowed_brains
        limits = LaunchLimits(
            launches_left=site.launch_limiter.recent_launches.remaining_count,
            runs_at_once=settings.runs_at_once,
            max_cost=settings.launch_max_cost,
            max_episodes=settings.launch_max_episodes,
        )
    return Session(
        role=caller.role,
        private=settings.private,
        has_password=bool(settings.run_password),
        open_seats=settings.open_seats and not settings.private,
        brains=brains,
        limits=limits,
    )


@router.post("/session", status_code=201)
async def sign_in(
    site: SiteDependency,
    caller: CallerDependency,
    bearer: BearerToken,
    previous_session: Annotated[
        str, Header(description="A session token whose seats the new one gets.")
    ] = "",
) -> SessionToken:
    """Exchanges the operator's token, the run password or a sign-in link's token for a session token.

    Send the secret as the bearer token, percent-encoded if it is not ASCII. If open seats are enabled, a
    request without one creates a player's session. A session token is never renewed: it is returned
    unchanged.
    """
    token = await _exchange_secret(site, caller, bearer)
    if previous_session_id := (await site.sessions.authenticate_caller(previous_session)).session_id:
        session_id = (await site.sessions.authenticate_caller(token)).session_id
        site.seat_manager.transfer_seats(previous_session_id, session_id)
    return SessionToken(bearer=token)


async def _exchange_secret(site: Site, caller: Caller, bearer: str) -> str:
    if caller.session_id:
        return bearer
    if caller.has_token or (await site.sessions.authenticate_caller(unquote(bearer))).has_token:
        return site.sessions.create_session("operator")
    if session_token := await site.sessions.redeem_sign_in_link(bearer):
        return session_token
    if not bearer and site.settings.open_seats and not site.settings.private:
        return site.sessions.create_session("player")
    if bearer and not site.failed_sign_ins.remaining_count:
        wait_seconds = site.failed_sign_ins.retry_after_seconds
        raise HTTPException(
            429,
            f"too many wrong passwords; try again in {wait_seconds} s",
            {"Retry-After": str(wait_seconds)},
        )
    if any(map(site.sessions.is_password, (bearer, unquote(bearer)))):
        return site.sessions.create_session("member")
    if bearer:
        site.failed_sign_ins.record_event()
    raise build_access_error(caller, "that is neither the run password nor the operator's token")


@router.delete("/session", status_code=204)
async def sign_out(site: SiteDependency, caller: CallerDependency, bearer: BearerToken) -> None:
    """Revokes the bearer's session on every gateway that shares the store."""
    if caller.has_token:
        raise HTTPException(400, "the operator's token is not a session; change ENDERS_TOKEN to revoke it")
    await site.sessions.revoke_session(bearer)
