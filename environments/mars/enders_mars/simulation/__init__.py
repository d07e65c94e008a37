"""The rules of Mars Station."""
