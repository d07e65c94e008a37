"""Reads token usage, prices each call, and enforces the cost cap of a run."""
