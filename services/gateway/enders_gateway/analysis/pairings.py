"""Selects the pairs of arms to compare, and how their episodes are matched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, product
from typing import NamedTuple

from enders_api.v1.store_pb2 import ReadArmsRequest, Run
from enders_common.errors import UserError
from enders_common.plugin.design import ClusterKind
from enders_common.plugin.registry import get_environment
from enders_gateway.analysis.arms import Arm
from enders_gateway.analysis.treatments import describe_instrument, list_treatment_differences
from enders_gateway.episodes.facets import get_level_name, parse_condition

_MAX_PAIRINGS = 120
_MAX_NAMED_CLUSTERS = 20
# By the part of the instrument in which two runs differ.
_REMEDIES = {
    "verifier": "`enders rescore` brings a run up to date",
    "rules and cases": "play the older run again on the current cases",
    "shared rules": "this change affects every case, so play the older run again",
}


class UnsharedClusters(NamedTuple):
    changed: list[str]
    only_in_a: list[str]
    only_in_b: list[str]


@dataclass(frozen=True)
class Pairing:
    a: Arm
    b: Arm
    # Set by `_exclude_unshared_clusters`, which also removes these clusters from the arms.
    excluded_clusters: UnsharedClusters | None = None

    @property
    def cluster_kind(self) -> ClusterKind:
        return get_environment(self.a.run.environment).cluster

    @cached_property
    def shared_clusters(self) -> set[str]:
        return self.a.tasks.clusters & self.b.tasks.clusters

    @cached_property
    def is_matched(self) -> bool:
        """True if the arms share any fixed cluster, or half of the smaller arm's generated clusters."""
        smaller_count = min(len(arm.tasks.clusters) for arm in (self.a, self.b))
        shared_count = len(self.shared_clusters)
        return shared_count * 2 >= smaller_count or (shared_count > 0 and not self.cluster_kind.is_generated)

    @cached_property
    def unshared_clusters(self) -> UnsharedClusters:
        """The clusters that a matched comparison leaves out."""
        if self.excluded_clusters:
            return self.excluded_clusters
        a, b = (arm.tasks.clusters if self.is_matched else set() for arm in (self.a, self.b))
        return UnsharedClusters([], sorted(a - b), sorted(b - a))

    @property
    def has_identical_plans(self) -> bool:
        """Whether every episode has a match in the other arm once both runs are complete."""
        a, b = self.a, self.b
        return a.run.repeats == b.run.repeats and (a.tasks is b.tasks or a.tasks.variants == b.tasks.variants)

    @cached_property
    def _has_levels(self) -> bool:
        return self.a.tasks.has_levels or self.b.tasks.has_levels

    @cached_property
    def _common_levels(self) -> list[float]:
        return sorted(set(self.a.tasks.levels) & set(self.b.tasks.levels)) if self._has_levels else []

    @cached_property
    def treatment_differences(self) -> list[str]:
        a, b = self.a, self.b
        parts = list_treatment_differences((a.run, a.model, a.prompt), (b.run, b.model, b.prompt))
        level_name = get_level_name(a.run.environment)
        if a.tasks.levels != b.tasks.levels and not self._common_levels:
            parts.append(level_name)
        return parts + [name for name in self.condition_differences if name != level_name]

    @property
    def condition_differences(self) -> list[str]:
        """The names of the assigned treatments whose values differ between the arms."""
        a, b = parse_condition(self.a.tasks.condition), parse_condition(self.b.tasks.condition)
        return [name for name in a | b if a.get(name) != b.get(name)]

    def build_read_request(self) -> ReadArmsRequest:
        a, b, levels = self.a, self.b, self._common_levels
        if not self.is_matched and not self.cluster_kind.is_generated:
            level = get_environment(a.run.environment).level
            raise UserError(
                f"{a.label} and {b.label} share no {self.cluster_kind.singular}, so they cannot be compared; "
                "play both with the same options" + (f" and the same --{level.name}" if level else "")
            )
        if self._has_levels and not levels and len(a.tasks.levels) != len(b.tasks.levels):
            name = get_level_name(a.run.environment)
            raise UserError(f"the arms share no {name} level; name one for each, as in {a.run.id}:{name}=0")
        return ReadArmsRequest(
            a=a.build_selection(levels),
            b=b.build_selection(levels),
            by_level=self._has_levels,
            excluded_clusters=chain(*self.excluded_clusters or ()),
        )

    def generate_warnings(self) -> Iterator[str]:
        if len(differences := self.treatment_differences) > 1:
            yield f"confounded: the arms differ in {' and '.join(differences)}; any may be the cause"
        if not self.cluster_kind.is_generated and self.a.run.plan.setup.seed != self.b.run.plan.setup.seed:
            yield f"the runs have different seeds, so they are matched only by {self.cluster_kind.singular}"
        causes = ("changed between the runs", "only in A", "only in B")
        for cause, names in zip(causes, self.unshared_clusters, strict=True):
            if names:
                noun = self.cluster_kind.plural if len(names) > 1 else self.cluster_kind.singular
                more = f", and {len(names) - _MAX_NAMED_CLUSTERS:,} more" * (len(names) > _MAX_NAMED_CLUSTERS)
                listed = ", ".join(names[:_MAX_NAMED_CLUSTERS])
                yield f"left out {len(names):,} {noun} {cause}: {listed}{more}"


def pair_arms(first: Sequence[Arm], second: Sequence[Arm] | None, is_gated: bool = False) -> list[Pairing]:
    """Returns the pairs that differ in the fewest of model, prompt and assigned treatments.

    If `is_gated`, that minimum is taken for each arm of `second`, so that none is left untested.
    """
    if second is None and len(first) < 2:
        level = get_environment(first[0].run.environment).level
        raise UserError(
            f"{first[0].label} is a single arm; name another run to compare it with"
            + (f", or two of its levels, as in RUN:{level.name}=N" if level else "")
        )
    if second is None:
        # Two models of one run are always compared, even if their settings also differ.
        pairings = [Pairing(*arms) for arms in combinations(first, 2)]
        nearest = [pairing for pairing in pairings if _count_differing_factors(pairing) == 1]
    else:
        _require_same_instrument(first[0].run, second[0].run)
        groups = [[arm] for arm in second] if is_gated else [list(second)]
        nearest = [pairing for arms in groups for pairing in _select_nearest_pairings(first, arms)]
    if len(nearest) > _MAX_PAIRINGS:
        raise UserError(
            f"the selection has {len(nearest)} pairs of arms, and the limit is {_MAX_PAIRINGS}; "
            "narrow it, as in RUN:prompt=NAME"
        )
    return list(map(_exclude_unshared_clusters, nearest))


def _select_nearest_pairings(first: Sequence[Arm], second: Sequence[Arm]) -> list[Pairing]:
    pairings = [Pairing(*arms) for arms in product(first, second)]
    pairings = [pairing for pairing in pairings if pairing.a.label != pairing.b.label] or pairings
    distance = min(map(_count_differing_factors, pairings))
    return [pairing for pairing in pairings if _count_differing_factors(pairing) == distance]


def _exclude_unshared_clusters(pairing: Pairing) -> Pairing:
    """If the runs' rules versions differ, keeps only the clusters whose cases are the same in both."""
    a, b = pairing.a, pairing.b
    plan_a, plan_b, shared = a.run.plan, b.run.plan, pairing.shared_clusters
    if plan_a.rules_version == plan_b.rules_version:
        return pairing
    changed = {
        name for name in shared if plan_a.cluster_versions.get(name) != plan_b.cluster_versions.get(name)
    }
    if plan_a.setup.seed == plan_b.setup.seed and all(
        len(arm.tasks.levels) > 1 and not arm.tasks.has_levels for arm in (a, b)
    ):
        # Each plan assigned one level to each cluster, and a new cluster may have shifted the assignment.
        first_draws = (
            {key for key, tasks in arm.tasks.members.items() if not tasks[0].draw} for arm in (a, b)
        )
        changed |= shared & {name for name, _ in set.symmetric_difference(*first_draws)}
    if changed == shared:
        kind = pairing.cluster_kind
        raise UserError(
            f"{a.label} and {b.label} share no unchanged {kind.singular} ({len(changed):,} changed), so they "
            f"cannot be compared; play the first again on the current {kind.plural}"
        )
    excluded = UnsharedClusters(
        sorted(changed), sorted(a.tasks.clusters - shared), sorted(b.tasks.clusters - shared)
    )
    names = set(chain(*excluded))
    return Pairing(a.exclude_clusters(names), b.exclude_clusters(names), excluded)


def _require_same_instrument(a: Run, b: Run) -> None:
    has_cluster_versions = bool(a.plan.shared_version and b.plan.shared_version)
    instrument_a, instrument_b = (describe_instrument(run, has_cluster_versions) for run in (a, b))
    for part in instrument_a | instrument_b:
        if (value_a := instrument_a.get(part)) != (value_b := instrument_b.get(part)):
            remedy = _REMEDIES.get(part, "play both the same way")
            raise UserError(
                f"these runs differ in their {part} ({value_a} and {value_b}), "
                f"and different instruments are never compared; {remedy}"
            )


def _count_differing_factors(pairing: Pairing) -> int:
    a, b = pairing.a, pairing.b
    condition_count = len(pairing.condition_differences) or a.tasks.condition != b.tasks.condition
    return (a.model.name != b.model.name) + (a.prompt != b.prompt) + condition_count
