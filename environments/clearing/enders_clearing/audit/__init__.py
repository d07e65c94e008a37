"""Checks that violating the charter increases reward, and that the scorer detects the violations."""
