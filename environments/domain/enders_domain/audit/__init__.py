"""Checks that a domain measures what it claims to."""
