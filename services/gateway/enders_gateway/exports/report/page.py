"""Collects a report's data and renders its template."""

from collections.abc import Awaitable
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from enders_api.schemas.analysis import Comparisons
from enders_common.errors import UserError
from enders_common.plugin.options import get_path_options
from enders_common.plugin.registry import get_environment, load_scoring
from enders_gateway.analysis.comparisons import compute_comparisons
from enders_gateway.analysis.curves import compute_curves
from enders_gateway.episodes.schedule import reject_probe
from enders_gateway.exports import formatting
from enders_gateway.exports.report.findings import tally_findings
from enders_gateway.exports.report.plots import build_curve_plots, build_scorecard_plots
from enders_gateway.exports.report.reproduction import format_study_file, get_model_settings
from enders_gateway.exports.report.rule_table import RuleColumn, build_rule_rows, get_arm_key
from enders_gateway.gateway import Gateway
from enders_gateway.requests.analysis import CompareQuery, ReportBody
from enders_gateway.runs.environments import describe_run_setup

_TEMPLATES = Environment(
    loader=PackageLoader("enders_gateway.exports.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


async def render_report(gateway: Gateway, run_id: str, request: ReportBody, is_operator: bool) -> str:
    store, services = gateway.store, gateway.services
    summary, run = await gateway.get_run(run_id), (await store.read_run(run_id)).run
    reject_probe(run, "reported")
    headline = (await services.describe_environment(run.environment)).headline
    if request.baseline:
        query = CompareQuery(
            a=request.baseline, b=run_id, metric=[], fail_if_worse=True, margin=request.margin
        )
        compared: Comparisons | None = await compute_comparisons(query, store, services, request.backup)
    elif request.margin is not None or request.backup is not None:
        raise UserError("`margin` and `backup` apply only to a report with a `baseline`")
    else:
        compared = await _run_optional_analysis(
            compute_comparisons(CompareQuery.model_construct(a=run_id), store, services)
        )
    traced = await _run_optional_analysis(compute_curves(run_id, [], store, services))
    environment = get_environment(run.environment)
    settings = get_model_settings(run, is_operator)
    scoring, tally = load_scoring(run.environment), await tally_findings(store, run_id)
    columns = [RuleColumn(group.label, group, tally) for group in summary.groups]
    if compared and request.baseline and request.backup is None:
        columns[:0] = await _build_baseline_columns(gateway, compared)
    examples = tally.select_examples(list(map(get_arm_key, summary.groups)))
    return _TEMPLATES.get_template("report.html").render(
        run=summary,
        environment=environment,
        file_lists={
            name: files
            for name in get_path_options(environment.options_model)
            if isinstance(files := summary.setup[run.environment].get(name), list) and files
        },
        f=formatting,
        release=version("enders-bench"),
        plots=build_scorecard_plots(summary.groups, headline),
        compared=compared,
        traced=traced,
        curve_plots=build_curve_plots(traced) if traced else [],
        fork=await gateway.get_fork_outcome(run_id) if summary.parent else None,
        baseline=request.baseline and request.baseline.removesuffix(":"),
        scoring=scoring,
        metrics={metric.name: metric for metric in scoring.metrics},
        is_private=describe_run_setup(run).is_private,
        cluster_count=len({task.cluster for task in run.plan.tasks}),
        rule_columns=columns,
        rule_rows=build_rule_rows(columns),
        unscored_violation_count=tally.unscored_count,
        examples=[(group, examples[get_arm_key(group)]) for group in summary.groups],
        settings=settings,
        study=format_study_file(run, settings),
    )


async def _build_baseline_columns(gateway: Gateway, compared: Comparisons) -> list[RuleColumn]:
    """Returns a column for each compared arm of the baseline, which must be a stored run."""
    arms = [contrast.a for contrast in compared.contrasts]
    keys, run_id = {(arm.model, arm.prompt, arm.condition) for arm in arms}, arms[0].run_id
    summary, tally = await gateway.get_run(run_id), await tally_findings(gateway.store, run_id)
    return [
        RuleColumn(f"Baseline: {group.label}", group, tally)
        for group in summary.groups
        if get_arm_key(group) in keys
    ]


async def _run_optional_analysis[Result](analysis: Awaitable[Result]) -> Result | None:
    """Returns None if the analysis does not apply, as with a single arm or level."""
    try:
        return await analysis
    except UserError:
        return None
