"""Registered brains and their settings."""
