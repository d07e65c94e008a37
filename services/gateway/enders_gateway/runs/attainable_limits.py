"""Refuses a run whose `--fail-under` or `--fail-over` limit no result could satisfy."""

from math import ceil

from enders_api.schemas import Gate
from enders_api.v1.store_pb2 import GroupCounts, Run, StoredRun
from enders_common.errors import UserError
from enders_common.plugin.registry import get_environment
from enders_gateway.clients.services import ServiceClients
from enders_gateway.exports.formatting import format_number
from enders_gateway.runs.summaries import build_planned_groups, build_run_summary


async def require_attainable_limits(run: Run, services: ServiceClients) -> None:
    """Checks the limits on rates against the summaries in which every rate is 0%, and 100%."""
    slice_of = (await services.describe_environment(run.environment)).slice_of
    for fails, rate, limits in (("over", 0, run.gates.fail_over), ("under", 1, run.gates.fail_under)):
        if not limits:
            continue
        counts = _build_uniform_counts(run, [slice_of.get(name, name) for name in limits], rate)
        summary = await build_run_summary(StoredRun(run=run), counts, False, services)
        gates_per_group = len(summary.gates) // len(summary.groups)
        for index, gate in enumerate(summary.gates):
            metric = summary.groups[index // gates_per_group].metrics[gate.metric]
            if gate.fails == fails and metric.is_rate and not gate.passed:
                raise UserError(_describe_unattainable_limit(gate, rate, metric.clusters, run.environment))


def _build_uniform_counts(run: Run, metric_names: list[str], rate: int) -> list[GroupCounts]:
    """Returns the counts of `run` if each episode were scored, with `rate` for each of `metric_names`."""
    groups = build_planned_groups(run, [])
    for sample in (group.sample for group in groups):
        for cell in sample.cells:
            cell.scored = cell.planned
            cell.counts.update(dict.fromkeys(metric_names, rate * cell.planned))
            cell.totals.update(dict.fromkeys(metric_names, cell.planned))
            sample.records.add(
                cluster=cell.cluster,
                passed=rate * run.repeats,
                scored=run.repeats,
                tasks=cell.planned // run.repeats,
            )
        for pair in sample.pairs:
            pair.complete, pair.passed = pair.planned, rate * pair.planned
    return groups


def _describe_unattainable_limit(gate: Gate, rate: int, cluster_count: int, environment: str) -> str:
    prefix = f"--fail-{gate.fails} {gate.metric}={gate.limit:g} cannot be met"
    if gate.tested is None:
        return f"{prefix}: no episode of this run counts towards {gate.metric}"
    kind = get_environment(environment).cluster
    margin, allowed_margin = abs(gate.tested - rate), abs(gate.limit - rate)
    remedy = "use --gate-on value"
    if allowed_margin:
        # The margin of n clusters that all agree is z² / (n + z²).
        required_count = ceil(cluster_count * (1 / allowed_margin - 1) / (1 / margin - 1) - 1e-6)
        remedy = f"that takes {required_count:,} {kind.plural}; add more, relax the limit, or {remedy}"
    return (
        f"{prefix}: with {cluster_count:,} {kind.plural if cluster_count > 1 else kind.singular}, even a "
        f"result of {rate:.0%} has a 95% interval that reaches {format_number(gate.tested, True)}; {remedy}"
    )
