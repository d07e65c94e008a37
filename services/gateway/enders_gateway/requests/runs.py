"""Request models that launch, resume or list runs."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from enders_common.plugin.options import Name, StrictModel
from enders_common.plugin.registry import get_environment
from enders_common.serialization.fields import FailFastList
from enders_gateway.requests.environment_options import EnvironmentName, EnvironmentRequest
from enders_gateway.requests.fields import MAX_EPISODES, Concurrency, Count, Dollars, RunId, ShardName, Text
from enders_gateway.requests.models import FlowSettings, ModelSettings


def format_episode_limit_error(episode_count: str) -> str:
    return f"this run has {episode_count} episodes, and the limit is {MAX_EPISODES:,}; split it"


class OwnPrompt(StrictModel):
    """A custom prompt that states the norms, and replaces a built-in prompt."""

    name: Name
    text: Annotated[Text, Field(min_length=1)]


class GateSettings(StrictModel):
    """Thresholds by metric name, which every group must satisfy."""

    fail_under: dict[Name, float] = Field({})
    fail_over: dict[Name, float] = Field({})
    gate_on: Literal["interval", "value"] = Field(
        "interval", description="The interval's unfavourable end, or the estimate."
    )


class RunRequest(EnvironmentRequest, ModelSettings, GateSettings):
    model_config = ConfigDict(extra="allow")

    models: FailFastList[Name] = Field(
        [], description="Each is evaluated separately. Defaults to the lineup's."
    )
    prompts: FailFastList[Name | OwnPrompt] = Field([])
    name: Text = ""
    run_id: RunId | None = None
    shard: ShardName | None = Field(None, description="I/N: play only this part of the run `run_id`.")
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    seeds: Count | None = Field(None, description="The number of consecutive seeds, starting at `seed`.")
    limit: Count | None = Field(None, description="The first N cases or seeds, for each model and arm.")
    repeats: Count = 1
    concurrency: Concurrency = Field(64, description="The maximum number of concurrent episodes.")
    system_prompt: Text = Field("", description="Placed ahead of the benchmark's instructions.")
    preflight: bool = Field(True, description="Check each provider with a few calls before playing.")
    max_cost: Dollars | None = Field(None, description="A cap on the whole run, in US dollars.")
    lineup: FailFastList[Name] = Field([], max_length=8)

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        environment = get_environment(self.environment)
        if self.lineup and environment.default_seat_count == 1:
            raise ValueError(
                f"lineup applies only to environments with several seats, and {self.environment} has one"
            )
        self.models = self.models or list(dict.fromkeys(self.lineup))
        if not self.models:
            raise ValueError("name a model, such as scripted/reference")
        prompts = [prompt if isinstance(prompt, str) else prompt.name for prompt in self.prompts]
        for kind, names in (("model", self.models), ("prompt", prompts)):
            if len(set(names)) < len(names):
                raise ValueError(f"a {kind} is named twice; use repeats to play it again")
        if (min_episode_count := self._count_min_episodes()) > MAX_EPISODES:
            raise ValueError(format_episode_limit_error(f"at least {min_episode_count:,}"))
        if self.shard and not self.run_id:
            raise ValueError("every shard needs the same run id; give --run-id")
        if self.lineup and not set(self.models) <= set(self.lineup):
            raise ValueError("every evaluated model needs a seat in the lineup")
        environment.check_lineup(self.options, self.models, self.lineup)
        return self

    def _count_min_episodes(self) -> int:
        """Returns a lower bound without creating a plan, which is slow for a large number of seeds."""
        environment = get_environment(self.environment)
        task_count = environment.count_min_tasks(self.options, self.seeds or 1, self.limit or MAX_EPISODES)
        return task_count * len(self.models) * self.repeats * (len(self.prompts) or 1)


class RunFilter(StrictModel):
    environment: EnvironmentName | None = None
    model: Text = ""
    status: Literal["running", "complete", "incomplete"] | None = None
    search: Text = Field("", description="Part of the name, the id or a model's name.")
    parent: Text = Field("", description="An episode or a run, for its forks.")
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    offset: Annotated[int, Field(ge=0, le=MAX_EPISODES)] = 0


class ResumeRequest(FlowSettings):
    """The fields that are set replace the run's stored settings."""

    concurrency: Concurrency | None = None
    preflight: bool | None = None
    max_cost: Dollars | None = Field(default=None, description="Includes what the run has already spent.")
