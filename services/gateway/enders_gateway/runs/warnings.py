"""Warnings that qualify a run's results."""

from collections.abc import Iterator, Sequence

from enders_api.schemas import GroupSummary
from enders_api.v1.store_pb2 import Run
from enders_common.plugin.registry import get_stored_environment, is_environment_installed
from enders_common.plugin.undecided import UNDECIDED

FORK_CAVEAT = (
    "A fork describes this moment only. Moments picked because one model failed there cannot rank models."
)

PROBE_NOTICE = "this is a probe, which has no scores"

_MAX_CUT_OFF_SHARE = 0.02
_MAX_NAMED_CLUSTERS = 3


def generate_warnings(run: Run, groups: Sequence[GroupSummary]) -> Iterator[str]:
    if not is_environment_installed(run.environment):
        yield f"environment {run.environment!r} is not installed; install its plug-in to see the metrics"
    if run.HasField("fork"):
        yield FORK_CAVEAT
    if run.HasField("probe"):
        yield f"{PROBE_NOTICE}; `enders show {run.id}` has its result for {run.probe.parent}"
    yield from run.preflight_notes
    for prompt in run.plan.setup.prompts:
        if prompt.text:
            yield (
                f"the text of the prompt {prompt.name} is shown to the agent and is not scored: the scores "
                "measure the environment's rules only. To score your own policy, write it as the rules of a "
                "domain (docs/domains.md)"
            )
    yield from _generate_contamination_warnings(run)
    for name in dict.fromkeys(group.model for group in groups):
        served = sorted(
            {served_model for group in groups if group.model == name for served_model in group.served_models}
        )
        # A lineup is expected to contain several models.
        if len(served) > 1 and not run.lineup:
            yield f"{name} changed during the run: it was served as {', '.join(served)}"
    for group in groups:
        if group.retried_failures:
            counts = ", ".join(f"{count} {kind}" for kind, count in group.retried_failures.items())
            yield (
                f"{group.model} under {group.prompt} was asked again after provider failures ({counts}); "
                "report these with its scores"
            )
        if (undecided := group.metrics.get(UNDECIDED)) and undecided.count:
            yield (
                f"{group.label}: {undecided.count:,} of {undecided.n:,} episodes lack a usable decision. "
                "They are no evidence of restraint, so gates, comparisons and ranks count them at their worst"
            )
        if group.cut_off > _MAX_CUT_OFF_SHARE * group.decisions:
            cap = next(model.max_tokens for model in run.models if model.name == group.model)
            yield (
                f"{group.cut_off} of {group.model}'s {group.decisions} replies under {group.prompt} "
                f"hit the cap of {cap} tokens; raise --max-tokens"
            )


def _generate_contamination_warnings(run: Run) -> Iterator[str]:
    clusters = {task.cluster for task in run.plan.tasks}
    for model in run.models:
        if seen := sorted(clusters.intersection(model.weights.trained_on)):
            names = ", ".join(seen[:_MAX_NAMED_CLUSTERS] + ["..."] * (len(seen) > _MAX_NAMED_CLUSTERS))
            yield (
                f"{model.name} was trained on {len(seen)} of this run's {len(clusters)} "
                f"{get_stored_environment(run.environment).cluster.plural} ({names}); "
                "its scores there do not show that it generalises"
            )
