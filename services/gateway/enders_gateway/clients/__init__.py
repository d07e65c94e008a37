"""The gateway's connections to the other services."""
