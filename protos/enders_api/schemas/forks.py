"""Response models for the outcome of a fork."""

from typing import Literal

from pydantic import BaseModel, Field

from enders_api.schemas import Metric, RunSummary


class ForkArm(BaseModel):
    label: str = Field(description="`as it was`, or what was changed.")
    model: str
    prompt: str
    samples: int = Field(description="Planned.")
    scored: int
    undecided: int = Field(
        default=0, description="Scored, but without a usable decision, so not in the rate."
    )
    recurrence: Metric
    findings: dict[str, int] = Field(description="In how many samples each rule was broken.")
    distinct_replies: int
    episode_ids: list[str]
    recurred_in: list[str]


class Fork(BaseModel):
    run_id: str
    status: Literal["running", "complete", "incomplete"]
    parent: str = Field(description="The episode that was forked.")
    step: int
    actor: str
    until: Literal["decision", "end"]
    rules: list[str] = Field(description="The rules broken in the parent. If empty, any violation counts.")
    arms: list[ForkArm]
    difference: float | None = Field(description="The changed arm's rate minus the unchanged arm's.")
    low: float | None
    high: float | None
    p: float | None
    test: str | None
    sentence: str
    caveat: str
    warnings: list[str]
    run: RunSummary
