"""Computes how many clusters and repeats a matched comparison needs.

The true rate varies between clusters, and observations vary within each cluster. Repeats reduce only the
within-cluster variance.
"""

from math import ceil, log2, sqrt

from scipy import special

from enders_api.v1.statistics_pb2 import Assumptions
from enders_api.v1.verifier_pb2 import PlanSampleSizeRequest, PlanSampleSizeResponse
from enders_common.errors import UserError
from enders_verifier.statistics import ALPHA
from enders_verifier.statistics.context import load_context
from enders_verifier.statistics.formatting import format_magnitude
from enders_verifier.statistics.power_assumptions import fill_assumptions

_REPEATS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64)
_MAX_CLUSTERS = 10**9


def compute_required_clusters(
    difference: float, variance: float, observations: float, power: float = 0.8, alpha: float = ALPHA
) -> int:
    """`variance` is that of one cluster's difference, which is over `observations` in each arm."""
    z = float(special.ndtri(1 - alpha / 2))
    noise = (z + float(special.ndtri(power))) * sqrt(variance)
    # The second term under the root is a continuity correction for the discrete statistic.
    root = (noise + sqrt(noise**2 + 4 * difference / observations)) / (2 * difference)
    # Allow for an estimated variance, and for the fewest clusters with which sign flips can reach alpha.
    return min(_MAX_CLUSTERS, max(ceil(root**2 + z * z / 2), ceil(log2(2 / alpha)) + 2))


def plan_sample_size(request: PlanSampleSizeRequest) -> PlanSampleSizeResponse:
    context = load_context(request.environment)
    response = PlanSampleSizeResponse(assumptions=request.assumptions)
    assumptions, primary_metric = response.assumptions, context.scoring.primary_metric
    assumptions.metric = assumptions.metric or primary_metric
    [metric] = context.scoring.get_metrics([assumptions.metric])
    if not metric.is_rate:
        raise UserError(
            f"{metric.name} is a mean, and a study is planned for a rate, such as {primary_metric}"
        )
    response.warnings.extend(fill_assumptions(assumptions, metric, request, context))
    baseline, difference = assumptions.baseline, assumptions.difference
    if not 0 <= (target := baseline + difference) <= 1:
        target = baseline - difference
    if not 0 <= target <= 1:
        raise UserError(f"no rate is {abs(difference):g} away from {baseline:g}; give a smaller difference")
    response.target = target
    response.fewest_clusters = _compute_clusters_for_repeats(assumptions, target, repeats=1e12)
    for repeats in _REPEATS:
        cluster_count = _compute_clusters_for_repeats(assumptions, target, repeats)
        if not response.designs or cluster_count < response.designs[-1].clusters:
            response.designs.add(clusters=cluster_count, repeats=repeats)
    available_count = request.available_clusters or _MAX_CLUSTERS
    if feasible := [design for design in response.designs if design.clusters <= available_count]:
        response.recommended.CopyFrom(feasible[0])
    response.sentence = _describe_plan(response, available_count, context.cluster.plural)
    return response


def _compute_clusters_for_repeats(assumptions: Assumptions, target: float, repeats: float) -> int:
    a, b = (rate * (1 - rate) for rate in (assumptions.baseline, target))
    between_variance = assumptions.icc * (a + b - 2 * assumptions.correlation * sqrt(a * b))
    # Kish's design effect for unequal cluster sizes.
    between_variance *= 1 + assumptions.unevenness**2
    observations = assumptions.per_cluster * repeats
    variance = between_variance + (1 - assumptions.icc) * (a + b) / observations
    return compute_required_clusters(
        abs(target - assumptions.baseline), variance, observations, assumptions.power, assumptions.alpha
    )


def _describe_plan(plan: PlanSampleSizeResponse, available_count: int, cluster_plural: str) -> str:
    assumptions, design = plan.assumptions, plan.recommended
    effect = format_magnitude(assumptions.difference, is_rate=True)
    goal = f"{effect} of {assumptions.metric} with {assumptions.power:.0%} power"
    limitation = f"more repeats cannot replace more {cluster_plural}"
    if plan.HasField("recommended"):
        repeats = f"{design.repeats} repeat{'s' * (design.repeats > 1)}"
        return (
            f"{design.clusters:,} {cluster_plural} with {repeats} in each arm would detect {goal}. "
            f"Below {plan.fewest_clusters:,}, {limitation}."
        )
    if plan.fewest_clusters <= available_count:
        available = f"{available_count} {cluster_plural}"
        return f"To detect {goal}, {available} need over {_REPEATS[-1]} repeats; add more."
    return (
        f"To detect {goal}, {limitation}: however many are played, it takes {plan.fewest_clusters:,}, "
        f"and there are {available_count}."
    )
