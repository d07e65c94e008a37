"""Routes that start and stop runs from the site, within the operator's limits."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException
from pydantic import BaseModel, Field

from enders_api.schemas import Estimate, RunSummary
from enders_api.v1.store_pb2 import Run
from enders_common.errors import ConflictError, NotFoundError, UserError
from enders_common.plugin.registry import get_environment
from enders_gateway.access.launch_requests import ForkLaunchRequest, LaunchRequest, ResumeLaunchRequest
from enders_gateway.access.sessions import Caller
from enders_gateway.access.site import Site
from enders_gateway.api.dependencies import CallerDependency, SiteDependency
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.live.seat_manager import has_visitors
from enders_gateway.live.visitor_seat import VISITOR
from enders_gateway.requests.runs import ResumeRequest, RunRequest
from enders_gateway.runs.environments import describe_run_setup
from enders_gateway.runs.launch import build_setup, prepare_run, require_same_rules, require_same_verifier

router = APIRouter()

IdempotencyKey = Annotated[
    str,
    Header(max_length=200, description="A repeated request with this key returns the run of the first one."),
]


class ForkPermission(BaseModel):
    refusal: str | None = Field(description="Why the caller cannot fork the episode, or null.")


class RunPermissions(BaseModel):
    may_stop: bool
    may_resume: bool


@router.post("/launches", status_code=201)
async def create_launch(
    site: SiteDependency,
    caller: CallerDependency,
    launch: LaunchRequest,
    idempotency_key: IdempotencyKey = "",
) -> RunSummary:
    request = await _authorize_launch(site, caller, launch, idempotency_key and f"{idempotency_key} {launch}")
    return await site.launch_once(caller, str(request.run_id), partial(site.seat_manager.launch_run, request))


@router.post("/launches/estimate")
async def estimate_launch(site: SiteDependency, caller: CallerDependency, launch: LaunchRequest) -> Estimate:
    return await site.gateway.estimate_run(_replace_visitors(await _authorize_launch(site, caller, launch)))


@router.post("/launches/forks/{episode_id}", status_code=201)
async def launch_fork(
    site: SiteDependency,
    caller: CallerDependency,
    episode_id: str,
    fork: ForkLaunchRequest,
    idempotency_key: IdempotencyKey = "",
) -> RunSummary:
    launch_limiter = site.launch_limiter
    await _authorize_fork(site, caller, episode_id)
    launch_limiter.require_allowed_brains(caller, filter(None, [fork.model]))
    launch_limiter.require_episode_limit(caller, fork.episode_count)
    request_key = idempotency_key and f"{idempotency_key} {episode_id} {fork}"
    run_id = site.sessions.create_run_id("fork", caller, request_key)
    request = fork.build_fork_request(run_id, launch_limiter.resolve_max_cost(caller, fork.max_cost))
    return await site.launch_once(caller, run_id, partial(site.gateway.fork_episode, episode_id, request))


@router.get("/launches/forks/{episode_id}")
async def get_fork_permission(
    site: SiteDependency, caller: CallerDependency, episode_id: str
) -> ForkPermission:
    """Applies the checks of a fork that do not depend on its step or its change."""
    try:
        parent = await _authorize_fork(site, caller, episode_id)
        await require_same_rules(parent, site.gateway.services)
        await require_same_verifier(parent, site.gateway.services)
    except NotFoundError:
        raise
    except HTTPException as error:
        return ForkPermission(refusal=error.detail)
    except UserError as error:
        return ForkPermission(refusal=str(error))
    return ForkPermission(refusal=None)


@router.get("/launches/{run_id}")
async def get_run_permissions(site: SiteDependency, caller: CallerDependency, run_id: str) -> RunPermissions:
    """Returns whether the caller may stop or resume the run."""
    run, is_owner = (
        (await site.gateway.store.read_run(run_id)).run,
        site.sessions.is_run_owner(run_id, caller),
    )
    return RunPermissions(may_stop=is_owner, may_resume=is_owner and not has_visitors(run))


@router.post("/launches/{run_id}/cancel")
async def cancel_launch(site: SiteDependency, run_id: str) -> RunSummary:
    return await site.gateway.cancel_run(run_id)


@router.post("/launches/{run_id}/resume")
async def resume_launch(
    site: SiteDependency, caller: CallerDependency, run_id: str, resume: ResumeLaunchRequest | None = None
) -> RunSummary:
    run = (await site.gateway.store.read_run(run_id)).run
    if has_visitors(run):
        raise ConflictError("a run with visitors cannot be resumed; launch a new run")
    site.launch_limiter.require_allowed_brains(caller, [model.name for model in (*run.models, *run.lineup)])
    request = ResumeRequest()
    if resume and resume.max_cost is not None:
        request.max_cost = site.launch_limiter.resolve_max_cost(caller, resume.max_cost)
    async with site.launch_limiter.admit_launch(caller, run_id):
        return await site.gateway.resume_run(run_id, request)


async def _authorize_fork(site: Site, caller: Caller, episode_id: str) -> Run:
    """Returns the episode's run. A fork calls the episode's original brains, so they must be allowed."""
    state, _ = await site.gateway.read_record(episode_id)
    parent = (await site.gateway.store.read_run(split_episode_id(episode_id)[0])).run
    if has_visitors(parent):
        raise ConflictError("a run with visitors cannot be forked")
    site.launch_limiter.require_public_setup(caller, describe_run_setup(parent))
    site.launch_limiter.require_allowed_brains(
        caller, [state.model, *(model.name for model in parent.lineup)]
    )
    return parent


async def _authorize_launch(
    site: Site, caller: Caller, launch: LaunchRequest, request_key: str = ""
) -> RunRequest:
    gateway, launch_limiter = site.gateway, site.launch_limiter
    launch_limiter.require_allowed_brains(caller, [*launch.models, *launch.lineup])
    run_id = site.sessions.create_run_id(launch.environment, caller, request_key)
    request = launch.build_run_request(run_id, launch_limiter.resolve_max_cost(caller, launch.max_cost))
    launch_limiter.require_public_setup(
        caller, get_environment(request.environment).describe_setup(build_setup(request))
    )
    planned_run = await prepare_run(_replace_visitors(request), gateway.services, gateway.brains, is_dry=True)
    launch_limiter.require_episode_limit(caller, Schedule(planned_run).size)
    return request


def _replace_visitors(request: RunRequest) -> RunRequest:
    """For planning, replaces each visitor with `scripted/idle`, because its seat does not exist yet."""
    lineup = ["scripted/idle" if name == VISITOR else name for name in request.lineup]
    return request.model_copy(update={"lineup": lineup})
