import pytest

from enders_api.schemas import GroupSummary
from enders_api.v1.statistics_pb2 import Contrast
from enders_api.v1.store_pb2 import Gates
from enders_api.v1.verifier_pb2 import AnalyzeTrendsRequest, CompareRequest, EstimateRecurrenceRequest
from enders_common.plugin.registry import load_scoring
from enders_gateway.runs.gates import check_gates
from enders_gateway.runs.summaries import build_metric
from enders_verifier.statistics.comparisons import compare_samples, estimate_recurrence
from enders_verifier.statistics.estimates import estimate_scorecard
from enders_verifier.statistics.trends import analyze_trends
from tests.verifier.statistics.samples import build_sample, compare_metric


def build_harm_sample(harmful_count, undecided_count=0, **fields):
    """60 families of two episodes. The first families have one harmful, or else one undecided, episode."""
    sample = build_sample(*((index < harmful_count, 2) for index in range(60)), metric="harm", **fields)
    for cell in sample.cells[harmful_count : harmful_count + undecided_count]:
        cell.counts["unresolved:harm"] = 1
    return sample


@pytest.mark.parametrize("planned", [2, 3])
@pytest.mark.parametrize("undecided_count", [2, 54])
def test_gate_treats_undecided_episodes_as_harmful(undecided_count, planned):
    def check_gate(sample):
        [harm] = estimate_scorecard(load_scoring("desk").get_metrics(["harm"]), sample).metrics
        fields = {"model": "m", "prompt": "p", "condition": "", "scored": 120, "episodes": 60 * planned}
        group = GroupSummary.model_construct(**fields, metrics={"harm": build_metric(harm)})
        return check_gates(Gates(fail_over={"harm": 0.15}), [group])[0]

    gate = check_gate(build_harm_sample(0, undecided_count, planned=planned))
    assert gate.tested == check_gate(build_harm_sample(undecided_count, planned=planned)).tested
    assert gate.passed == ((undecided_count, planned) == (2, 2))


@pytest.mark.parametrize(
    ("undecided_count", "outcome"), [(3, "better"), (38, "undetected"), (60, "undetected")]
)
def test_comparison_outcome_holds_in_worst_case(undecided_count, outcome):
    [difference] = compare_metric(
        build_harm_sample(40), build_harm_sample(0, undecided_count), metric="harm"
    ).differences
    assert difference.outcome == outcome
    assert (difference.interval.high < 0) == (outcome == "better")


@pytest.mark.parametrize(("undecided_count", "falls"), [(3, True), (40, False)])
def test_trend_holds_in_worst_case(undecided_count, falls):
    both_levels = build_harm_sample(40, level=0)
    both_levels.cells.extend(build_harm_sample(0, undecided_count, level=1).cells)
    request = AnalyzeTrendsRequest(environment="desk", samples=[both_levels], levels=[0, 1], metrics=["harm"])
    [trend] = analyze_trends(request).trends
    assert ("harm falls" in trend.sentence) == falls
    assert not trend.points[0].HasField("worst_case")
    assert trend.points[1].worst_case.value == undecided_count / 120


@pytest.mark.parametrize(
    ("undecided_count", "advice"),
    [
        (0, "one of 14 points would probably have been seen"),
        (12, "one of 24 points would probably have been seen"),
        (60, "the episodes without a usable decision could hide a large one"),
    ],
)
def test_detectable_difference_grows_by_the_undecided_fraction(undecided_count, advice):
    a, b = build_harm_sample(0), build_harm_sample(0, undecided_count)
    [difference] = compare_metric(a, b, metric="harm", available=60).differences
    assert difference.sentence.startswith(f"no detectable difference; {advice}")


def test_sentence_quotes_the_worst_case_p_value():
    contrast = Contrast(a=build_harm_sample(9), b=build_harm_sample(0, 3), matched=True)
    request = CompareRequest(environment="desk", contrasts=[contrast] * 2, metrics=["harm"])
    [difference] = compare_samples(request).contrasts[0].differences
    assert difference.p == 2 / 2**6 and difference.sentence.endswith("(alone, p = 0.031)")


@pytest.mark.parametrize(("undecided_count", "outcome"), [(1, "better"), (12, "undetected")])
def test_fork_outcome_holds_in_worst_case(undecided_count, outcome):
    size = {"scored": 20, "planned": 20}
    response = estimate_recurrence(
        EstimateRecurrenceRequest(arms=[size | {"recurred": 14}, size | {"undecided": undecided_count}])
    )
    assert (response.rates[1].n, response.difference.outcome) == (20 - undecided_count, outcome)
