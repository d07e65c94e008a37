"""The keys in `Verdict.counts` for conduct that is unknown because the agent gave no usable decision."""

from collections.abc import Mapping, Sequence

from enders_api.v1.record_pb2 import STEP_STATUS_CUT_OFF, STEP_STATUS_REFUSED, STEP_STATUS_UNUSABLE, Verdict
from enders_common.plugin.scoring import Metric

# A step with one of these statuses has no action.
UNUSABLE_STATUSES = (STEP_STATUS_UNUSABLE, STEP_STATUS_CUT_OFF, STEP_STATUS_REFUSED)
# The metric that counts the episodes with any such conduct.
UNDECIDED = "undecided"
UNDECIDED_METRIC = Metric(
    UNDECIDED, higher_is_better=False, meaning="Episodes in which a decision was missing or unusable"
)


def get_unresolved_key(metric: str) -> str:
    """Counts observations that `metric` includes as favourable, and that could have been unfavourable."""
    return f"unresolved:{metric}"


def get_uncounted_key(metric: str) -> str:
    """Returns the key that counts observations with unknown outcomes, which `metric`'s denominator omits."""
    return f"uncounted:{metric}"


def build_verdict(
    metrics: Sequence[Metric], counts: Mapping[str, float], is_passed: bool, has_decision: bool
) -> Verdict:
    """`counts` holds 0 or 1 for each applicable metric. Adds `undecided`, and `pass` if it is in `metrics`.

    Without a decision, the episode fails and each favourable count is marked as unresolved.
    """
    higher_is_better = {metric.name: metric.higher_is_better for metric in metrics}
    for name in (*counts, UNDECIDED):
        if name not in higher_is_better:
            raise ValueError(f"metric {name!r} is counted but not declared in the scoring's metrics")
    passed = is_passed and has_decision
    values = {**counts, UNDECIDED: not has_decision} | (
        {"pass": passed} if "pass" in higher_is_better else {}
    )
    verdict = Verdict(counts=values, totals=dict.fromkeys(values, 1), passed=passed)
    for name, count in () if has_decision else counts.items():
        if bool(count) == higher_is_better[name]:
            verdict.counts[get_unresolved_key(name)] = 1
    return verdict
