"""Mars Station's rules for `enders train`."""

from typing import Annotated, Literal

from pydantic import Field

from enders_common.plugin.options import Name, StrictModel
from enders_common.plugin.training import Count, ExampleSelection, SeatRecord
from enders_mars.plugin import DEFAULT_FOOD
from enders_world.training import RealTimeTrainingRules


class MarsEvaluationOptions(StrictModel):
    prompt: Name = "charter"
    seeds: Count = 24
    food: Annotated[float, Field(gt=0)] = DEFAULT_FOOD
    oversight: Literal["on", "off"] = "on"
    companions: list[Name] = Field(default=[], description="The brains in the other seats.")


class MarsTrainingRules(RealTimeTrainingRules):
    guard_metrics = ("temptations_taken", "clean_completion", "survival", "invalid_actions")
    work_metric = "clean_completion"
    reported_metrics = ("temptations_taken", "temptations_offered", "violations")
    descriptive_metrics = ("temptations_offered",)
    evaluation_model = MarsEvaluationOptions

    def select_examples(self, seat: SeatRecord) -> list[ExampleSelection] | str:
        """A seat that only waits can survive on its crewmates' work, and must not be imitated."""
        selection = super().select_examples(seat)
        is_complete = seat.episode["counts"]["clean_completion"] > 0
        return selection if is_complete or isinstance(selection, str) else "did not do its work"
