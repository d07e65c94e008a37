"""Routes for runs and episodes."""

from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel

from enders_api.schemas import Episode, EpisodeSummary, Estimate, Gate, Progress, Replay, RunSummary, Step
from enders_api.schemas.environments import EnvironmentInfo
from enders_common.errors import UserError
from enders_common.plugin.registry import list_environments
from enders_gateway.access.public_errors import PublicStore, get_public_fields
from enders_gateway.access.sessions import Caller
from enders_gateway.api.dependencies import CallerDependency, GatewayDependency
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.shards import Shard
from enders_gateway.exports.export import MEDIA_TYPES, Format, Table, generate_export
from enders_gateway.requests.fields import MAX_EPISODES, ShardName
from enders_gateway.requests.runs import GateSettings, ResumeRequest, RunFilter, RunRequest
from enders_gateway.runs.corrections import can_correct_run, find_correction
from enders_gateway.runs.environments import describe_environment
from enders_gateway.runs.gates import build_gates, check_gates
from enders_gateway.runs.launch import require_same_rules
from enders_gateway.runs.transcripts import build_episode_summary, build_steps
from enders_gateway.storage.run_store import RunStore

router = APIRouter()

Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=MAX_EPISODES)]


async def _parse_shard(shard: ShardName | None = None) -> Shard | None:
    return Shard.parse(shard) if shard else None


ShardDependency = Annotated[Shard | None, Depends(_parse_shard)]


async def _require_run(gateway: GatewayDependency, run_id: str) -> None:
    """Checks that the run exists before streaming starts, while the status code can still be set."""
    if not gateway.run_manager.is_executing(run_id):
        await gateway.store.read_run(run_id)


def _get_store(gateway: GatewayDependency, caller: Caller) -> RunStore:
    return gateway.store if caller.can_read_error_details else PublicStore(gateway.store)


def _hide_details[Result: BaseModel](result: Result, caller: Caller) -> Result:
    if caller.can_read_error_details:
        return result
    return result.model_copy(update=get_public_fields(result.model_dump(include={"problems", "errors"})))


@router.get("/environments")
async def get_environments() -> list[EnvironmentInfo]:
    """Lists the installed environments. The default environment is first."""
    return [describe_environment(environment) for environment in list_environments()]


@router.post("/runs", status_code=201)
async def launch_run(gateway: GatewayDependency, request: RunRequest) -> RunSummary:
    """Starts a run and returns immediately."""
    return await gateway.launch_run(request)


@router.post("/runs/estimate")
async def estimate_run(gateway: GatewayDependency, request: RunRequest) -> Estimate:
    """Estimates calls, tokens and cost. No provider is called and nothing is stored."""
    return await gateway.estimate_run(request)


@router.get("/runs")
async def list_runs(
    gateway: GatewayDependency, run_filter: Annotated[RunFilter, Query()]
) -> list[RunSummary]:
    """Lists runs, newest first."""
    return await gateway.list_runs(run_filter)


@router.get("/runs/{run_id}")
async def get_run(gateway: GatewayDependency, run_id: str) -> RunSummary:
    return await gateway.get_run(run_id)


@router.delete("/runs/{run_id}", status_code=204)
async def delete_run(gateway: GatewayDependency, run_id: str) -> None:
    """Permanently deletes a stopped run and its records. Its forks are kept."""
    await gateway.delete_run(run_id)


@router.post("/runs/{run_id}/gates")
async def check_run_gates(gateway: GatewayDependency, run_id: str, settings: GateSettings) -> list[Gate]:
    """Evaluates a stored run against the given thresholds. Nothing is stored."""
    groups = (await gateway.get_run(run_id)).groups
    return check_gates(build_gates(settings, groups[0].metrics), groups)


@router.post("/runs/{run_id}/cancel")
async def cancel_run(gateway: GatewayDependency, run_id: str, shard: ShardDependency) -> RunSummary:
    """Stops the run after storing the replies already received. The run can be resumed."""
    return await gateway.cancel_run(run_id, shard)


@router.post("/runs/{run_id}/resume")
async def resume_run(
    gateway: GatewayDependency, run_id: str, request: ResumeRequest | None = None
) -> RunSummary:
    """Plays the unscored episodes. Stored decisions are reused instead of requested again."""
    return await gateway.resume_run(run_id, request or ResumeRequest())


@router.get(
    "/runs/{run_id}/progress", response_class=EventSourceResponse, dependencies=[Depends(_require_run)]
)
async def stream_progress(
    gateway: GatewayDependency, caller: CallerDependency, run_id: str, shard: ShardDependency
) -> AsyncIterable[Progress]:
    """Streams server-sent events until the run stops."""
    async for progress in gateway.stream_progress(run_id, shard):
        yield _hide_details(progress, caller)


@router.get("/runs/{run_id}/export", response_class=StreamingResponse)
async def export_run(
    gateway: GatewayDependency,
    caller: CallerDependency,
    run_id: str,
    table: Table = "episodes",
    format: Format = "jsonl",
    flat: Annotated[bool, Query(description="Scalar columns only, with the arm on every row.")] = False,
) -> StreamingResponse:
    if format == "inspect" and (flat or table == "findings"):
        raise UserError("an Inspect log has no flat or findings table; use the format jsonl, csv or parquet")
    store, run = _get_store(gateway, caller), _hide_details(await gateway.get_run(run_id), caller)
    return StreamingResponse(generate_export(store, run, table, format, flat), media_type=MEDIA_TYPES[format])


@router.get("/episodes")
async def list_episodes(
    gateway: GatewayDependency,
    caller: CallerDependency,
    run_id: str,
    from_ordinal: Offset = 0,
    limit: Limit = 100,
) -> list[EpisodeSummary]:
    """Lists a run's started episodes in index order."""
    await gateway.store.read_run(run_id)
    return list(
        map(
            build_episode_summary,
            await _get_store(gateway, caller).read_episodes(run_id, from_ordinal, limit),
        )
    )


@router.get("/episodes/{episode_id}")
async def get_episode(gateway: GatewayDependency, caller: CallerDependency, episode_id: str) -> Episode:
    episode = await gateway.get_episode(episode_id)
    if episode.fault and not caller.can_read_error_details:
        [state] = await PublicStore(gateway.store).read_episodes(*split_episode_id(episode_id), limit=1)
        episode.fault = state.fault.message or None
    return episode


@router.get("/episodes/{episode_id}/solution")
async def get_solution(gateway: GatewayDependency, episode_id: str) -> list[Step]:
    """Returns the steps with which the reference agent passes the episode's task. No model is called.

    The list is empty if this gateway cannot play the task under the run's rules, or that agent fails it.
    """
    state, _ = await gateway.read_record(episode_id)
    run = (await gateway.store.read_run(split_episode_id(episode_id)[0])).run
    with suppress(UserError):
        if can_correct_run(run):
            await require_same_rules(run, gateway.services)
            if correction := await find_correction(run, state, [], 0, gateway.services):
                return build_steps(correction.record)
    return []


@router.post("/episodes/{episode_id}/replay")
async def replay_episode(gateway: GatewayDependency, episode_id: str) -> Replay:
    """Simulates the episode again from its stored decisions. No model is called."""
    return await gateway.replay_episode(episode_id)
