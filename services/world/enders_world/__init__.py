"""Hosts real-time multi-agent environments."""
