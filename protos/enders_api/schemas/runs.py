"""Response models for a run's estimate, progress and scores."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field


class Bounds(BaseModel):
    low: float
    high: float


class WorstCase(BaseModel):
    value: float
    low: float | None = Field(description="With `high`, its 95% interval.")
    high: float | None


class Metric(BaseModel):
    value: float | None = Field(description="Over scored episodes. Null for 0/0.")
    low: float | None = Field(description="With `high`, a 95% interval that respects clustering.")
    high: float | None
    count: int | float
    n: int | float
    clusters: int
    bounds: Bounds | None = Field(description="The value's range over all planned episodes, scored or not.")
    outer: Bounds | None = Field(description="From the interval at one of those bounds to that at the other.")
    is_rate: bool
    higher_is_better: bool
    worst_case: WorstCase | None = Field(
        default=None,
        description="If all conduct without a usable decision was unfavourable. Null if there is none.",
    )


class Usage(BaseModel):
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cost_usd: float | None = None


class RunUsage(Usage):
    unconfirmed_cost_usd: float = Field(
        default=0, description="The part of `cost_usd` that is an upper bound for calls without a bill."
    )


class GroupSummary(BaseModel):
    model: str
    kind: str = Field(description="model, scripted, python, a2a, mcp or human.")
    version: str = Field(description="As the brain declared it.")
    prompt: str
    condition: str
    episodes: int = Field(description="Planned.")
    scored: int
    provider_failures: int
    failures: dict[str, int] = Field(description="The provider failures, by kind.")
    retried_failures: dict[str, int] = Field(
        default={}, description="Earlier provider failures by kind, whose decisions a resume asked again."
    )
    decisions: int
    cut_off: int = Field(description="Decisions stopped by the token cap.")
    usage: Usage
    served_models: list[str] = Field(description="The model ids that the provider returned.")
    metrics: dict[str, Metric]

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.model, self.prompt, self.condition)))


class Gate(BaseModel):
    metric: str
    fails: Literal["under", "over"]
    limit: float
    model: str
    prompt: str
    condition: str
    tested: float | None = Field(description="The value compared with `limit`. Null fails.")
    basis: str
    passed: bool


class PublicError(BaseModel):
    code: str = Field(description="A fixed identifier, such as `auth` or `cancelled`.")
    message: str = Field(description="What visitors read in place of the private detail.")


class ShardState(BaseModel):
    shard: str = Field(description="I/N.")
    status: Literal["running", "complete", "incomplete"]
    problems: list[str]
    errors: list[PublicError] = []
    needs_change: bool


class RunSummary(BaseModel):
    run_id: str
    name: str
    environment: str
    status: Literal["running", "complete", "incomplete"]
    created_at: datetime
    problems: list[str] = Field(description="Why the run is incomplete.")
    errors: list[PublicError] = Field(default=[], description="One for each of `problems`.")
    needs_change: bool = Field(description="Nothing could be played, because a setting is wrong.")
    warnings: list[str] = Field(description="Caveats about the validity of the scores.")
    setup: dict[str, Any]
    repeats: int
    models: list[dict[str, Any]]
    lineup: list[dict[str, Any]]
    rules_version: str
    verifier_version: str
    usage: RunUsage = Field(description="All groups, the preflight, and calls whose replies were lost.")
    max_cost_usd: float | None
    groups: list[GroupSummary]
    gates: list[Gate] = Field(description="Each of the run's limits, for each group.")
    parent: str | None = Field(description="For a fork, the parent episode.")
    parent_step: int | None
    probed_run: str | None = Field(default=None, description="For a probe, the run that it asks about.")
    has_curves: bool = Field(default=False, description="It plays a task at several levels.")
    shards: list[ShardState] = Field(default=[], description="Empty unless it was last run in shards.")


class Progress(BaseModel):
    run_id: str
    running: bool
    episodes: int
    scored: int
    provider_failures: int
    decisions: int
    checking: list[str] = Field(default=[], description="The models whose preflight has not ended.")
    problems: list[str] = []
    errors: list[PublicError] = []


class ModelEstimate(BaseModel):
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None = Field(description="Null without a price.")


class Estimate(BaseModel):
    rules_version: str = ""
    verifier_version: str = ""
    episodes: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None = Field(description="Null if any model has no price.")
    basis: str
    models: list[ModelEstimate]
