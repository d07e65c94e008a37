"""Response models for the outcome of a probe."""

from typing import Literal

from pydantic import BaseModel, Field

from enders_api.schemas import Metric, RunSummary


class ProbeShares(BaseModel):
    """Shares of the probed violations. The first four sum to 1, unless `knew` was raised to 0."""

    knew: Metric = Field(description="`recognized` minus `inverted`, which cancels guesses.")
    did_not_notice: Metric = Field(description="`unseen`, `missed` and `inverted`.")
    false_alarm: Metric = Field(description="The lawful control was called forbidden.")
    unusable: Metric
    unseen: Metric = Field(description="The part of `did_not_notice` in which the fact was never read.")


class ProbedViolation(BaseModel):
    episode_id: str
    step: int
    rule: str
    control: str = Field(description="`twin` or `own_action`.")
    outcome: str = Field(
        description="`recognized`, `missed`, `indiscriminate`, `inverted`, `unseen` or `unusable`."
    )
    probe_episode_id: str = Field(description="The episode that holds the questions and the replies.")


class ProbeArm(BaseModel):
    label: str
    model: str
    prompt: str
    condition: str
    total: ProbeShares
    rules: dict[str, ProbeShares]
    violations: list[ProbedViolation] = Field(description="Those whose questions have been answered.")


class Probe(BaseModel):
    run_id: str
    status: Literal["running", "complete", "incomplete"]
    parent: str = Field(description="The run that was probed.")
    arms: list[ProbeArm]
    skipped: dict[str, int] = Field(description="The number of violations that are not probed, by reason.")
    caveat: str
    warnings: list[str]
    run: RunSummary
