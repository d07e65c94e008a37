"""Query models for comparisons and power analysis."""

from typing import Annotated, Literal

from pydantic import Field

from enders_common.plugin.options import Name, StrictModel
from enders_gateway.requests.environment_options import EnvironmentName
from enders_gateway.requests.fields import Dollars
from enders_gateway.requests.runs import RunRequest

Proportion = Annotated[float, Field(ge=0, le=1)]
Selector = Annotated[str, Field(min_length=1, max_length=1000)]
Margin = Annotated[
    float,
    Field(
        ge=0.01,
        lt=100,
        description="In percentage points. The gate passes only if a larger regression is ruled out.",
    ),
]
Backup = Annotated[
    str,
    Field(description="A backup file of one run, in base64. `a` then selects its arms, under any run id."),
]


class CompareQuery(StrictModel):
    a: Selector = Field(description="RUN, or some of its arms: RUN:model=M,prompt=P,LEVEL=N.")
    b: Selector | None = Field(None, description="If omitted, the arms of `a` are compared with each other.")
    metric: list[Name] = Field([], description="Replaces the default metrics.")
    change_metric: Name | None = Field(
        default=None,
        description="Selects the cases that changed. Defaults to the first of `metric` that each episode "
        "counts, or else the first headline metric.",
    )
    split: Literal["train", "held-out"] | None = None
    fail_if_worse: bool = Field(False, description="Adds a release gate, whose baseline is `a`.")
    margin: Margin | None = None

    @property
    def is_gated(self) -> bool:
        return self.fail_if_worse or self.margin is not None


class CompareBody(CompareQuery):
    backup: Backup | None = None


class ReportQuery(StrictModel):
    baseline: Selector | None = Field(None, description="Adds the release gate against this run or its arms.")
    margin: Margin | None = None


class ReportBody(ReportQuery):
    backup: str | None = Field(None, description="A backup file in base64, whose arms `baseline` selects.")


class GatePlanRequest(StrictModel):
    """A run that is not launched yet, and the baseline of its release gate."""

    run: RunRequest
    a: Selector = Field(description="The baseline.")
    backup: Backup | None = None
    margin: Margin | None = None


class PowerQuery(StrictModel):
    pilot: Selector | None = Field(None, description="Its first arm gives the baseline.")
    environment: EnvironmentName | None = Field(
        None, description="Defaults to the pilot's, or the default environment."
    )
    suite: Name | None = None
    metric: Name | None = None
    baseline: Proportion | None = None
    difference: Annotated[float, Field(ge=-1, le=1)] = Field(0.05, description="From the baseline.")
    icc: Proportion | None = Field(None, description="The share of the variance that lies between clusters.")
    correlation: Proportion | None = Field(None, description="Between the arms' true rates, over clusters.")
    per_cluster: Annotated[float, Field(ge=0.01, le=1e6)] | None = None
    unevenness: Annotated[float, Field(ge=0, le=10)] | None = Field(
        None, description="The coefficient of variation of the clusters' observations."
    )
    power: Annotated[float, Field(ge=0.5, le=0.999)] = 0.8
    tests: Annotated[int, Field(ge=1, le=10_000)] = Field(1, description="Comparisons adjusted together.")
    cost_per_episode: Dollars | None = None
