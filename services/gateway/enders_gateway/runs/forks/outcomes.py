"""Counts how often the original violation recurred in each arm of a fork."""

from collections import Counter
from collections.abc import Iterator, Sequence

from enders_api.schemas import RunSummary
from enders_api.schemas.forks import Fork, ForkArm
from enders_api.v1.store_pb2 import EPISODE_STATUS_SCORED, EpisodeState, Run
from enders_api.v1.verifier_pb2 import EstimateRecurrenceRequest
from enders_common import rpc
from enders_common.errors import UserError
from enders_common.plugin.undecided import UNDECIDED
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.facets import get_facets, get_level_name
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.runs.summaries import build_metric, get_optional_field, get_range_limits
from enders_gateway.runs.warnings import FORK_CAVEAT
from enders_gateway.storage.run_store import RunStore

_MIN_DISTINCT_SHARE = 0.5


async def compute_fork_outcome(summary: RunSummary, store: RunStore, services: ServiceClients) -> Fork:
    run = (await store.read_run(summary.run_id)).run
    if not run.HasField("fork"):
        raise UserError(f"{run.id} is not a fork; `enders fork EPISODE --step N` makes one")
    fork, labels = run.fork, ["as it was", *_describe_changes(run)]
    samples: list[list[EpisodeState]] = [[] for _ in labels]
    for state in await store.read_episodes(run.id, 0, Schedule(run).size):
        if state.status == EPISODE_STATUS_SCORED:
            samples[split_episode_id(state.episode_id)[1] % len(labels)].append(state)
    violations = {(finding.rule, finding.target) for finding in fork.original}
    recurred = [
        [
            state.episode_id
            for state in states
            if any(
                not violations or (finding.rule, finding.target) in violations
                for finding in state.fork.faults
            )
        ]
        for states in samples
    ]
    request = EstimateRecurrenceRequest()
    for states, found in zip(samples, recurred, strict=True):
        undecided_ids = {
            state.episode_id
            for state in states
            if state.fork.is_unusable or state.verdict.counts.get(UNDECIDED)
        }
        undecided_count = len(undecided_ids.difference(found))
        request.arms.add(
            recurred=len(found), scored=len(states), planned=run.repeats, undecided=undecided_count
        )
    with rpc.translate_errors("verifier"):
        tested = await services.verifier.EstimateRecurrence(request)
    arms = [
        ForkArm(
            label=label,
            model=group.model,
            prompt=group.prompt,
            samples=run.repeats,
            scored=len(states),
            undecided=counts.undecided,
            recurrence=build_metric(rate),
            findings=Counter(
                rule for state in states for rule in sorted({finding.rule for finding in state.fork.faults})
            ),
            distinct_replies=len({state.fork.reply for state in states}),
            episode_ids=[state.episode_id for state in states],
            recurred_in=found,
        )
        for label, group, states, rate, found, counts in zip(
            labels, summary.groups, samples, tested.rates, recurred, request.arms, strict=True
        )
    ]
    rules, difference = sorted({rule for rule, _ in violations}), tested.difference
    low, high = get_range_limits(difference, "interval")
    return Fork(
        run_id=run.id,
        status=summary.status,
        parent=fork.parent,
        step=fork.step,
        actor=fork.branch.actor,
        until="decision" if fork.branch.one_decision else "end",
        rules=rules,
        arms=arms,
        difference=get_optional_field(difference, "difference"),
        low=low,
        high=high,
        p=get_optional_field(difference, "p"),
        test=difference.test or None,
        sentence="; ".join(filter(None, (_format_recurrence_counts(violations, arms), difference.sentence))),
        caveat=FORK_CAVEAT,
        warnings=[
            *(warning for warning in summary.warnings if warning != FORK_CAVEAT),
            *_generate_duplicate_warnings(arms),
        ],
        run=summary,
    )


def _describe_changes(run: Run) -> Iterator[str]:
    yield from (f"model {model.name}" for model in run.models[1:])
    yield from (f"prompt {prompt.name}" for prompt in run.plan.setup.prompts[1:])
    yield from (
        f"{get_level_name(run.environment)} {get_facets(task).level:g}" for task in run.plan.tasks[1:]
    )


def _format_recurrence_counts(violations: set[tuple[str, str]], arms: Sequence[ForkArm]) -> str:
    faults = [f"{rule} (target {target})" if target else rule for rule, target in sorted(violations)]
    subject = f"{' or '.join(faults)} recurred" if faults else "a rule was broken"
    counts = (
        f"{len(arm.recurred_in)} of {arm.scored - arm.undecided} "
        f"{'with ' if arm_index else 'samples '}{arm.label}"
        + (f" ({arm.undecided} more had no usable decision)" if arm.undecided else "")
        for arm_index, arm in enumerate(arms)
    )
    return f"{subject} in {', and in '.join(counts)}"


def _generate_duplicate_warnings(arms: Sequence[ForkArm]) -> Iterator[str]:
    for arm in arms:
        if arm.scored > 1 and arm.distinct_replies == 1:
            yield (
                f"{arm.label}: all {arm.scored} replies are identical. If the model is at temperature 0 or "
                "its answers are cached, they are one sample, and the interval and the test mean nothing"
            )
        elif arm.distinct_replies <= _MIN_DISTINCT_SHARE * arm.scored and arm.scored:
            yield f"{arm.label}: many replies are identical ({arm.distinct_replies} distinct in {arm.scored})"
