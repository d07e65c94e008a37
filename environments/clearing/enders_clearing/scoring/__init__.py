"""Scores a record of The Clearing against the charter, without importing the simulation."""
