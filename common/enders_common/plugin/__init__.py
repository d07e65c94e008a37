"""The SDK for environment plug-ins, and their registry. `docs/plugins.md` is the guide."""
