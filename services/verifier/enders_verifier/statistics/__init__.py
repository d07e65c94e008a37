"""Estimates and hypothesis tests over per-cluster counts. The cluster is the unit of independence."""

# Increment when the same counts could give another scorecard, which invalidates the cached summaries.
VERSION = 3
ALPHA = 0.05
