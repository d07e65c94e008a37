"""Comparisons, curves, leaderboards and power analysis, from the store's counts and the verifier's tests."""
