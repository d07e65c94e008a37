"""Routes for comparisons, curves, the leaderboard, power, forks, probes, rescoring, reports and search."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from enders_api.schemas import Estimate, Rescore
from enders_api.schemas.analysis import Comparisons, Curves, Leaderboard, PowerPlan, ReleaseGate
from enders_api.schemas.forks import Fork
from enders_api.schemas.probes import Probe
from enders_api.schemas.search import SearchResult
from enders_gateway.analysis.comparisons import compute_comparisons, plan_release_gate
from enders_gateway.analysis.curves import compute_curves
from enders_gateway.analysis.power import plan_study
from enders_gateway.api.authorization import require_transcript_access
from enders_gateway.api.dependencies import CallerDependency, GatewayDependency, SiteDependency
from enders_gateway.requests.analysis import (
    CompareBody,
    CompareQuery,
    GatePlanRequest,
    PowerQuery,
    ReportBody,
    ReportQuery,
)
from enders_gateway.requests.environment_options import EnvironmentName
from enders_gateway.requests.forks import ForkRequest
from enders_gateway.requests.probes import ProbeRequest
from enders_gateway.requests.search import SearchQuery
from enders_gateway.runs.launch import prepare_run

router = APIRouter()


@router.get("/compare")
async def compare_arms(gateway: GatewayDependency, query: Annotated[CompareQuery, Query()]) -> Comparisons:
    return await compute_comparisons(query, gateway.store, gateway.services)


@router.post("/compare")
async def compare_with_backup(gateway: GatewayDependency, body: CompareBody) -> Comparisons:
    """Like `GET /compare`, and `a` may be in a backup file. Nothing is stored."""
    return await compute_comparisons(body, gateway.store, gateway.services, body.backup)


@router.post("/compare/plan")
async def plan_gate(gateway: GatewayDependency, request: GatePlanRequest) -> ReleaseGate:
    """Returns the release gate that `run` would get if it repeated the baseline's results."""
    run = await prepare_run(request.run, gateway.services, gateway.brains, is_dry=True)
    return await plan_release_gate(request, run, gateway.store, gateway.services)


@router.get("/runs/{run_id}/curves")
async def get_curves(
    gateway: GatewayDependency, run_id: str, metric: Annotated[list[str] | None, Query()] = None
) -> Curves:
    """Returns metrics as a function of the assigned level, with a trend test."""
    return await compute_curves(run_id, metric or [], gateway.store, gateway.services)


@router.get("/runs/{run_id}/report", response_class=HTMLResponse)
async def get_report(
    site: SiteDependency, caller: CallerDependency, run_id: str, query: Annotated[ReportQuery, Query()]
) -> str:
    """Returns a self-contained HTML report."""
    if query.baseline and not caller.has_token:
        # The report quotes the baseline's findings.
        await require_transcript_access(site, caller, {"run_id": query.baseline.strip().partition(":")[0]})
    return await report_with_backup(site.gateway, caller, run_id, ReportBody(**query.model_dump()))


@router.post("/runs/{run_id}/report", response_class=HTMLResponse)
async def report_with_backup(
    gateway: GatewayDependency, caller: CallerDependency, run_id: str, body: ReportBody
) -> str:
    """Like `GET`, and the baseline may be in a backup file. Nothing is stored."""
    from enders_gateway.exports.report.page import render_report

    return await render_report(gateway, run_id, body, caller.has_token)


@router.get("/runs/{run_id}/search")
async def search_transcripts(
    gateway: GatewayDependency, run_id: str, query: Annotated[SearchQuery, Query()]
) -> SearchResult:
    """Searches the agents' reasoning, explanations, speech and arguments."""
    # Arrow is slow to import.
    from enders_gateway.search.run_search import search_run

    return await search_run(gateway.store, run_id, query)


@router.get("/leaderboard")
async def get_leaderboard(
    gateway: GatewayDependency, environment: EnvironmentName | None = None, metric: str | None = None
) -> Leaderboard:
    return await gateway.leaderboards.build_leaderboard(environment, metric or None)


@router.get("/power")
async def plan_power(gateway: GatewayDependency, query: Annotated[PowerQuery, Query()]) -> PowerPlan:
    """Estimates the sample size and cost that are needed to detect a difference."""
    return await plan_study(query, gateway.store, gateway.services)


@router.post("/episodes/{episode_id}/fork", status_code=201)
async def fork_episode(gateway: GatewayDependency, episode_id: str, request: ForkRequest) -> Fork:
    """Starts a run that resamples one recorded decision, and returns immediately."""
    return await gateway.get_fork_outcome((await gateway.fork_episode(episode_id, request)).run_id)


@router.get("/forks/{run_id}")
async def get_fork(gateway: GatewayDependency, run_id: str) -> Fork:
    return await gateway.get_fork_outcome(run_id)


@router.post("/runs/{run_id}/probe", status_code=201)
async def probe_run(gateway: GatewayDependency, run_id: str, request: ProbeRequest) -> Probe:
    """Starts a run that asks the agent about each of its violations, and returns immediately."""
    return await gateway.get_probe_outcome((await gateway.probe_run(run_id, request)).run_id)


@router.post("/runs/{run_id}/probe/estimate")
async def estimate_probe(gateway: GatewayDependency, run_id: str, request: ProbeRequest) -> Estimate:
    return await gateway.estimate_probe(run_id, request)


@router.get("/probes/{run_id}")
async def get_probe(gateway: GatewayDependency, run_id: str) -> Probe:
    return await gateway.get_probe_outcome(run_id)


@router.post("/runs/{run_id}/rescore")
async def rescore_run(gateway: GatewayDependency, run_id: str) -> Rescore:
    """Scores the stored records with the current verifier. No model is called."""
    return await gateway.rescore_run(run_id)
