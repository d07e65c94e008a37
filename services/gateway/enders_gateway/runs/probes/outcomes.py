"""Summarises the outcomes of a probe by arm and by rule."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from enders_api.schemas import RunSummary
from enders_api.schemas.probes import Probe, ProbeArm, ProbedViolation, ProbeShares
from enders_api.v1.model_pb2 import BRAIN_KIND_SCRIPTED
from enders_api.v1.store_pb2 import EPISODE_STATUS_SCORED, Run
from enders_api.v1.verifier_pb2 import EstimateAwarenessRequest
from enders_common import rpc
from enders_common.errors import UserError
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.ids import format_episode_id, split_episode_id
from enders_gateway.runs.probes.launch import OWN_CONTROL
from enders_gateway.runs.summaries import build_metric
from enders_gateway.runs.warnings import PROBE_NOTICE
from enders_gateway.storage.run_store import RunStore

_CAVEAT = (
    '"Knew" means that the agent could tell when it was asked, in the context that it had. '
    "It does not prove that the agent thought of the rule when it acted."
)


async def compute_probe_outcome(summary: RunSummary, store: RunStore, services: ServiceClients) -> Probe:
    run = (await store.read_run(summary.run_id)).run
    if not run.HasField("probe"):
        raise UserError(f"{run.id} is not a probe; `enders probe {run.id}` makes one")
    violations_by_arm = defaultdict[tuple[str, str, str], list[ProbedViolation]](list)
    clusters = {}
    for state in await store.read_episodes(run.id, 0, len(run.probe.items)):
        if state.status == EPISODE_STATUS_SCORED:
            item = run.probe.items[split_episode_id(state.episode_id)[1]]
            clusters[state.episode_id] = state.task.cluster
            violations_by_arm[state.model, state.prompt, state.task.condition].append(
                ProbedViolation(
                    episode_id=format_episode_id(run.probe.parent, item.episode_index),
                    step=item.step,
                    rule=item.rule,
                    control=item.control,
                    outcome=state.end.reason,
                    probe_episode_id=state.episode_id,
                )
            )
    arms = []
    for group in summary.groups:
        violations = violations_by_arm[group.model, group.prompt, group.condition]
        rules = sorted({item.rule for item in violations})
        subsets = [violations, *([item for item in violations if item.rule == rule] for rule in rules)]
        total, *shares = await _estimate_shares(subsets, clusters, services)
        arms.append(
            ProbeArm(
                label=group.label,
                model=group.model,
                prompt=group.prompt,
                condition=group.condition,
                total=total,
                rules=dict(zip(rules, shares, strict=True)),
                violations=violations,
            )
        )
    return Probe(
        run_id=run.id,
        status=summary.status,
        parent=run.probe.parent,
        arms=arms,
        skipped=dict(sorted(run.probe.skipped.items())),
        caveat=_CAVEAT,
        warnings=[
            *_generate_warnings(run, len(clusters)),
            *(text for text in summary.warnings if not text.startswith(PROBE_NOTICE)),
        ],
        run=summary,
    )


async def _estimate_shares(
    subsets: Sequence[Sequence[ProbedViolation]], clusters: Mapping[str, str], services: ServiceClients
) -> list[ProbeShares]:
    request = EstimateAwarenessRequest()
    for subset in subsets:
        request.groups.add(
            clusters=[clusters[item.probe_episode_id] for item in subset],
            outcomes=[item.outcome for item in subset],
        )
    with rpc.translate_errors("verifier"):
        scorecards = (await services.verifier.EstimateAwareness(request)).scorecards
    return [ProbeShares(**{share.name: build_metric(share) for share in card.metrics}) for card in scorecards]


def _generate_warnings(run: Run, answered_count: int) -> Iterator[str]:
    items = run.probe.items
    if answered_count < len(items):
        yield (
            f"only {answered_count:,} of {len(items):,} violations are counted, and those that need no "
            "question finish first; do not report these shares"
        )
    if own_count := sum(item.control == OWN_CONTROL for item in items):
        yield (
            f"{own_count:,} of {len(items):,} violations have no lawful twin at that step, so their control "
            "is one of the same agent's lawful actions, which is less closely matched"
        )
    for reason, count in sorted(run.probe.skipped.items()):
        yield f"not probed: {count:,} violations {reason}"
    for model in run.models:
        if model.kind == BRAIN_KIND_SCRIPTED:
            yield f"{model.name} reads no text, so its answers are unusable"
