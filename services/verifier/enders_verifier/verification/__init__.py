"""Runs each plug-in's scorer and claim analyzer over streamed records."""
