"""Searches the text that the agents of a run wrote."""
