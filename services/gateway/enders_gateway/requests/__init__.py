"""The Pydantic models that validate requests to the gateway."""
