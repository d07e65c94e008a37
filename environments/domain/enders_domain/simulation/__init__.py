"""Loads a domain and plays its episodes."""
