"""Scripted agents at Ledger Street."""
