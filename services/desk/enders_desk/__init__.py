"""Hosts turn-based environments."""
