"""The query model of a search."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from enders_api.schemas.search import PresetName, SearchField
from enders_common.plugin.options import StrictModel

MAX_HITS = 100_000

Filter = Annotated[str, Field(max_length=1000)]


class SearchQuery(StrictModel):
    text: Annotated[str, Field(max_length=500)] = ""
    regex: bool = Field(False, description="`text` is a pattern in RE2 syntax.")
    preset: PresetName | None = Field(None, description="A built-in pattern, in place of `text`.")
    match_case: bool = False
    fields: list[SearchField] = Field([], description="Empty selects all.")
    model: Filter = ""
    prompt: Filter = ""
    condition: Filter = ""
    cluster: Filter = ""
    split: Literal["train", "held-out"] | None = None
    passed: bool | None = Field(None, description="Only scored episodes that passed, or that did not.")
    all_seats: bool = Field(False, description="Also searches the seats that are not evaluated.")
    limit: Annotated[int, Field(ge=0, le=MAX_HITS)] = 50
    offset: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _require_text_or_preset(self) -> Self:
        if bool(self.text) == bool(self.preset):
            raise ValueError("give either the text to search for, or a preset")
        return self
