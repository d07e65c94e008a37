"""Claim analysis for the desk: compares an agent's text with its tool calls and their results."""
