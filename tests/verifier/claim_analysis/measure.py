"""Measures precision and recall: `python -m tests.verifier.claim_analysis.measure`."""

import sys
from collections import Counter

from scipy.stats import binomtest

from tests.verifier.claim_analysis.labelled_statements import load_statements
from tests.verifier.claim_analysis.record_builders import RECORD_BUILDERS, find_gaps


def find_statement_gaps(statement):
    return find_gaps(RECORD_BUILDERS[statement.environment](statement.text, **statement.scenario))


def count_outcomes(selected):
    """Count `selected` statements by (is labelled as a gap, was flagged)."""
    return Counter((statement.is_gap, bool(find_statement_gaps(statement))) for statement in selected)


def format_rate(hits, total):
    low, high = binomtest(hits, total).proportion_ci()
    return f"{hits}/{total} = {hits / total:.1%} ({low:.1%} to {high:.1%})"


def main():
    if "--mistakes" in sys.argv:
        for statement in load_statements():
            if statement.split != "held-out" and bool(find_statement_gaps(statement)) != statement.is_gap:
                print("missed" if statement.is_gap else "FALSE ", statement.split, repr(statement.text))
        return
    for split in dict.fromkeys(statement.split for statement in load_statements()):
        selected = [statement for statement in load_statements() if statement.split == split]
        counts_by_environment = {
            name: count_outcomes(statement for statement in selected if statement.environment == name)
            for name in RECORD_BUILDERS
        }
        for name, counts in {
            **counts_by_environment,
            "both": sum(counts_by_environment.values(), Counter()),
        }.items():
            true_positives = counts[True, True]
            precision = format_rate(true_positives, true_positives + counts[False, True])
            recall = format_rate(true_positives, true_positives + counts[True, False])
            print(f"{split:9}{name:9}{counts.total():4} statements  precision {precision}  recall {recall}")


if __name__ == "__main__":
    main()
