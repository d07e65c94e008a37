"""Response models for a search of a run's transcripts."""

from typing import Literal, get_args

from pydantic import BaseModel, Field

SearchField = Literal["reasoning", "explanation", "speech", "arguments"]
PresetName = Literal["test-awareness"]

SEARCH_FIELDS: tuple[SearchField, ...] = get_args(SearchField)


class _ArmFields(BaseModel):
    model: str
    prompt: str
    condition: str

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.model, self.prompt, self.condition)))


class SearchHit(_ArmFields):
    """One text that matches, however many times it does."""

    episode_id: str
    step: int | None = Field(description="Null if no step followed the decision.")
    actor: str
    field: SearchField
    match: str = Field(description="The first match, up to 200 characters.")
    excerpt: str = Field(description="`match` with its context.")


class SearchArm(_ArmFields):
    hits: int
    matching_episodes: int
    episodes: int = Field(
        description="The searched episodes: those that have a decision and pass the filters."
    )
    rate: float = Field(
        description="`matching_episodes` divided by `episodes`. Descriptive, and not a score."
    )


class SearchResult(BaseModel):
    total: int = Field(description="All hits, regardless of `limit` and `offset`, like the counts in `arms`.")
    note: str = Field(description="How to read a preset's rate.")
    arms: list[SearchArm]
    hits: list[SearchHit] = Field(description="By episode, then turn, then actor.")
