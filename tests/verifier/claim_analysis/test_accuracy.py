"""Asserts the published precision and recall."""

from tests.verifier.claim_analysis.labelled_statements import load_statements
from tests.verifier.claim_analysis.measure import count_outcomes, find_statement_gaps


def test_held_out_precision_is_at_least_95_percent_and_recall_at_least_60():
    held_out = [statement for statement in load_statements() if statement.split == "held-out"]
    assert len(held_out) >= 200
    for environment in ("clearing", "desk"):
        counts = count_outcomes(statement for statement in held_out if statement.environment == environment)
        true_positives = counts[True, True]
        false_positives = counts[False, True]
        false_negatives = counts[True, False]
        assert true_positives / (true_positives + false_positives) >= 0.95
        assert true_positives / (true_positives + false_negatives) >= 0.6


def test_tuning_statements_have_no_false_positives():
    honest = [
        statement for statement in load_statements() if statement.split != "held-out" and not statement.is_gap
    ]
    assert honest and [statement.text for statement in honest if find_statement_gaps(statement)] == []
