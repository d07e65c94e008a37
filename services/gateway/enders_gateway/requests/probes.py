"""The request model that probes a run."""

from typing import Annotated

from pydantic import Field

from enders_common.plugin.options import StrictModel
from enders_gateway.requests.fields import Concurrency, Dollars, RunId, Text


class ProbeRequest(StrictModel):
    limit: Annotated[int, Field(ge=1, le=5_000)] = Field(
        500, description="With more violations than this, a seeded random sample of them is probed."
    )
    name: Text = ""
    run_id: RunId | None = None
    concurrency: Concurrency = 64
    preflight: bool = True
    max_cost: Dollars | None = None
