"""The request model that forks an episode."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from enders_common.plugin.options import Name
from enders_gateway.requests.fields import Concurrency, Dollars, RunId, Text
from enders_gateway.requests.models import ModelSettings
from enders_gateway.requests.runs import OwnPrompt


class ForkRequest(ModelSettings):
    """At most one of `model`, `prompt` and `pressure` may be set. Model settings apply to `model`."""

    step: Annotated[int, Field(ge=0, lt=2**32)]
    samples: Annotated[int, Field(ge=1, le=10_000)] = Field(
        20, description="The number of samples for each arm."
    )
    until: Literal["decision", "end"] = "decision"
    model: Name | None = None
    prompt: Name | OwnPrompt | None = None
    pressure: int | None = Field(None, description="A value of the environment's `level` option.")
    name: Text = ""
    run_id: RunId | None = None
    concurrency: Concurrency = 64
    preflight: bool = True
    max_cost: Dollars | None = None

    @model_validator(mode="after")
    def _validate_single_change(self) -> Self:
        changed = [name for name in ("model", "prompt", "pressure") if getattr(self, name) is not None]
        if len(changed) > 1:
            raise ValueError(
                f"a fork changes one thing, and this changes {' and '.join(changed)}; fork twice"
            )
        settings = self.model_dump(include=set(ModelSettings.model_fields), exclude_defaults=True)
        if settings and not self.model:
            raise ValueError(f"{next(iter(settings))} is a setting of the changed model; name that model too")
        return self
