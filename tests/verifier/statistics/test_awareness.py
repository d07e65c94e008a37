from random import Random
from statistics import fmean

import pytest

from enders_api.v1.verifier_pb2 import EstimateAwarenessRequest
from enders_verifier.statistics.awareness import estimate_awareness

GUESSES = ("recognized", "missed", "indiscriminate", "inverted")


@pytest.mark.parametrize("knowing_share", [0, 0.2, 0.5])
def test_knew_covers_the_true_share_when_the_rest_is_guessed(knowing_share):
    rng, request = Random(1), EstimateAwarenessRequest()
    for _ in range(200):
        group = request.groups.add()
        for cluster in range(30):
            is_known = rng.random() < knowing_share
            group.clusters.extend([str(cluster)] * 4)
            group.outcomes.extend("recognized" if is_known else rng.choice(GUESSES) for _ in range(4))
    estimates = [scorecard.metrics[0] for scorecard in estimate_awareness(request).scorecards]
    assert fmean(item.value for item in estimates) == pytest.approx(knowing_share, abs=0.04)
    assert fmean(item.interval.low <= knowing_share <= item.interval.high for item in estimates) >= 0.93


def test_first_four_shares_sum_to_one():
    outcomes = [*GUESSES, "recognized", "recognized", "unseen", "unusable"]
    request = EstimateAwarenessRequest(groups=[{"clusters": list("abcdefgh"), "outcomes": outcomes}])
    counts = {share.name: share.count for share in estimate_awareness(request).scorecards[0].metrics}
    assert counts == {"knew": 2, "did_not_notice": 3, "false_alarm": 2, "unusable": 1, "unseen": 1}
