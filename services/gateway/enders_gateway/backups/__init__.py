"""Writes backup files, and merges them into a store."""
