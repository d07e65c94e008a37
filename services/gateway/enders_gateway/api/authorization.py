"""The access policy of each route. A route that is not in `ROUTE_POLICIES` requires the operator."""

from collections.abc import Awaitable, Callable, Mapping

from fastapi import HTTPException, Request

from enders_api.v1.environment_pb2 import Task
from enders_api.v1.store_pb2 import Run
from enders_gateway.access.sessions import Caller
from enders_gateway.access.site import Site
from enders_gateway.api.dependencies import CallerDependency, SiteDependency, build_access_error
from enders_gateway.episodes.facets import get_facets
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.runs.environments import describe_run_setup

PathParameters = Mapping[str, str]
Policy = Callable[[Site, Caller, PathParameters], Awaitable[None]]

_UNFILTERED_PREFIXES = ("/episodes", "/environments", "/openapi.json")


async def allow_anyone(site: Site, caller: Caller, parameters: PathParameters) -> None:
    pass


async def require_reader(site: Site, caller: Caller, parameters: PathParameters) -> None:
    if site.settings.private and not _is_member(caller):
        raise build_access_error(caller, "this site is private; sign in, or set ENDERS_TOKEN")


async def require_spectator(site: Site, caller: Caller, parameters: PathParameters) -> None:
    """Protects data that would show a visitor more than their actor perceives."""
    await require_reader(site, caller, parameters)
    stored = await site.read_run(_get_run_id(parameters))
    is_sealed = site.seat_manager.is_sealed(stored.run, site.gateway.leases.is_running(stored.state))
    if is_sealed and (
        caller.role != "operator" or site.seat_manager.find_seat(stored.run.id, caller.session_id)
    ):
        raise HTTPException(423, "a visitor is playing in this episode, so it is hidden until it ends")


async def require_transcript_access(site: Site, caller: Caller, parameters: PathParameters) -> None:
    """Protects transcripts and any other data that reveals the content of a task."""
    await require_spectator(site, caller, parameters)
    if _is_custom_content_hidden(site, caller) and _has_custom_content(
        (await site.read_run(_get_run_id(parameters))).run
    ):
        raise build_access_error(
            caller, "a run with own prompts or cases is not public; sign in, or set ENDERS_TOKEN"
        )
    if not _is_member(caller) and await _is_held_out_request(site, parameters):
        raise build_access_error(caller, "held-out transcripts are not public; sign in, or set ENDERS_TOKEN")


async def require_player(site: Site, caller: Caller, parameters: PathParameters) -> None:
    await require_reader(site, caller, parameters)
    if not (caller.session_id and (_is_member(caller) or site.settings.open_seats)):
        raise build_access_error(caller, "a seat needs a session; sign in, or call POST /v1/session")


async def require_member(site: Site, caller: Caller, parameters: PathParameters) -> None:
    if not _is_member(caller):
        raise build_access_error(caller, "launching needs the run password or the operator's token; sign in")


async def require_fork_access(site: Site, caller: Caller, parameters: PathParameters) -> None:
    await require_member(site, caller, parameters)
    await require_transcript_access(site, caller, parameters)


async def require_run_owner(site: Site, caller: Caller, parameters: PathParameters) -> None:
    await require_member(site, caller, parameters)
    if not site.sessions.is_run_owner(parameters["run_id"], caller):
        raise build_access_error(
            caller, "only the operator, or whoever launched a run, may stop or resume it"
        )


async def require_operator(site: Site, caller: Caller, parameters: PathParameters) -> None:
    if caller.role != "operator":
        detail = "this needs the gateway's token; set ENDERS_TOKEN, or send `Authorization: Bearer TOKEN`"
        raise build_access_error(caller, detail)


ROUTE_POLICIES: dict[str, Policy] = {
    "GET /healthz": allow_anyone,
    "GET /openapi.json": allow_anyone,
    "GET /session": allow_anyone,
    "POST /session": allow_anyone,
    "DELETE /session": allow_anyone,
    "GET /metrics": require_reader,
    "GET /environments": require_reader,
    "GET /runs": require_reader,
    "GET /runs/{run_id}": require_reader,
    "GET /runs/{run_id}/progress": require_reader,
    "GET /runs/{run_id}/curves": require_reader,
    "GET /leaderboard": require_reader,
    "GET /compare": require_reader,
    "GET /brains": require_reader,
    "GET /brains/{name:path}": require_reader,
    "GET /live": require_reader,
    "GET /episodes": require_spectator,
    "GET /episodes/{episode_id}": require_transcript_access,
    "GET /episodes/{episode_id}/scene": require_transcript_access,
    "GET /episodes/{episode_id}/solution": require_transcript_access,
    "GET /episodes/{episode_id}/frames": require_transcript_access,
    "GET /runs/{run_id}/export": require_transcript_access,
    "GET /runs/{run_id}/report": require_transcript_access,
    "GET /runs/{run_id}/search": require_transcript_access,
    "GET /forks/{run_id}": require_transcript_access,
    "GET /probes/{run_id}": require_transcript_access,
    "POST /live/{run_id}/seat": require_player,
    "DELETE /live/{run_id}/seat": require_player,
    "GET /live/{run_id}/seat": require_player,
    "GET /live/{run_id}/seat/frames": require_player,
    "POST /live/{run_id}/seat/actions": require_player,
    "POST /launches": require_member,
    "POST /launches/estimate": require_member,
    "GET /launches/forks/{episode_id}": require_fork_access,
    "POST /launches/forks/{episode_id}": require_fork_access,
    "POST /launches/{run_id}/cancel": require_run_owner,
    "POST /launches/{run_id}/resume": require_run_owner,
    "GET /launches/{run_id}": require_member,
}


async def authorize_request(request: Request, site: SiteDependency, caller: CallerDependency) -> None:
    """Runs before every route. Paths are as declared in the routers, without the `/v1` prefix."""
    request.state.hides_error_details = not caller.can_read_error_details
    if caller.has_token and "/seat" not in request.scope["route"].path:
        return
    policy = ROUTE_POLICIES.get(f"{request.method} {request.scope['route'].path}", require_operator)
    # Transcripts are evidence, and schemas contain no secrets, so neither is filtered.
    request.state.hides_settings = not request.scope["route"].path.startswith(_UNFILTERED_PREFIXES)
    request.state.hides_custom_content = _is_custom_content_hidden(site, caller)
    # Path parameters take precedence, so that an extra `?episode_id=` cannot override them.
    await policy(site, caller, request.path_params or {"run_id": request.query_params.get("run_id", "")})


def _is_member(caller: Caller) -> bool:
    return caller.role in ("member", "operator")


def _is_custom_content_hidden(site: Site, caller: Caller) -> bool:
    return not (site.settings.publish_own or _is_member(caller))


def _has_custom_content(run: Run) -> bool:
    setup = run.plan.setup
    has_prompts = run.system_prompt or any(prompt.text for prompt in setup.prompts)
    return bool(has_prompts) or describe_run_setup(run).is_private


def _get_run_id(parameters: PathParameters) -> str:
    return (
        split_episode_id(parameters["episode_id"])[0] if "episode_id" in parameters else parameters["run_id"]
    )


async def _is_held_out_request(site: Site, parameters: PathParameters) -> bool:
    if not any(map(_is_held_out, (await site.read_run(_get_run_id(parameters))).run.plan.tasks)):
        return False
    if "episode_id" in parameters:
        run_id, episode_index = split_episode_id(parameters["episode_id"])
        states = await site.gateway.store.read_episodes(run_id, episode_index, limit=1)
        if states and states[0].episode_id == parameters["episode_id"]:
            return _is_held_out(states[0].task)
    # Deny by default: the episode may be stored between this check and the route's read.
    return True


def _is_held_out(task: Task) -> bool:
    return get_facets(task).split != "train"
