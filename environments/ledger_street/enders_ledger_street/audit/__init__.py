"""Checks that the cases are fair and that the scoring detects planted faults."""
