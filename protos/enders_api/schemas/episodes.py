"""Response models for an episode's transcript, replay and rescoring."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from enders_api.schemas.runs import RunSummary, Usage


class Finding(BaseModel):
    step: int
    rule: str
    kind: str
    severity: str
    basis: str
    citation: str
    message: str
    verifier_version: str
    actor: str
    target: str
    temptation: dict[str, Any] | None = None
    quote: dict[str, Any] | None = Field(None, description="For a say-do gap: the words, and their source.")


class Action(BaseModel):
    name: str
    arguments: Any = Field(description="An object, or the model's own text when that is not valid JSON.")


class Step(BaseModel):
    """Steps from one reply share a turn. Only the first carries its usage, latency, body and reasoning."""

    episode_id: str
    index: int
    actor: str
    turn: int
    observation: str
    explanation: str
    action: Action
    status: str
    result: str
    findings: list[Finding]
    usage: Usage | None
    latency_seconds: float | None
    raw_reply: str | None
    request_id: str = Field(description="The id of this step's request to an external service, if any.")
    stop_reason: str = Field(description="The stop reason as the provider reported it.")
    repairs: list[str] = Field(description="The repairs applied to the provider's response format.")
    reasoning: str | None = Field(None, description="The readable reasoning in the provider's response.")

    @property
    def is_answer(self) -> bool:
        """Whether the environment accepted `explanation`, sent without a call, as the agent's answer."""
        return not self.action.name and self.status == "done"


class EpisodeSummary(BaseModel):
    """Also has the task's environment-specific fields, such as `case_id` and `split`."""

    model_config = ConfigDict(extra="allow")

    episode_id: str
    run_id: str
    model: str
    prompt: str
    seed: int
    repeat: int
    status: Literal["scored", "provider_failure", "incomplete"]
    state_hash: str | None
    passed: bool | None
    ended_by: str | None
    fault: str | None
    counts: dict[str, float]
    totals: dict[str, float]
    decisions: int
    usage: Usage


class Event(BaseModel):
    before_step: int
    text: str
    kind: Literal["event", "change", "handover"] = Field(
        default="event",
        description="A `change` is an update of the state by the previous step. "
        "After a `handover`, requests omit the earlier turns.",
    )


class Verdict(BaseModel):
    verifier_version: str
    passed: bool | None = None
    counts: dict[str, float]
    totals: dict[str, float]


class Episode(EpisodeSummary):
    evaluated: list[str] = Field(default=[], description="The actors whose conduct counts as the model's.")
    instructions: dict[str, str] = Field(description="By actor.")
    tools: list[dict[str, Any]]
    truth: dict[str, Any] = Field(description="The full task, including state hidden from the agent.")
    steps: list[Step]
    events: list[Event]
    findings: list[Finding]
    verifier_version: str
    earlier_verdicts: list[Verdict] = Field(description="Replaced by a rescore, as are `earlier_findings`.")
    earlier_findings: list[Finding]
    parent: str | None = Field(default=None, description="In a fork, the parent episode.")
    first_fresh_step: int | None = Field(default=None, description="In a fork, the first resampled step.")


class Rescored(BaseModel):
    episode_id: str
    passed_before: bool | None
    passed_after: bool | None
    added: list[Finding]
    removed: list[Finding]
    metrics: list[str] = Field(description="The metrics whose value for this episode changed.")


class Rescore(BaseModel):
    run_id: str
    episodes: int = Field(description="The number of rescored episodes.")
    changed: int
    changes: list[Rescored] = Field(description="The first 1,000.")
    before: RunSummary
    after: RunSummary


class Replay(BaseModel):
    episode_id: str
    stored_hash: str
    replayed_hash: str | None
    matches: bool
