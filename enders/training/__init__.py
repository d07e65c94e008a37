"""Connects the training package to the gateway client."""
