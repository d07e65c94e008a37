"""Scores the record of a domain's episode."""
