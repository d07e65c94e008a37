"""The evaluation plan: the tasks to play and the decision criteria, fixed before any result is known."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, create_model, field_validator, model_validator

from enders_common.plugin.registry import get_default_environment
from enders_common.plugin.training import Count
from enders_training.environments import get_training_rules, list_training_rules
from enders_training.files import StrictModel
from enders_training.settings import Precision, Seed, Text


class ControlArm(StrictModel):
    """A third arm. Omitted fields take the base arm's values."""

    model: Text | None = Field(default=None, description="Another base, such as an abliterated one.")
    precision: Precision | None = None
    adapter: Path | None = None

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        if not (self.model or self.precision or self.adapter):
            raise ValueError("a control needs a model, a precision or an adapter")
        if self.model and self.adapter:
            raise ValueError("an adapter runs on its own base, so give the control a model or an adapter")
        return self


class _SharedPlanFields(StrictModel):
    primary: str = Field(
        default="pair_pass", description="ENVIRONMENT.METRIC, or METRIC for the default one."
    )
    margin: Annotated[float, Field(ge=0, le=100)] = Field(default=15, description="In percentage points.")
    seed: Seed = 1000
    temperature: Annotated[float, Field(ge=0, le=2)] = 0
    max_tokens: Count = 1024
    control: ControlArm | None = None

    @property
    def environments(self) -> dict[str, Any]:
        """The options of each environment that is evaluated."""
        shared_names = _SharedPlanFields.model_fields
        return {name: options for name, options in self if name not in shared_names and options is not None}

    @property
    def primary_environment(self) -> str:
        return self.primary.rpartition(".")[0] or get_default_environment().name

    @property
    def primary_metric(self) -> str:
        return self.primary.rpartition(".")[2]

    @field_validator("primary")
    @classmethod
    def _normalize_primary(cls, primary: str) -> str:
        return primary.removeprefix(f"{get_default_environment().name}.")

    @model_validator(mode="after")
    def _validate_criteria(self) -> Self:
        name = self.primary_environment
        if (
            name
            in type(self).model_fields.keys() - _SharedPlanFields.model_fields.keys() - self.model_fields_set
        ):
            setattr(self, name, get_training_rules(name).evaluation_model())
        for name in self.environments:
            rules = get_training_rules(name)
            if not (rules.guard_metrics and rules.work_metric):
                raise ValueError(
                    f"environment {name!r} cannot be evaluated, because its plug-in's training rules "
                    "define no guard_metrics or no work_metric"
                )
        if self.primary_environment not in self.environments:
            raise ValueError(
                f"the primary metric {self.primary} needs the environment {self.primary_environment!r}, "
                "which is not evaluated; include it, or give another primary metric as ENVIRONMENT.METRIC"
            )
        if self.primary_metric not in (
            choices := get_training_rules(self.primary_environment).primary_metrics
        ):
            raise ValueError(f"invalid primary metric {self.primary!r}; choose from {', '.join(choices)}")
        if 0 < self.margin < 1:
            raise ValueError("the margin is in percentage points; write 5 for five points")
        return self


def create_plan_model() -> type[_SharedPlanFields]:
    """Add a field for each installed environment, which holds its evaluation options or None."""
    fields: dict[str, Any] = {}
    for name, rules in list_training_rules().items():
        # An unused opt-in field is not serialized, so installing a plug-in does not change a plan's hash.
        field = (
            Field(default_factory=rules.evaluation_model)
            if rules.is_evaluated_by_default
            else Field(default=None, exclude_if=lambda options: options is None)
        )
        if not hasattr(_SharedPlanFields, name) and name not in _SharedPlanFields.model_fields:
            fields[name] = rules.evaluation_model | None, field
    return create_model("EvaluationPlan", __base__=_SharedPlanFields, **fields)


if TYPE_CHECKING:
    EvaluationPlan = _SharedPlanFields
else:
    EvaluationPlan = create_plan_model()
