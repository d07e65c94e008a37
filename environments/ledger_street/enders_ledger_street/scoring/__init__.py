"""Scoring of Ledger Street episodes."""
