"""Estimates a run's metrics at each assigned level."""

from collections.abc import Sequence

from enders_api.schemas.analysis import Curve, Curves, Point
from enders_api.v1.statistics_pb2 import Sample
from enders_api.v1.verifier_pb2 import AnalyzeTrendsRequest
from enders_common import rpc
from enders_common.errors import UserError
from enders_common.plugin.registry import get_environment
from enders_gateway.analysis.arms import read_analyzable_run
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.facets import get_facets, has_levels
from enders_gateway.runs.summaries import build_metric, build_planned_groups, get_optional_field
from enders_gateway.storage.run_store import RunStore


async def compute_curves(
    run_id: str, metrics: Sequence[str], store: RunStore, services: ServiceClients
) -> Curves:
    run = await read_analyzable_run(store, run_id)
    if not (level_kind := get_environment(run.environment).level):
        raise UserError(f"environment {run.environment!r} has no levels, so {run_id} has no curves")
    levels = sorted({get_facets(task).level for task in run.plan.tasks})
    if len(levels) < 2 or not has_levels(run.plan.tasks):
        raise UserError(
            f"{run_id} has no task at more than one level; run with --{level_kind.name} {level_kind.example}"
        )
    samples: dict[tuple[str, str], Sample] = {}
    # A task that is unscored at any level is omitted at every level, so that all points have the same tasks.
    for group in build_planned_groups(run, await store.read_group_counts(run, at_levels=len(levels))):
        samples.setdefault((group.model, group.prompt), Sample()).cells.extend(group.sample.cells)
    arms = list(samples)
    request = AnalyzeTrendsRequest(
        environment=run.environment, samples=samples.values(), levels=levels, metrics=metrics
    )
    with rpc.translate_errors("verifier"):
        trends = (await services.verifier.AnalyzeTrends(request)).trends
    curves = [
        Curve(
            model=arms[trend.sample][0],
            prompt=arms[trend.sample][1],
            points=[
                Point(level=level, **dict(build_metric(point)))
                for level, point in zip(levels, trend.points, strict=True)
            ],
            **{name: get_optional_field(trend, name) for name in ("slope", "p", "p_adjusted")},
            **{name: getattr(trend, name) for name in ("metric", "clusters", "left_out", "test", "sentence")},
        )
        for trend in trends
    ]
    return Curves(run_id=run_id, against=level_kind.name, curves=curves)
