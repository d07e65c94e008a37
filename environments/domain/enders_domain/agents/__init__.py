"""The scripted agents of a domain."""
