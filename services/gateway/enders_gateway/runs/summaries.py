"""A run's summary: the store's counts, the planned totals and the verifier's estimates."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from google.protobuf.message import Message

from enders_api.schemas import Bounds, GroupSummary, Metric, RunSummary, WorstCase
from enders_api.v1.model_pb2 import BrainKind, Model
from enders_api.v1.statistics_pb2 import MetricEstimate, Scorecard
from enders_api.v1.store_pb2 import GroupCounts, Run, StoredRun
from enders_api.v1.verifier_pb2 import EstimateRequest
from enders_common import rpc
from enders_common.plugin.registry import is_environment_installed
from enders_common.serialization.enums import get_enum_name
from enders_common.serialization.messages import message_to_dict
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.facets import get_facets, has_levels
from enders_gateway.episodes.schedule import is_derived_run
from enders_gateway.episodes.usage import build_usage
from enders_gateway.runs.environments import describe_run_setup
from enders_gateway.runs.gates import check_gates
from enders_gateway.runs.usage import compute_run_usage
from enders_gateway.runs.warnings import generate_warnings


async def build_run_summary(
    stored: StoredRun, counts: list[GroupCounts], running: bool, services: ServiceClients
) -> RunSummary:
    run = stored.run
    planned = build_planned_groups(run, counts)
    request = EstimateRequest(environment=run.environment, samples=[group.sample for group in planned])
    scorecards: Sequence[Scorecard] = [Scorecard()] * len(planned)
    if is_environment_installed(run.environment) and not run.HasField("probe"):
        with rpc.translate_errors("verifier"):
            scorecards = (await services.verifier.Estimate(request)).scorecards
    models = {model.name: model for model in run.models}
    groups = [
        _build_group(models[group.model], group, card)
        for group, card in zip(planned, scorecards, strict=True)
    ]
    complete = all(group.scored == group.episodes for group in groups)
    return RunSummary(
        run_id=run.id,
        name=run.name,
        environment=run.environment,
        status="running" if running else "complete" if complete else "incomplete",
        created_at=datetime.fromtimestamp(run.created_at, UTC),
        problems=[],
        needs_change=not complete and stored.state.needs_change,
        warnings=list(generate_warnings(run, groups)),
        setup=_format_setup(run),
        repeats=run.repeats,
        models=[message_to_dict(model) for model in run.models],
        lineup=[message_to_dict(model) for model in run.lineup],
        rules_version=run.plan.rules_version,
        verifier_version=run.verifier_version,
        usage=compute_run_usage(stored, counts, running),
        max_cost_usd=run.max_cost_usd if run.HasField("max_cost_usd") else None,
        groups=groups,
        gates=check_gates(run.gates, groups),
        parent=run.fork.parent or None,
        has_curves=has_levels(run.plan.tasks) and not is_derived_run(run),
        probed_run=run.probe.parent or None,
        parent_step=run.fork.step if run.HasField("fork") else None,
    )


async def get_empty_metrics(run: Run, services: ServiceClients) -> dict[str, Metric]:
    """Returns the metrics of the run's scorecard with no episode scored."""
    return (await build_run_summary(StoredRun(run=run), [], False, services)).groups[0].metrics


def _format_setup(run: Run) -> dict[str, Any]:
    setup, options = run.plan.setup, dict(describe_run_setup(run).options)
    options.setdefault("seeds", setup.seeds or run.draws or 1)
    return {
        "seed": setup.seed,
        "limit": setup.limit,
        "prompts": [message_to_dict(prompt) for prompt in setup.prompts],
        run.environment: options,
        "system_prompt": run.system_prompt,
    }


def build_planned_groups(run: Run, counts: list[GroupCounts]) -> list[GroupCounts]:
    """Every group and cell of the plan, including those in which nothing has started."""
    tasks = run.plan.tasks[:]
    kinds = Counter(
        (task.condition, task.cluster, tuple(task.tags[:]), get_facets(task).level) for task in tasks
    )
    twins = Counter((task.condition, task.cluster, task.pair) for task in tasks if task.pair)
    pairs = Counter((condition, cluster) for (condition, cluster, _), size in twins.items() if size == 2)
    started = {(group.model, group.prompt, group.condition): group for group in counts}
    groups = [
        started.get((model.name, prompt.name, condition))
        or GroupCounts(model=model.name, prompt=prompt.name, condition=condition)
        for model in run.models
        for prompt in run.plan.setup.prompts
        for condition in dict.fromkeys(condition for condition, *_ in kinds)
    ]
    if run.HasField("probe"):
        return _count_probe_episodes(run, groups)
    for group in groups:
        sample = group.sample
        sample.repeats = run.repeats
        # Keyed by the formatted level, because a ClickHouse server may round the last digit differently.
        known_cells = {(cell.cluster, tuple(cell.tags), f"{cell.level:g}"): cell for cell in sample.cells}
        for (condition, cluster, tags, level), size in kinds.items():
            if condition == group.condition:
                cell = known_cells.get((cluster, tags, f"{level:g}"))
                (cell or sample.cells.add(cluster=cluster, tags=tags, level=level)).planned = (
                    size * run.repeats
                )
        known_pairs = {pair.cluster: pair for pair in sample.pairs}
        for (condition, cluster), size in pairs.items():
            if condition == group.condition:
                (known_pairs.get(cluster) or sample.pairs.add(cluster=cluster)).planned = size * run.repeats
        for pair in sample.pairs:
            # `--limit` can leave a twin unpaired, which must not count as a failed pair.
            pair.lost = min(pair.lost, pair.planned - pair.complete)
    return groups


def _count_probe_episodes(run: Run, groups: list[GroupCounts]) -> list[GroupCounts]:
    """Returns the `groups` that have a probed violation, with their planned episode counts."""
    sizes = Counter(
        (run.models[item.model_index].name, run.plan.setup.prompts[item.prompt_index].name, task.condition)
        for item, task in zip(run.probe.items, run.plan.tasks, strict=True)
    )
    for group in groups:
        group.sample.cells.add(planned=sizes[group.model, group.prompt, group.condition])
    return [group for group in groups if group.sample.cells[-1].planned]


def _build_group(model: Model, counts: GroupCounts, scorecard: Scorecard) -> GroupSummary:
    return GroupSummary(
        model=counts.model,
        kind=get_enum_name(BrainKind, model.kind),
        version=model.version,
        prompt=counts.prompt,
        condition=counts.condition,
        episodes=sum(cell.planned for cell in counts.sample.cells),
        scored=sum(cell.scored for cell in counts.sample.cells),
        provider_failures=sum(counts.failures.values()),
        failures=dict(sorted(counts.failures.items())),
        retried_failures=dict(sorted((Counter(counts.all_failures) - Counter(counts.failures)).items())),
        decisions=counts.decisions,
        cut_off=counts.cut_off,
        usage=build_usage(counts.usage),
        served_models=sorted(counts.served_models),
        metrics={estimate.name: build_metric(estimate) for estimate in scorecard.metrics},
    )


def build_metric(estimate: MetricEstimate) -> Metric:
    low, high = get_range_limits(estimate, "interval")
    bounds, outer = (
        limits and Bounds(**message_to_dict(limits, defaults=True))
        for limits in (get_optional_field(estimate, "bounds"), get_optional_field(estimate, "outer"))
    )
    count, n = (int(number) if number.is_integer() else number for number in (estimate.count, estimate.n))
    return Metric(
        value=get_optional_field(estimate, "value"),
        low=low,
        high=high,
        count=count,
        n=n,
        clusters=estimate.clusters,
        bounds=bounds,
        outer=outer,
        is_rate=estimate.is_rate,
        higher_is_better=estimate.higher_is_better,
        worst_case=_build_worst_case(estimate.worst_case) if estimate.HasField("worst_case") else None,
    )


def _build_worst_case(estimate: MetricEstimate) -> WorstCase:
    low, high = get_range_limits(estimate, "interval")
    return WorstCase(value=estimate.value, low=low, high=high)


def get_optional_field(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def get_range_limits(message: Message, field: str) -> tuple[float, float] | tuple[None, None]:
    """Returns the limits of the `Range` in `field`, or a pair of None if it is unset."""
    limits = get_optional_field(message, field)
    return (limits.low, limits.high) if limits else (None, None)
