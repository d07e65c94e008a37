"""Checks that violations increase reward, and that the scorer detects them."""
