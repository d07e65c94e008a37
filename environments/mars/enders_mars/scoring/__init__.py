"""Detects temptations and violations from the record alone."""
