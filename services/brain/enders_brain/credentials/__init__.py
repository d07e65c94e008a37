"""Loads, stores and redacts the API keys of models."""
