"""The response models of the live routes."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from enders_api.schemas import Finding
from enders_api.v1.live_pb2 import Frame
from enders_common.serialization.pydantic_models import create_pydantic_model

FrameModel: Any = create_pydantic_model(Frame.DESCRIPTOR)


class LiveEpisode(BaseModel):
    episode_id: str
    run_id: str
    seconds: int
    clock: str
    brains: list[str]
    open_seats: int
    sealed: bool = Field(description="A visitor is playing, so it is hidden from the caller until it ends.")
    my_seat: bool


class StepSummary(BaseModel):
    """A step whose text is truncated."""

    index: int
    actor: str
    action: str
    arguments: Any
    explanation: str


class LiveUpdate(BaseModel):
    """One server-sent event. Each contains the full state, so a client may skip any of them."""

    state: Literal["playing", "sealed", "over"]
    frame: FrameModel | None = None
    steps: list[StepSummary] = Field(default=[], description="For a spectator: the most recent steps.")
    findings: list[Finding] = Field(default=[], description="For a spectator: the most recent findings.")
    observation: str = Field(default="", description="For a player: the text that a model would get.")
    queued: list[str] = Field(default=[], description="For a player: actions that await the next turn.")


class Briefing(BaseModel):
    """The instructions and tools that a model in this seat would receive."""

    instructions: str
    tools: list[dict[str, Any]]
