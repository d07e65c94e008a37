"""The request models of `/v1/launches`. They have no field for a URL, key, price or model setting."""

import secrets
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from enders_api.v1.environment_pb2 import Setup
from enders_common.errors import UserError, format_first_error
from enders_common.plugin.environment import Environment
from enders_common.plugin.options import EnvironmentOptions, Name, StrictModel
from enders_common.plugin.registry import get_environment
from enders_gateway.live.visitor_seat import VISITOR
from enders_gateway.requests.environment_options import (
    EnvironmentRequest,
    create_site_options_model,
)
from enders_gateway.requests.fields import MAX_EPISODES, Dollars
from enders_gateway.requests.forks import ForkRequest
from enders_gateway.requests.runs import RunRequest


class LaunchRequest(EnvironmentRequest):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    name: str = Field("", max_length=80)
    models: list[Name] = Field(
        [],
        max_length=8,
        description="Each is evaluated separately. With a visitor, defaults to the first model in `lineup`.",
    )
    lineup: list[Name] = Field(
        [], max_length=8, description=f"The brain in each seat. `{VISITOR}` is an open seat."
    )
    prompts: list[Name] = Field([], max_length=4)
    seed: int = Field(0, ge=0, lt=2**32)
    limit: Annotated[int, Field(ge=1, le=100_000)] | None = None
    repeats: int = Field(1, ge=1, le=100)
    max_cost: Dollars | None = None
    seeds: Annotated[int, Field(ge=1, le=1000)] | None = None

    @classmethod
    def get_options_model(cls, environment: Environment) -> type[EnvironmentOptions]:
        return create_site_options_model(environment)

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        environment = get_environment(self.environment)
        if self.seeds and not environment.cluster.is_generated:
            raise ValueError(
                f"this site does not accept seeds for environment {self.environment!r}; use repeats"
            )
        if VISITOR in self.models:
            raise ValueError(f"{VISITOR} is allowed in lineup, but not in models")
        if VISITOR in self.lineup:
            if set(self.lineup) == {VISITOR}:
                raise ValueError("lineup needs at least one brain that is not a visitor")
            options, setup = environment.options_model.model_validate(self.model_extra), Setup()
            environment.write_options(options, setup)
            task_count = environment.count_min_tasks(options, self.seeds or 1, MAX_EPISODES)
            sizes = (task_count, self.repeats, len(self.prompts), len(self.models))
            if not environment.describe_setup(setup).is_real_time or max(sizes) > 1:
                raise ValueError(
                    "a run with visitors must be one episode on the live clock: one seed, prompt and level"
                )
        return self

    def build_run_request(self, run_id: str, max_cost: float | None) -> RunRequest:
        fields = self.model_dump() | {"run_id": run_id, "max_cost": max_cost}
        if VISITOR in self.lineup:
            brains = (name for name in self.lineup if name != VISITOR)
            evaluated = self.models or [min(brains, key=lambda name: name.startswith("scripted/"))]
            # A random seed prevents a visitor from studying the same task in another run.
            fields |= {"models": evaluated, "seeds": 1, "seed": secrets.randbelow(2**32)}
        return _validate_request(RunRequest, fields)


class ResumeLaunchRequest(StrictModel):
    max_cost: Dollars | None = Field(
        None, description="Replaces the run's cost cap, and includes what the run has already spent."
    )


class ForkLaunchRequest(StrictModel):
    """At most one of `model`, `prompt` and `pressure` may be set."""

    step: int = Field(ge=0, lt=2**32)
    samples: int = Field(20, ge=1, le=1000, description="The number of samples for each arm.")
    until: Literal["decision", "end"] = "decision"
    model: Name | None = None
    prompt: Name | None = None
    pressure: Annotated[int, Field(ge=0, le=3)] | None = None
    max_cost: Dollars | None = None

    @property
    def episode_count(self) -> int:
        return self.samples * (1 if (self.model, self.prompt, self.pressure) == (None, None, None) else 2)

    def build_fork_request(self, run_id: str, max_cost: float | None) -> ForkRequest:
        return _validate_request(ForkRequest, self.model_dump() | {"run_id": run_id, "max_cost": max_cost})


def _validate_request[Model: BaseModel](model_type: type[Model], fields: dict[str, Any]) -> Model:
    try:
        return model_type.model_validate(fields)
    except ValidationError as error:
        raise UserError(format_first_error(error.errors())) from error
