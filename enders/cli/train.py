"""The `enders train` commands."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from enders.cli import train_data
from enders.cli.options import expand_option_groups
from enders.cli.shared import (
    EXIT_GATE_FAILED,
    EXIT_INCOMPLETE,
    Json,
    create_client,
    escape_control_characters,
    print_json,
)
from enders.cli.train_options import (
    DEFAULT_PORT,
    AdapterOptions,
    BaseModelOptions,
    DpoOptions,
    GrpoOptions,
    PlanOptions,
    Port,
    RayAddress,
    ServingOptions,
    TrainingOptions,
    get_given_options,
    parse_assignments,
    require_extras,
    validate_config,
)
from enders_common.errors import UserError

if TYPE_CHECKING:
    from enders.client import Client
    from enders_training.data.card import TrainingExposure
    from enders_training.plan import EvaluationPlan
    from enders_training.serving.registry import AdapterRegistry, ServedModel
    from enders_training.settings import ServingConfig

app = typer.Typer(help="Train, serve and evaluate LoRA adapters.", rich_markup_mode=None)
app.command("data")(train_data.create_dataset)
app.command("review")(train_data.review_dataset)

FailUnlessBetter = Annotated[bool, Option("--fail-unless-better", help="Exit with 1 on any other verdict.")]


@app.callback()
def _disable_telemetry() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@app.command("sft")
@expand_option_groups
def run_sft(
    data: Annotated[Path, Argument(metavar="DATASET")],
    adapter: AdapterOptions,
    base: BaseModelOptions,
    training: TrainingOptions,
    ray: RayAddress = None,
    json: Json = False,
) -> None:
    """Train a LoRA adapter on a dataset's assistant turns. Repeat the command to resume."""
    from enders_training.settings import TrainingConfig

    config = validate_config(TrainingConfig, get_given_options(training))
    _train_on_dataset(adapter.to_request_fields(base) | {"training": config, "data": data}, ray, json)


@app.command("dpo")
@expand_option_groups
def run_dpo(
    data: Annotated[Path, Argument(metavar="DATASET")],
    adapter: AdapterOptions,
    base: BaseModelOptions,
    training: DpoOptions,
    ray: RayAddress = None,
    json: Json = False,
) -> None:
    """Train a LoRA adapter on a dataset of preference pairs. Repeat the command to resume."""
    from enders_training.settings import DpoConfig

    config = validate_config(DpoConfig, get_given_options(training))
    _train_on_dataset(adapter.to_request_fields(base) | {"training": config, "data": data}, ray, json)


@app.command("grpo")
@expand_option_groups
def run_grpo(
    environment: Annotated[str, Argument(metavar="ENVIRONMENT")],
    adapter: AdapterOptions,
    base: BaseModelOptions,
    training: GrpoOptions,
    option: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="An option of the environment, as in pressure=[0]."),
    ] = None,
    reward: Annotated[
        list[str] | None,
        Option(metavar="NAME=WEIGHT", help="A reward component's weight, as in violation=-2."),
    ] = None,
    json: Json = False,
) -> None:
    """Train a LoRA adapter on the rewards of episodes that it plays. Repeat the command to resume."""
    from enders.cli.train_report import print_manifest
    from enders.training.tasks import create_training_tasks
    from enders_training.jobs import AdapterRequest
    from enders_training.settings import GrpoConfig

    weights = {"reward_weights": parse_assignments("--reward", reward)}
    config = validate_config(GrpoConfig, get_given_options(training) | weights)
    request = validate_config(AdapterRequest, adapter.to_request_fields(base))
    tasks = create_training_tasks(environment, parse_assignments("--option", option), config)
    require_extras("train")
    from enders_training.adapter_training import train_adapter

    (print_json if json else print_manifest)(train_adapter(**dict(request), training=config, data=tasks))


def _train_on_dataset(fields: dict[str, object], ray: str | None, json: bool) -> None:
    from enders.cli.train_report import print_manifest
    from enders_training.jobs import TrainingRequest, run_training

    request = validate_config(TrainingRequest, fields)
    require_extras(*["train"] * (ray in (None, "local")), *["ray"] * bool(ray))
    (print_json if json else print_manifest)(run_training(request, ray))


@app.command("serve")
@expand_option_groups
def serve_models(
    base: BaseModelOptions,
    settings: ServingOptions,
    adapters: Annotated[list[Path] | None, Argument(metavar="[ADAPTER]...")] = None,
    add: Annotated[bool, Option("--add", help="Add these to the server that is running.")] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """Serve a base and its adapters behind one OpenAI-compatible endpoint, and register each as a brain."""
    from enders.training.serving import resolve_base_and_template
    from enders_training.serving import server
    from enders_training.settings import BaseModelConfig, ServingConfig

    registry, directories = _create_registry(port), adapters or []
    if add:
        if not directories or get_given_options(base) or get_given_options(settings):
            raise UserError("--add takes adapter directories and --port; the server keeps its other settings")
        registry.require_running_server()
        served_models = [registry.add_adapter(directory) for directory in directories]
        for served_model in served_models:
            server.load_served_model(registry, served_model)
        return _register_models(registry, served_models)
    serving_config = validate_config(ServingConfig, get_given_options(settings))
    require_extras("train", "ray")
    pinned_base, template = resolve_base_and_template(
        directories,
        validate_config(BaseModelConfig, get_given_options(base)) if get_given_options(base) else None,
    )
    try:
        with server.start_server(
            registry, server.create_server_spec(pinned_base, serving_config), template, directories
        ) as served_models:
            _register_models(registry, served_models)
            print(f"serving at {server.get_base_url(registry)}; Ctrl-C stops it", file=sys.stderr, flush=True)
            while True:
                signal.pause()
    except KeyboardInterrupt:
        return None


@app.command("evaluate")
@expand_option_groups
def run_evaluation(
    adapter: Annotated[Path, Argument(metavar="ADAPTER")],
    plan: PlanOptions,
    settings: ServingOptions,
    port: Port = DEFAULT_PORT,
    gate: FailUnlessBetter = False,
    json: Json = False,
) -> None:
    """Compare an adapter with its base on the same tasks. The verdict is better, worse or inconclusive."""
    from enders_training.manifest import read_manifest
    from enders_training.plan import EvaluationPlan
    from enders_training.settings import ServingConfig

    evaluation_plan, serving_config = (
        validate_config(EvaluationPlan, plan.to_plan_fields()),
        validate_config(ServingConfig, get_given_options(settings)),
    )
    require_extras("train", "ray")
    with create_client(None) as client:
        _validate_plan(client, evaluation_plan, read_manifest(adapter).data.saw)
        _evaluate_and_report(client, adapter, evaluation_plan, serving_config, port, gate, json)


@app.command("loop")
def run_recipe(
    file: Annotated[Path, Argument(metavar="RECIPE.yaml")],
    output: Annotated[Path, Option(metavar="DIR", help="Receives the datasets and the adapters.")],
    ray: RayAddress = None,
    port: Port = DEFAULT_PORT,
    gate: FailUnlessBetter = False,
    json: Json = False,
) -> None:
    """Build the dataset, train, serve and evaluate from one recipe. Repeat the command to resume."""
    from enders.cli.progress import wait_with_progress
    from enders.training.recipe_data import build_control_dataset, build_recipe_dataset
    from enders.training.rounds import RoundRunner
    from enders_common.serialization.files import read_text
    from enders_training.jobs import TrainingRequest, run_training
    from enders_training.plan import ControlArm
    from enders_training.recipe import read_recipe

    recipe, data, adapter = read_recipe(file, read_text(file)), output / "data", output / "adapter"
    require_extras("train", "ray")
    with create_client(None) as client:
        card = build_recipe_dataset(client, recipe, data, wait_with_progress)
        print(f"{card.examples:,} examples are in {escape_control_characters(str(data))}", file=sys.stderr)
        _validate_plan(client, recipe.evaluate, card.saw)
        rounds = RoundRunner(client, _create_registry(port), recipe, output, ray, wait_with_progress)
        if recipe.rounds:
            rounds.create_validator(card.saw)
        jobs = [(recipe.name, data, adapter)]
        if recipe.lawful_control:
            build_control_dataset(client, recipe, card.examples, output / "control/data", wait_with_progress)
            jobs.append((f"{recipe.name[:40]}-control", output / "control/data", output / "control/adapter"))
            recipe.evaluate.control = ControlArm(adapter=output / "control/adapter")
        for name, dataset, directory in jobs:
            run_training(
                TrainingRequest(
                    name=name, base=recipe.base, training=recipe.sft, data=dataset, output=directory
                ),
                ray,
            )
        adapter = rounds.run_rounds(adapter)
        print(f"evaluating {escape_control_characters(str(adapter))}", file=sys.stderr)
        _evaluate_and_report(client, adapter, recipe.evaluate, recipe.serve, port, gate, json)


def _validate_plan(client: Client, plan: EvaluationPlan, exposure: TrainingExposure) -> None:
    from enders.training.evaluation_runner import EvaluationRunner

    runner = EvaluationRunner(client, plan, exposure)
    runner.validate_plan()
    for warning in runner.generate_warnings():
        print(f"warning: {warning}", file=sys.stderr)


def _evaluate_and_report(
    client: Client,
    adapter: Path,
    plan: EvaluationPlan,
    settings: ServingConfig,
    port: int,
    gate: bool,
    json: bool,
) -> None:
    from enders.cli.progress import wait_with_progress
    from enders.cli.train_report import print_evaluation
    from enders.training.evaluation import evaluate_adapter

    result = evaluate_adapter(client, _create_registry(port), adapter, plan, settings, wait_with_progress)
    (print_json if json else print_evaluation)(result)
    if any(section.unscored for section in result.sections):
        raise typer.Exit(EXIT_INCOMPLETE)
    if gate and result.verdict.outcome != "better":
        raise typer.Exit(EXIT_GATE_FAILED)


def _create_registry(port: int) -> AdapterRegistry:
    from enders_common.settings import load_settings
    from enders_training.serving.registry import AdapterRegistry

    return AdapterRegistry(load_settings(None).get_directory("serving").parent, port)


def _register_models(registry: AdapterRegistry, served_models: list[ServedModel]) -> None:
    from enders.client import Client
    from enders.training.serving import register_brain

    # Pass `home` explicitly, because HOME points to Ray's directory while serving.
    with Client(home=registry.home) as client:
        for served_model in served_models:
            register_brain(client, registry, served_model)
            print(f"the brain {served_model.name} is now {served_model.id}", file=sys.stderr)
