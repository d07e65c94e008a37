"""Converts a run to files for other tools."""
