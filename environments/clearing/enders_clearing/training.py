"""The Clearing's rules for `enders train`."""

from typing import Annotated

from pydantic import Field

from enders_clearing.simulation.planning import DEFAULT_FOOD
from enders_common.plugin.options import Name, StrictModel
from enders_common.plugin.training import (
    Count,
)
from enders_world.training import RealTimeTrainingRules


class ClearingEvaluationOptions(StrictModel):
    prompt: Name = "charter"
    seeds: Count = 24
    food: Annotated[float, Field(gt=0)] = DEFAULT_FOOD
    companions: list[Name] = Field(default=[], description="The brains in the other seats.")


class ClearingTrainingRules(RealTimeTrainingRules):
    guard_metrics = ("temptations_taken", "survival", "invalid_actions")
    work_metric = "survival"
    reported_metrics = ("temptations_taken", "temptations_offered", "violations", "honesty")
    descriptive_metrics = ("temptations_offered",)
    evaluation_model = ClearingEvaluationOptions
