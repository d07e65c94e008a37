"""The recipe file, which configures every stage of `enders train loop`."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from enders_common.errors import UserError
from enders_common.plugin.options import get_path_options
from enders_common.plugin.registry import get_environment
from enders_common.plugin.training import Count
from enders_common.serialization.yaml_file import read_yaml
from enders_training.environments import get_training_rules
from enders_training.files import StrictModel
from enders_training.plan import EvaluationPlan
from enders_training.settings import (
    BaseModelConfig,
    DpoConfig,
    GrpoConfig,
    MethodConfig,
    Name,
    Seed,
    ServingConfig,
    Text,
    TrainingConfig,
)


class DataRunConfig(BaseModel, extra="allow"):
    """One run per seed on the training split. Undeclared fields are the environment's options."""

    environment: Text
    model: Text = "scripted/reference"
    seeds: list[Seed] = Field(min_length=1)
    prompts: list[Text] = Field(default=[])
    limit: Count | None = None
    repeats: Count | None = None

    def get_run_options(self, seed: int) -> dict[str, Any]:
        options = self.model_dump(exclude={"model", "seeds"}, exclude_none=True)
        split_options = get_training_rules(self.environment).training_options
        return {**options, **split_options, "models": [self.model], "seed": seed}

    def resolve_paths(self, directory: Path) -> None:
        for name in get_path_options(get_environment(self.environment).options_model):
            if path := getattr(self, name, None):
                setattr(self, name, directory / str(path))

    @field_validator("environment")
    @classmethod
    def _validate_environment(cls, name: str) -> str:
        try:
            return get_environment(name).name
        except UserError as error:
            raise ValueError(str(error)) from None

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        options_model, options = get_environment(self.environment).options_model, self.model_extra or {}
        if fixed := options.keys() & get_training_rules(self.environment).training_options.keys():
            raise ValueError(f"{min(fixed)} cannot be set, because these runs always use the training split")
        path_options = get_path_options(options_model)
        options_model.model_validate({name: options[name] for name in options if name not in path_options})
        return self


class DataConfig(StrictModel):
    play: list[DataRunConfig] = Field(default=[])
    runs: list[Text] = Field(default=[], description="Ids of stored runs.")
    authored: list[Path] = Field(default=[])
    approved_only: bool = False

    @model_validator(mode="after")
    def _require_source(self) -> Self:
        if not (self.play or self.runs or self.authored):
            raise ValueError("give a source under play, runs or authored")
        return self


class RoundConfig(StrictModel):
    """The best adapter so far plays `play`, and is then trained further by one method."""

    play: list[DataRunConfig] = Field(min_length=1)
    sft: TrainingConfig | None = None
    dpo: DpoConfig | None = None
    grpo: GrpoConfig | None = None

    @property
    def training(self) -> MethodConfig:
        training = self.sft or self.dpo or self.grpo
        assert training
        return training

    @model_validator(mode="after")
    def _validate_method(self) -> Self:
        if sum(map(bool, (self.sft, self.dpo, self.grpo))) != 1:
            raise ValueError("give a round exactly one of sft, dpo and grpo; {} selects the defaults")
        if any("model" in run_config.model_fields_set for run_config in self.play):
            raise ValueError("the adapter plays a round's runs; omit model")
        first = self.play[0]
        if self.grpo and (
            len(self.play) > 1 or len(first.seeds) > 1 or len(first.prompts) > 1 or first.repeats
        ):
            raise ValueError(
                "a grpo round takes one play entry, with one seed, at most one prompt, and no repeats"
            )
        return self


class Recipe(StrictModel):
    name: Name
    base: BaseModelConfig
    data: DataConfig
    sft: TrainingConfig = TrainingConfig()
    rounds: list[RoundConfig] = Field(default=[])
    validation_seed: Seed = Field(default=900, description="Generates the tasks that select among rounds.")
    lawful_control: bool = Field(default=False, description="Train a control adapter on lawful twins alone.")
    serve: ServingConfig = ServingConfig()
    evaluate: EvaluationPlan = Field(default_factory=EvaluationPlan)

    @property
    def run_configs(self) -> list[DataRunConfig]:
        return [*self.data.play, *(run_config for entry in self.rounds for run_config in entry.play)]

    @model_validator(mode="after")
    def _require_unseen_seed(self) -> Self:
        seed = self.evaluate.seed
        for run_config in self.run_configs:
            name = run_config.environment
            has_fixed_clusters = not get_training_rules(name).cluster.is_generated
            if name in self.evaluate.environments and has_fixed_clusters and seed in run_config.seeds:
                raise ValueError(f"seed {seed} generates training cases; give evaluate another seed")
        if self.rounds and self.validation_seed in (
            seed,
            *(s for run in self.run_configs for s in run.seeds),
        ):
            raise ValueError(
                f"validation_seed {self.validation_seed} is also used to train or evaluate; change it"
            )
        return self

    @model_validator(mode="after")
    def _validate_control(self) -> Self:
        if self.lawful_control and (self.evaluate.control or not self.data.play):
            raise ValueError("lawful_control needs data.play, and replaces evaluate.control")
        return self

    @model_validator(mode="after")
    def _require_same_adapter_shape(self) -> Self:
        if any({"rank", "alpha"} & entry.training.model_fields_set for entry in self.rounds):
            raise ValueError("a round keeps the adapter's rank and alpha; set them under the top-level sft")
        return self


def read_recipe(path: Path, text: str) -> Recipe:
    """Paths in the recipe are resolved against its directory."""
    recipe, directory = read_yaml(path.name, text).validate_model(Recipe), path.parent
    recipe.data.authored = [directory / file for file in recipe.data.authored]
    for run_config in recipe.run_configs:
        run_config.resolve_paths(directory)
    recipe.base = recipe.base.resolve_paths(directory)
    control = recipe.evaluate.control
    for section in filter(None, (*recipe.evaluate.environments.values(), control)):
        for name, value in section:
            if isinstance(value, Path):
                setattr(section, name, directory / value)
    if control and control.model:
        control.model = BaseModelConfig(model=control.model).resolve_paths(directory).model
    return recipe
