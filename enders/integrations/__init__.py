"""Adapters for Apify, Inspect AI, Kubernetes and MCP."""
