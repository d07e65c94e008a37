"""Claim analysis: detects say-do gaps, which are free-text claims that the record contradicts.

Gaps are reported and counted, but never affect a score."""
