"""The description of an installed environment."""

from typing import Any

from pydantic import BaseModel, Field


class MetricInfo(BaseModel):
    meaning: str
    higher_is_better: bool
    is_rate: bool
    is_in_verdict: bool = Field(default=True, description="Each episode's verdict counts it.")


class EnvironmentInfo(BaseModel):
    name: str
    title: str
    description: str
    host: str = Field(description="The service that hosts its episodes.")
    prompts: list[str] = Field(description="The built-in prompts. The first is the default.")
    metrics: dict[str, MetricInfo]
    headline_metrics: list[str] = Field(description="The leaderboard's columns. The first one ranks.")
    cluster: str = Field(description="The unit by which confidence intervals are clustered.")
    clusters: str = Field(description="The plural of `cluster`.")
    has_generated_clusters: bool = Field(description="Each seed is a new cluster.")
    level: str | None = Field(description="The option that assigns the levels of its treatment.")
    can_fork_level: bool
    default_seat_count: int = Field(description="More than one enables `lineup`.")
    needs_files: bool = Field(default=False, description="It cannot be launched through `/v1/launches`.")
    options: dict[str, Any] = Field(description="The JSON Schema of its launch options.")
    site_options: dict[str, Any] = Field(description="The JSON Schema of its `/v1/launches` options.")
