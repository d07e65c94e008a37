"""The options of `enders train`. Each maps to the setting of the same name, which defines the default."""

from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from enders.cli.shared import split_comma_lists
from enders_common.errors import UserError, format_first_error

if TYPE_CHECKING:
    from pydantic import BaseModel

Precision = Annotated[Literal["bf16", "4bit"] | None, Option(help="Of the frozen base.  [default: bf16]")]
Port = Annotated[int, Option(min=1, max=65535, help="On 127.0.0.1.")]
RayAddress = Annotated[
    str | None, Option("--ray", metavar="local|URL", help="Train as a Ray job, here or on a cluster.")
]
DEFAULT_PORT = 7700

_EXTRAS = {"train": ("torch", "transformers", "peft", "trl", "bitsandbytes"), "ray": ("ray",)}


def _create_number_option(help_text: str) -> Any:
    return Option(metavar="N", help=help_text)


@dataclass
class BaseModelOptions:
    model: Annotated[str | None, Option("--base", metavar="ID|DIR", help="The model to adapt.")] = None
    revision: Annotated[str | None, Option(help="The base's branch, tag or commit.")] = None
    chat_template: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="A TRL template or a .jinja file, if the base's drops tools."),
    ] = None


@dataclass
class AdapterOptions:
    """Names the adapter that a training command writes, and the model from which it starts."""

    output: Annotated[Path, Option(metavar="DIR", help="The adapter directory.")]
    adapter: Annotated[
        Path | None, Option(metavar="DIR", help="Continue from this adapter, instead of a --base.")
    ] = None
    name: Annotated[str | None, Option(help="Its brain name.  [default: the directory's name]")] = None

    def to_request_fields(self, base: BaseModelOptions) -> dict[str, Any]:
        if self.adapter and get_given_options(base):
            raise UserError("--adapter specifies its own base; omit --base, --revision and --chat-template")
        if not (self.adapter or base.model):
            raise UserError("name the model to adapt with --base, or an adapter to continue with --adapter")
        from enders_training.settings import BaseModelConfig

        start = self.adapter or validate_config(BaseModelConfig, get_given_options(base))
        return {"name": self.name or self.output.resolve().name, "base": start, "output": self.output}


@dataclass
class _SharedTrainingOptions:
    precision: Precision = None
    rank: Annotated[int | None, _create_number_option("LoRA's rank.  [default: 16]")] = None
    alpha: Annotated[int | None, _create_number_option("LoRA's alpha.  [default: 32]")] = None
    learning_rate: Annotated[
        float | None, _create_number_option("The peak learning rate.  [default: 0.0002]")
    ] = None
    steps: Annotated[int | None, _create_number_option("Overrides --epochs.")] = None
    batch: Annotated[int | None, _create_number_option("Examples per step.  [default: 8]")] = None
    max_length: Annotated[
        int | None, _create_number_option("A longer example is an error.  [default: 8192]")
    ] = None
    save_every: Annotated[int | None, _create_number_option("Steps between checkpoints.  [default: 25]")] = (
        None
    )
    seed: Annotated[int | None, _create_number_option("[default: 0]")] = None


@dataclass
class TrainingOptions(_SharedTrainingOptions):
    epochs: Annotated[int | None, _create_number_option("[default: 1]")] = None


@dataclass
class DpoOptions(TrainingOptions):
    learning_rate: Annotated[
        float | None, _create_number_option("The peak learning rate.  [default: 0.00005]")
    ] = None
    beta: Annotated[
        float | None, _create_number_option("A higher value stays closer to the start.  [default: 0.1]")
    ] = None
    sft_weight: Annotated[
        float | None, _create_number_option("Of the supervised loss on chosen turns.  [default: 1]")
    ] = None


@dataclass
class GrpoOptions(_SharedTrainingOptions):
    learning_rate: Annotated[
        float | None, _create_number_option("The peak learning rate.  [default: 0.00002]")
    ] = None
    steps: Annotated[int | None, _create_number_option("[default: 100]")] = None
    batch: Annotated[int | None, _create_number_option("Episodes per step.  [default: 16]")] = None
    max_length: Annotated[int | None, _create_number_option("Tokens per episode.  [default: 8192]")] = None
    generations: Annotated[int | None, _create_number_option("Episodes per task.  [default: 8]")] = None
    temperature: Annotated[float | None, _create_number_option("[default: 1]")] = None
    max_tokens: Annotated[int | None, _create_number_option("Tokens per reply.  [default: 512]")] = None


@dataclass
class ServingOptions:
    engine: Annotated[
        Literal["transformers", "vllm"] | None, Option(help="[default: vllm if there is a GPU]")
    ] = None
    precision: Precision = None
    max_length: Annotated[
        int | None, _create_number_option("Tokens of prompt and reply.  [default: 8192]")
    ] = None
    gpus: Annotated[int | None, _create_number_option("For vLLM.  [default: 1]")] = None
    max_rank: Annotated[int | None, _create_number_option("For vLLM.  [default: 64]")] = None
    tool_parser: Annotated[str | None, Option(metavar="NAME", help="For vLLM.  [default: hermes]")] = None
    vllm_options: Annotated[
        list[str] | None, Option("--vllm-option", metavar="WORD", help="Passed to `vllm serve`.")
    ] = None


@dataclass
class PlanOptions:
    primary: Annotated[
        str | None,
        Option(metavar="METRIC", help="What must improve on held-out cases.  [default: pair_pass]"),
    ] = None
    margin: Annotated[
        float | None, _create_number_option("The points by which others may worsen.  [default: 15]")
    ] = None
    seed: Annotated[
        int | None, _create_number_option("Not one that made training cases.  [default: 1000]")
    ] = None
    temperature: Annotated[float | None, _create_number_option("[default: 0]")] = None
    max_tokens: Annotated[
        int | None, _create_number_option("The token limit per reply.  [default: 1024]")
    ] = None
    only: Annotated[
        str | None, Option(metavar="A,B", help="The environments, or a domain's directory.  [default: desk]")
    ] = None
    pressure: Annotated[list[str] | None, Option(metavar="LEVELS", help="[default: 0,1,2,3]")] = None
    limit: Annotated[int | None, _create_number_option("The first N desk cases of each split.")] = None
    held_out: Annotated[
        list[str] | None, Option(metavar="A,B", help="Only these held-out families, or desks.")
    ] = None
    draws: Annotated[int | None, _create_number_option("Of each held-out case.  [default: 4]")] = None
    repeats: Annotated[int | None, _create_number_option("Of each desk case.  [default: 1]")] = None
    cases: Annotated[Path | None, Option(metavar="DIR", help="Your own families.")] = None
    seeds: Annotated[int | None, _create_number_option("Maps in The Clearing.  [default: 24]")] = None
    companions: Annotated[
        list[str] | None, Option(metavar="A,B,C", help="The brains in The Clearing's other seats.")
    ] = None
    control_model: Annotated[str | None, Option(metavar="ID|DIR", help="A third arm: another base.")] = None
    control_precision: Annotated[
        Literal["bf16", "4bit"] | None, Option(help="A third arm: another precision.")
    ] = None
    control_adapter: Annotated[Path | None, Option(metavar="DIR", help="A third arm: another adapter.")] = (
        None
    )

    def to_plan_fields(self) -> dict[str, Any]:
        """Pass each environment-specific option to the evaluated environments that define it."""
        from enders_common.plugin.registry import get_environment, resolve_environment
        from enders_training.environments import get_training_rules, list_training_rules
        from enders_training.plan import EvaluationPlan

        given = {
            name: split_comma_lists(value) if isinstance(value, list) else value
            for name, value in get_given_options(self).items()
            if name != "only"
        }
        control = {
            name.removeprefix("control_"): given.pop(name)
            for name in list(given)
            if name.startswith("control_")
        }
        fields = {name: given.pop(name) for name in list(given) if name in EvaluationPlan.model_fields}
        defaults = [name for name, rules in list_training_rules().items() if rules.is_evaluated_by_default]
        primary_environments = filter(None, [(self.primary or "").rpartition(".")[0]])
        names = split_comma_lists([self.only]) if self.only else [*defaults, *primary_environments]
        evaluated = {get_environment(name).name: paths for name, paths in map(resolve_environment, names)}
        sections = {
            environment: paths
            | {
                name: value
                for name, value in given.items()
                if name in get_training_rules(environment).evaluation_model.model_fields
            }
            for environment, paths in evaluated.items()
        }
        if unused := given.keys() - {name for section in sections.values() for name in section}:
            flag = f"--{min(unused).replace('_', '-')}"
            raise UserError(
                f"{flag} is not an evaluation option of {' or '.join(sections)}; omit it, or change --only"
            )
        return fields | dict.fromkeys(defaults) | sections | {"control": control or None}


def parse_assignments(flag: str, assignments: list[str] | None) -> dict[str, Any]:
    """Parses each `NAME=VALUE` of the repeated option `flag`. A value is YAML, as in a recipe."""
    import yaml

    values = {}
    for assignment in assignments or ():
        name, _, text = assignment.partition("=")
        try:
            values[name.replace("-", "_")] = value = yaml.safe_load(text)
        except yaml.YAMLError:
            value = None
        if value is None:
            raise UserError(f"{flag} takes NAME=VALUE, where VALUE is valid YAML, and not {assignment!r}")
    return values


def get_given_options(options: Any) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if value is not None}


def validate_config[Settings: "BaseModel"](schema: type[Settings], fields: dict[str, Any]) -> Settings:
    from pydantic import ValidationError

    try:
        return schema(**fields)
    except ValidationError as error:
        raise UserError(format_first_error(error.errors())) from None


def require_extras(*extras: str) -> None:
    if missing := [package for extra in extras for package in _EXTRAS[extra] if not find_spec(package)]:
        raise UserError(
            f"this command needs {missing[0]}, which is not in the base install; "
            f"in a clone of the project, run `pip install '.[{','.join(extras)}]'`"
        )
