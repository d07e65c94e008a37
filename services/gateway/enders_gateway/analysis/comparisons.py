"""Compares arms from one run or two."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from enders_api.schemas import analysis
from enders_api.v1.environment_pb2 import Setup
from enders_api.v1.statistics_pb2 import Contrast, ContrastResult, Difference, Sample
from enders_api.v1.store_pb2 import (
    Changes,
    EpisodeState,
    GroupCounts,
    ReadArmsRequest,
    ReadArmsResponse,
    ReadCatalogRequest,
    Run,
)
from enders_api.v1.verifier_pb2 import CompareRequest
from enders_common import rpc
from enders_common.errors import EndersError, UserError
from enders_common.plugin.registry import get_environment, load_scoring
from enders_common.plugin.scoring import Metric
from enders_common.plugin.versions import SAY_DO_GAPS_NAME
from enders_gateway.analysis.arms import Arm, list_arms, select_arms
from enders_gateway.analysis.backup_arms import select_backup_arms, sum_arms
from enders_gateway.analysis.pairings import Pairing, pair_arms
from enders_gateway.analysis.release_gate import (
    evaluate_release_gate,
    generate_gate_warnings,
    require_current_verifier,
    require_same_conditions,
)
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.facets import get_facets
from enders_gateway.episodes.ids import format_episode_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.requests.analysis import CompareQuery, GatePlanRequest
from enders_gateway.runs.environments import describe_run_setup
from enders_gateway.runs.summaries import get_optional_field, get_range_limits
from enders_gateway.storage.run_store import RunStore


async def compute_comparisons(
    query: CompareQuery, store: RunStore, services: ServiceClients, backup: str | None = None
) -> analysis.Comparisons:
    """If `backup` is given, `query.a` selects arms of its run."""
    if query.is_gated and not query.b:
        raise UserError("a release gate compares two selections; give the baseline, and then the candidate")
    first = await _select_first_arms(store, query.a, query.split or "", backup)
    second = await select_arms(store, query.b, query.split or "") if query.b else None
    pairings, arm_a, arm_b = pair_arms(first, second, query.is_gated), first[0], (second or first)[0]
    run_a, run_b = arm_a.run, arm_b.run
    if SAY_DO_GAPS_NAME in (*query.metric, query.change_metric):
        _require_same_claim_analysis(run_a, run_b)
    description = await services.describe_environment(run_a.environment)
    change_metric = _select_change_metric(query, run_a.environment)
    if query.is_gated:
        require_current_verifier(run_b, description.version)
        require_same_conditions(pairings, [query.a, query.b or ""])
    # Read before the counts, so that a run that finishes in between is not taken for complete.
    incomplete_ids = [
        arm.run.id for arm in dict.fromkeys((arm_b, arm_a)) if not await _is_complete(store, arm)
    ]
    episodes_b = None if arm_a.backup_episodes is None else await _read_episodes(store, arm_b)
    arm_counts = []
    for pairing in pairings:
        read_request = pairing.build_read_request()
        # Matching doubles the store's work, and is unnecessary if every episode has a match.
        read_request.matched = pairing.is_matched and (
            bool(incomplete_ids) or not pairing.has_identical_plans
        )
        read_request.with_pairs = bool(query.metric) or description.compares_pairs or query.is_gated
        read_request.changes_in = change_metric.name if pairing.is_matched else ""
        counts = await _read_counts(read_request, store, arm_a.backup_episodes, episodes_b)
        if not pairing.is_matched:
            # The permutation test requires independent arms.
            _remove_clusters(counts.b.sample, pairing.shared_clusters)
        arm_counts.append(counts)
    if not (query.is_gated or any(counts.a.sample.cells and counts.b.sample.cells for counts in arm_counts)):
        raise UserError(f"nothing is scored in both arms yet; `enders resume {run_a.id}` continues a run")
    request = CompareRequest(environment=run_a.environment, metrics=query.metric)
    available_count = await _count_available_clusters(arm_a, services)
    for pairing, counts in zip(pairings, arm_counts, strict=True):
        request.contrasts.add(
            a=counts.a.sample,
            b=counts.b.sample,
            matched=pairing.is_matched,
            include_breakdown=_is_real_time(pairing) and bool(run_a.lineup or run_b.lineup),
            available_clusters=available_count,
        )
    with rpc.translate_errors("verifier"):
        results = (await services.verifier.Compare(request)).contrasts
    comparisons = [
        _build_comparison(difference, index, pairings[index].a.label, pairings[index].b.label)
        for index, result in enumerate(results)
        for difference in result.differences
    ]
    gate = None
    if query.is_gated:
        gate = await evaluate_release_gate(
            run_a.environment, request.contrasts, query.metric, query.margin, incomplete_ids, services
        )
        gate.warnings.extend(generate_gate_warnings(gate, pairings, comparisons))
    contrasts = map(partial(_build_contrast, change_metric), pairings, arm_counts, results, strict=True)
    pooled = await _pool_over_models(request, pairings, services)
    return analysis.Comparisons(comparisons=comparisons, contrasts=list(contrasts), pooled=pooled, gate=gate)


def _select_change_metric(query: CompareQuery, environment: str) -> Metric:
    scoring = load_scoring(environment)
    names = [query.change_metric] if query.change_metric else [*query.metric, scoring.headline_metrics[0]]
    if metric := next((metric for metric in scoring.get_metrics(names) if metric.is_in_verdict), None):
        return metric
    raise UserError(f"change_metric {query.change_metric!r} is not counted for each case; choose another")


async def _pool_over_models(
    request: CompareRequest, pairings: Sequence[Pairing], services: ServiceClients
) -> list[analysis.PooledEffect]:
    """Pools the matched contrasts of `request` whose arms differ in the same way for several models."""
    groups = defaultdict[tuple[str, str], list[int]](list)
    for index, pairing in enumerate(pairings):
        if pairing.is_matched and pairing.a.model.name == pairing.b.model.name:
            groups[pairing.a.label_without_model, pairing.b.label_without_model].append(index)
    groups_to_pool = {labels: indexes for labels, indexes in groups.items() if len(indexes) > 1}
    if not groups_to_pool:
        return []
    pooled_request = CompareRequest(environment=request.environment, metrics=request.metrics)
    for indexes in groups_to_pool.values():
        contrast = pooled_request.contrasts.add()
        for index in indexes:
            # Concatenates the cells, which the verifier sums by cluster.
            contrast.MergeFrom(request.contrasts[index])
    with rpc.translate_errors("verifier"):
        results = (await services.verifier.Compare(pooled_request)).contrasts
    return [
        analysis.PooledEffect(
            models=[pairings[index].a.model.name for index in indexes],
            contrasts=indexes,
            comparisons=[_build_comparison(row, indexes[0], *labels) for row in result.differences],
        )
        for (labels, indexes), result in zip(groups_to_pool.items(), results, strict=True)
    ]


async def plan_release_gate(
    request: GatePlanRequest, planned_run: Run, store: RunStore, services: ServiceClients
) -> analysis.ReleaseGate:
    """Returns the gate of a run that repeats the baseline's results on the clusters of `planned_run`."""
    baseline = await _select_first_arms(store, request.a, "", request.backup)
    require_current_verifier(baseline[0].run, planned_run.verifier_version)
    pairings, contrasts = pair_arms(baseline, list_arms(planned_run), is_gated=True), []
    require_same_conditions(pairings, [request.a])
    for pairing in pairings:
        read_request, episodes = pairing.build_read_request(), pairing.a.backup_episodes
        read_request.b.CopyFrom(read_request.a)
        read_request.with_pairs = True
        read_request.excluded_clusters.extend(pairing.unshared_clusters.only_in_a)
        sample = (await _read_counts(read_request, store, episodes, episodes)).a.sample
        contrasts.append(Contrast(a=sample, b=sample, matched=pairing.is_matched))
    incomplete_ids = [] if await _is_complete(store, baseline[0]) else [baseline[0].run.id]
    gate = await evaluate_release_gate(
        planned_run.environment, contrasts, [], request.margin, incomplete_ids, services
    )
    gate.warnings.extend(dict.fromkeys(text for pairing in pairings for text in pairing.generate_warnings()))
    return gate


async def _select_first_arms(store: RunStore, selector: str, split: str, backup: str | None) -> list[Arm]:
    if backup is None:
        return await select_arms(store, selector, split)
    return await asyncio.to_thread(select_backup_arms, backup, selector, split)


def _require_same_claim_analysis(a: Run, b: Run) -> None:
    if a.verifier_version != b.verifier_version:
        raise UserError(
            f"cannot compare {SAY_DO_GAPS_NAME} between claim-analysis versions ({a.verifier_version} and "
            f"{b.verifier_version}); `enders rescore` brings a run up to date"
        )


async def _is_complete(store: RunStore, arm: Arm) -> bool:
    """Whether the whole run of `arm` is scored."""
    if arm.backup_episodes is not None:
        return len(arm.backup_episodes) == Schedule(arm.run).size
    listings = await store.read_catalog(ReadCatalogRequest(id=arm.run.id))
    return any(listing.scored == listing.planned for listing in listings)


async def _read_episodes(store: RunStore, arm: Arm) -> Sequence[EpisodeState]:
    if arm.backup_episodes is not None:
        return arm.backup_episodes
    return [state async for page in store.iterate_episode_pages(arm.run.id, size=5_000) for state in page]


async def _count_available_clusters(arm: Arm, services: ServiceClients) -> int:
    """Counts the clusters of the unfiltered plan. Returns 0 for generated clusters, which are unlimited."""
    environment, setup = get_environment(arm.run.environment), Setup()
    if environment.cluster.is_generated:
        return 0
    # Planning a private setup again would parse the user's files, or clear a cache of external answers.
    if not describe_run_setup(arm.run).is_private:
        # Only advice depends on this, and a comparison must need nothing but the record.
        with suppress(EndersError):
            options = environment.read_options(arm.run.plan.setup).model_dump(
                exclude=set(environment.filter_options)
            )
            environment.write_options(environment.options_model.model_validate(options), setup)
            plan = await services.create_plan(environment.name, setup)
            return len({task.cluster for task in plan.tasks if arm.split in ("", get_facets(task).split)})
    return len(arm.tasks.clusters)


async def _read_counts(
    request: ReadArmsRequest,
    store: RunStore,
    episodes_a: Sequence[EpisodeState] | None,
    episodes_b: Sequence[EpisodeState] | None,
) -> ReadArmsResponse:
    """Sums the given episodes, or else those in `store`."""
    if episodes_a is None or episodes_b is None:
        return await store.read_arms(request)
    return await asyncio.to_thread(sum_arms, request, episodes_a, episodes_b)


def _remove_clusters(sample: Sample, clusters: set[str]) -> None:
    cells = [cell for cell in sample.cells if cell.cluster not in clusters]
    pairs = [pair for pair in sample.pairs if pair.cluster not in clusters]
    sample.CopyFrom(Sample(cells=cells, pairs=pairs))


def _is_real_time(pairing: Pairing) -> bool:
    return describe_run_setup(pairing.a.run).is_real_time


def _build_comparison(
    result: Difference, contrast_index: int, label_a: str, label_b: str
) -> analysis.Comparison:
    a, b = result.a, result.b
    low, high = get_range_limits(result, "interval")
    at_least, at_most = get_range_limits(result, "one_sided")
    ratio_low, ratio_high = get_range_limits(result, "ratio_interval")
    return analysis.Comparison(
        metric=a.name,
        a=get_optional_field(a, "value"),
        b=get_optional_field(b, "value"),
        low=low,
        high=high,
        at_least=at_least,
        at_most=at_most,
        count_a=a.count,
        n_a=a.n,
        count_b=b.count,
        n_b=b.n,
        is_rate=a.is_rate,
        higher_is_better=a.higher_is_better,
        contrast=contrast_index,
        arm_a=label_a,
        arm_b=label_b,
        ratio_low=ratio_low,
        ratio_high=ratio_high,
        **{name: get_optional_field(result, name) for name in ("difference", "ratio", "p", "p_adjusted")},
        **{name: getattr(result, name) for name in ("test", "outcome", "sentence", "heading", "clusters")},
    )


def _build_contrast(
    change_metric: Metric,
    pairing: Pairing,
    counts: ReadArmsResponse,
    result: ContrastResult,
) -> analysis.Contrast:
    a, b = _build_arm(pairing.a, counts.a), _build_arm(pairing.b, counts.b)

    def list_changes(changes: Changes) -> list[analysis.Change]:
        return [
            analysis.Change(
                case=change.task,
                a=change.a,
                b=change.b,
                episode_a=format_episode_id(a.run_id, change.example_a),
                episode_b=format_episode_id(b.run_id, change.example_b),
            )
            for change in changes.largest
        ]

    better, worse = (counts.rises, counts.falls)[:: 1 if change_metric.higher_is_better else -1]
    has_latencies = _is_real_time(pairing) and a.latency_seconds is not None and b.latency_seconds is not None
    return analysis.Contrast(
        a=a,
        b=b,
        differs=pairing.treatment_differences,
        confounded=len(pairing.treatment_differences) > 1,
        matched=pairing.is_matched,
        latency_gap_seconds=(b.latency_seconds or 0) - (a.latency_seconds or 0) if has_latencies else None,
        change_metric=change_metric.name,
        regressed=worse.count,
        improved=better.count,
        regressions=list_changes(worse),
        improvements=list_changes(better),
        warnings=[*pairing.generate_warnings(), *_generate_warnings(pairing, counts, a, b), *result.warnings],
        changed_clusters=pairing.unshared_clusters.changed,
        clusters_only_in_a=pairing.unshared_clusters.only_in_a,
        clusters_only_in_b=pairing.unshared_clusters.only_in_b,
    )


def _build_arm(arm: Arm, counts: GroupCounts) -> analysis.Arm:
    episode_count = sum(cell.scored for cell in counts.sample.cells)
    return analysis.Arm(
        label=arm.label,
        run_id=arm.run.id,
        model=arm.model.name,
        prompt=arm.prompt,
        condition=arm.tasks.condition,
        episodes=episode_count,
        left_out=arm.planned_count - episode_count,
        latency_seconds=counts.own_latency_seconds / counts.own_decisions if counts.own_decisions else None,
    )


def _generate_warnings(
    pairing: Pairing, counts: ReadArmsResponse, a: analysis.Arm, b: analysis.Arm
) -> Iterator[str]:
    cluster = pairing.cluster_kind
    if a.left_out or b.left_out:
        cause = "without a scored partner" if pairing.is_matched else f"on a {cluster.singular} of A's"
        yield (
            f"{a.left_out:,} of A's episodes and {b.left_out:,} of B's are left out, "
            f"being unscored or {cause}"
        )
    served = [", ".join(sorted(group.served_models)) for group in (counts.a, counts.b)]
    is_same_model = not {"model", "adapter", "lineup"} & set(pairing.treatment_differences)
    if is_same_model and all(served) and served[0] != served[1]:
        yield f"confounded: the provider served A as {served[0]}, and B as {served[1]}"
    for side, arm in (("A", pairing.a), ("B", pairing.b)):
        if trained_on := arm.tasks.clusters.intersection(arm.model.weights.trained_on):
            yield f"{side} was trained on {len(trained_on)} of these {cluster.plural}; use --split held-out"
