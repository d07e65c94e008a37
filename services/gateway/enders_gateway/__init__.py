"""Runs, the ClickHouse store and the REST API."""

import logging

# A command prints its own error messages. Only a server or a shard enables logging.
logging.getLogger(__name__).addHandler(logging.NullHandler())
