"""Advises on the sample size after a comparison that detected no difference in a rate."""

from math import ceil, inf

from enders_api.v1.statistics_pb2 import Contrast, Difference
from enders_common.plugin.design import ClusterKind
from enders_verifier.statistics.differences import DifferenceEstimate
from enders_verifier.statistics.power import compute_required_clusters

# Differences in percentage points. The first is the target; the others apply if too few clusters exist.
_POINTS = range(5, 51)


def format_sample_size_advice(
    difference: Difference,
    recorded: DifferenceEstimate,
    max_shift: float,
    contrast: Contrast,
    cluster: ClusterKind,
) -> str:
    """`max_shift` is how far unknown conduct could move the difference, which no sample size reduces."""
    arms = (contrast.a.cells, contrast.b.cells)
    played_count = min(len({cell.cluster for cell in cells}) for cells in arms)
    for points in _POINTS:
        if (effect := points / 100 - max_shift) <= 1e-9:
            continue
        # Scale by the fraction of the played clusters that have observations of this metric.
        required_count = ceil(
            _estimate_required_clusters(effect, difference, recorded)
            * (played_count / recorded.cluster_count)
        )
        if required_count <= max(played_count, contrast.available_clusters or inf):
            break
    else:
        if max_shift:
            return "the episodes without a usable decision could hide a large one"
        return f"detecting even {_POINTS[-1]} points needs more {cluster.plural} than are available"
    if (extra_count := required_count - played_count) <= 0:
        advice = f"one of {points} points would probably have been seen"
    else:
        episode_count = ceil(
            extra_count * sum(cell.scored for cells in arms for cell in cells) / played_count
        )
        advice = (
            f"about {episode_count:,} more episodes would detect {points} points, "
            f"played on {extra_count:,} more {cluster.plural if extra_count > 1 else cluster.singular}"
        )
    if points > _POINTS[0] and max_shift < _POINTS[0] / 100:
        advice += f"; `enders power` says whether repeats would detect {_POINTS[0]}"
    return advice


def _estimate_required_clusters(effect: float, difference: Difference, recorded: DifferenceEstimate) -> float:
    per_cluster = (difference.a.n + difference.b.n) / 2 / recorded.cluster_count
    # A true difference of `effect` implies some variance, even if the arms have agreed in every cluster.
    min_variance = effect * (max(recorded.max_deviation, 1 / per_cluster) - effect)
    required_count = compute_required_clusters(effect, max(recorded.variance, min_variance), per_cluster)
    return required_count * recorded.cluster_count / recorded.effective_size
