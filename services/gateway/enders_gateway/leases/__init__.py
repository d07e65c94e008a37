"""Ensures that one process at a time executes a run or a shard."""
