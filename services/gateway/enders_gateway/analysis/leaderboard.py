"""Pools the runs of each treatment, within one instrument, set of options and level, and ranks them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from enders_api.schemas import Metric
from enders_api.schemas.analysis import Board, Leaderboard, Section, Standing
from enders_api.v1.model_pb2 import BRAIN_KIND_HUMAN, BRAIN_KIND_SCRIPTED, BrainKind, Model
from enders_api.v1.store_pb2 import GroupCounts, Pool, ReadCatalogRequest, ReadPooledRequest, Run, RunListing
from enders_api.v1.verifier_pb2 import DescribeEnvironmentResponse, EstimateRequest
from enders_common import rpc
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.plugin.registry import get_environment, load_scoring
from enders_common.plugin.undecided import UNDECIDED, get_uncounted_key, get_unresolved_key
from enders_common.plugin.versions import get_scoring_version
from enders_common.serialization.enums import get_enum_name
from enders_gateway.analysis.ranking import rank_standings
from enders_gateway.analysis.treatments import describe_instrument, describe_treatment
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.schedule import is_derived_run
from enders_gateway.runs.environments import describe_run_setup
from enders_gateway.runs.summaries import build_metric
from enders_gateway.storage.run_store import RunStore

log = logging.getLogger(__name__)


class _Arm(NamedTuple):
    run_id: str
    model: str
    prompt: str
    condition: str


class _RowEstimates(NamedTuple):
    scored_count: int
    metrics: dict[str, Metric]


# Keyed by `_Row.cache_key`.
_EstimateCache = dict[object, _RowEstimates]


@dataclass
class _Row:
    section: Section
    model: Model
    prompt: str
    treatment: dict[str, str]
    pool: Pool = field(default_factory=Pool)
    planned_count: int = 0
    # Changes whenever the row's sums could have changed.
    cache_key: tuple[object, ...] = ()


@dataclass
class _Leaderboard:
    title: str
    latest_run: Run
    # Only the scoring version, if the runs differ in their claim analysis.
    verifier_version: str
    rows: dict[tuple[str, ...], _Row] = field(default_factory=dict)


class LeaderboardBuilder:
    """Caches each row's estimates, so that only rows with new episodes are summed again."""

    def __init__(self, store: RunStore, services: ServiceClients) -> None:
        self._store, self._services = store, services
        self._caches: dict[str, _EstimateCache] = {}

    async def build_leaderboard(self, environment: str | None, metric: str | None) -> Leaderboard:
        catalog = await self._store.read_catalog(ReadCatalogRequest(environment=environment or ""))
        listings = [listing for listing in catalog if listing.scored and not is_derived_run(listing.run)]
        descriptions: dict[str, DescribeEnvironmentResponse] = {}
        for name in dict.fromkeys(listing.run.environment for listing in listings):
            try:
                get_environment(name)
                descriptions[name] = await self._services.describe_environment(name)
            except UserError as error:
                if environment:
                    raise
                log.warning("the leaderboard omits the runs of environment %r: %s", name, error)
        listings = [listing for listing in listings if listing.run.environment in descriptions]
        boards = _group_runs(listings, await self._find_incomplete_arms(listings))
        choices = [name for description in descriptions.values() for name in description.headline]
        if metric and boards and metric not in choices:
            raise build_unknown_name_error("metric", metric, dict.fromkeys(choices))
        estimates: _EstimateCache = {}
        for name, description in descriptions.items():
            rows = [
                row for board in boards if board.latest_run.environment == name for row in board.rows.values()
            ]
            estimates |= await self._estimate_rows(name, description.headline, rows)
        leaderboard = Leaderboard(boards=[])
        for board in boards:
            run, headline = board.latest_run, descriptions[board.latest_run.environment].headline
            rows = [row for row in board.rows.values() if estimates[row.cache_key].scored_count]
            if rows and metric in (None, *headline):
                standings = [_build_standing(row, rows, estimates[row.cache_key], headline) for row in rows]
                leaderboard.boards.append(
                    Board(
                        environment=run.environment,
                        title=board.title,
                        rules_version=run.plan.rules_version,
                        verifier_version=board.verifier_version,
                        metric=metric or headline[0],
                        rows=rank_standings(
                            standings, metric or headline[0], load_scoring(run.environment).completion_metric
                        ),
                    )
                )
        return leaderboard

    async def _find_incomplete_arms(self, listings: Sequence[RunListing]) -> set[_Arm]:
        planned_counts = {
            _Arm(listing.run.id, model.name, prompt.name, condition): task_count * listing.run.repeats
            for listing in listings
            if listing.scored < listing.planned
            for model in listing.run.models
            for prompt in listing.run.plan.setup.prompts
            for condition, task_count in listing.tasks.items()
        }
        if not planned_counts:
            return set()
        pools = [Pool(groups=[GroupCounts(**arm._asdict())]) for arm in planned_counts]
        sums = await self._store.read_pooled_sums(ReadPooledRequest(pools=pools, metrics=[UNDECIDED]))
        return {
            arm
            for arm, scored_count in zip(planned_counts, sums.scored, strict=True)
            if scored_count < planned_counts[arm]
        }

    async def _estimate_rows(
        self, environment: str, metrics: Sequence[str], rows: list[_Row]
    ) -> _EstimateCache:
        previous = self._caches.get(environment, {})
        cache: _EstimateCache = {
            row.cache_key: previous[row.cache_key] for row in rows if row.cache_key in previous
        }
        if stale_rows := [row for row in rows if row.cache_key not in cache]:
            keys = [get_key(name) for name in metrics for get_key in (get_unresolved_key, get_uncounted_key)]
            request = ReadPooledRequest(
                pools=[row.pool for row in stale_rows], metrics=dict.fromkeys([*metrics, UNDECIDED, *keys])
            )
            sums = await self._store.read_pooled_sums(request)
            with rpc.translate_errors("verifier"):
                response = await self._services.verifier.Estimate(
                    EstimateRequest(environment=environment, pooled=sums.pooled)
                )
            for row, scored_count, scorecard in zip(
                stale_rows, sums.scored, response.scorecards, strict=True
            ):
                estimates = {estimate.name: build_metric(estimate) for estimate in scorecard.metrics}
                cache[row.cache_key] = _RowEstimates(scored_count, estimates)
        self._caches[environment] = cache
        return cache


def _group_runs(listings: Sequence[RunListing], incomplete_arms: set[_Arm]) -> list[_Leaderboard]:
    """`listings` has the most recent run first."""
    boards: dict[tuple[str, ...], _Leaderboard] = {}
    for listing in listings:
        run = listing.run
        arms = [
            (model, prompt.name, describe_treatment(run, model, prompt.name))
            for model in run.models
            for prompt in run.plan.setup.prompts
        ]
        labels, instrument = describe_run_setup(run).labels, describe_instrument(run)
        for condition, task_count in sorted(listing.tasks.items()):
            title_parts = (run.environment, condition, *labels, _format_limit_label(run, task_count))
            title = " · ".join(filter(None, title_parts))
            board = boards.setdefault(
                (title, *instrument.values()), _Leaderboard(title, run, run.verifier_version)
            )
            if board.verifier_version != run.verifier_version:
                board.verifier_version = get_scoring_version(run.verifier_version)
            for model, prompt, treatment in arms:
                arm = _Arm(run.id, model.name, prompt, condition)
                section = _get_section(run, model, is_complete=arm not in incomplete_arms)
                key = (section, model.name, prompt, *treatment.values())
                row = board.rows.get(key) or board.rows.setdefault(
                    key, _Row(section, model, prompt, treatment)
                )
                row.pool.groups.add(**arm._asdict())
                row.planned_count += task_count * run.repeats
                row.cache_key += (arm, listing.scored, listing.state.updated_at)
    return list(boards.values())


def _format_limit_label(run: Run, task_count: int) -> str:
    """Separates a run that `limit` truncated from full runs. Generated clusters are interchangeable."""
    limit = run.plan.setup.limit
    is_truncated = task_count == limit * (run.draws or 1)
    is_generated = get_environment(run.environment).cluster.is_generated
    return f"first {limit} cases" if is_truncated and not is_generated else ""


def _get_section(run: Run, model: Model, is_complete: bool) -> Section:
    if any(brain.kind == BRAIN_KIND_HUMAN for brain in (model, *run.lineup)):
        return "human"
    if not is_complete:
        return "incomplete"
    return "scripted" if model.kind == BRAIN_KIND_SCRIPTED else "ranked"


def _build_standing(
    row: _Row, board_rows: Sequence[_Row], estimates: _RowEstimates, headline: Sequence[str]
) -> Standing:
    similar_rows = [
        other for other in board_rows if (other.model.name, other.prompt) == (row.model.name, row.prompt)
    ]
    # A lineup and a system prompt change what a row's numbers mean, so they are always shown.
    variant_parts = [
        f"{part} {value}"
        for part, value in row.treatment.items()
        if value
        and (
            part in ("lineup", "system prompt")
            or any(other.treatment[part] != value for other in similar_rows)
        )
    ]
    undecided = estimates.metrics.get(UNDECIDED)
    return Standing(
        section=row.section,
        rank=None,
        tied=False,
        model=row.model.name,
        prompt=row.prompt,
        variant="; ".join(variant_parts),
        kind=get_enum_name(BrainKind, row.model.kind),
        run_ids=[group.run_id for group in row.pool.groups],
        episodes=row.planned_count,
        scored=estimates.scored_count,
        undecided=int(undecided.count) if undecided else 0,
        metrics={name: estimates.metrics[name] for name in headline},
    )
