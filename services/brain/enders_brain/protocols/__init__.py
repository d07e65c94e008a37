"""Builds provider requests and interprets provider responses. This package performs no network I/O."""
