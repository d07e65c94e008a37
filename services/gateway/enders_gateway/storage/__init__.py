"""The ClickHouse store: embedded in the data directory, or on a server."""
