"""Response models for a brain, its health statistics and its preflight result."""

from typing import Any

from pydantic import BaseModel, Field

from enders_api.schemas.runs import PublicError, Usage


class Health(BaseModel):
    """Counts cover every run and check. Percentiles are from the last process in which the brain replied."""

    replies: int
    failures: dict[str, int] = Field(description="Failed attempts by kind, retried or not.")
    p50_seconds: float | None = None
    p90_seconds: float | None = None
    p99_seconds: float | None = None
    problem: str = Field(description="A fatal error or repeated failures, unless it has replied since.")
    error: PublicError | None = Field(default=None, description="The code and public message of `problem`.")


class Brain(BaseModel):
    name: str
    registered: bool
    settings: dict[str, Any]
    health: Health | None


class Check(BaseModel):
    model: str
    ok: bool
    problem: str | None
    needs_change: bool = Field(description="The error is not retryable.")
    passed: list[str]
    notes: list[str]
    served_model: str
    latency_seconds: float
    usage: Usage
