"""Starts the services, in this process or in worker processes."""
