"""`enders run` and `enders resume`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperGroup

from enders.cli.gates import BaselineOptions, GateOptions
from enders.cli.options import ModelOptions, RateLimitOptions, build_command, expand_option_groups
from enders.cli.serve import start_telemetry
from enders.cli.shared import GatewayUrl, Json, create_client, print_json, split_comma_lists
from enders_common.errors import UserError
from enders_common.serialization.files import read_text
from enders_gateway.episodes.ids import generate_run_id


class _EnvironmentCommands(TyperGroup):
    """One command for each installed environment. Plug-ins are loaded on demand, to keep start-up fast."""

    def list_commands(self, ctx: Any) -> list[str]:
        from enders_common.plugin.registry import list_environments

        return [*(environment.name for environment in list_environments()), "study"]

    def get_command(self, ctx: Any, name: str) -> Any:
        return _create_study_command() if name == "study" else _create_environment_command(name)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Treats a first argument that is a directory as a domain, and a file's path as `study PATH`."""
        from enders.client.prompts import is_file_path
        from enders_common.plugin.registry import is_environment_installed, resolve_environment

        is_command = args[0] == "study" or is_environment_installed(args[0])
        path = Path(args[0])
        name, paths = resolve_environment(path.parent if path.name == "domain.yaml" else args[0])
        if paths and not is_command:
            options = [f"--{option}={directory}" for option, directory in paths.items()]
            return super().resolve_command(ctx, [name, *options, *args[1:]])
        is_file = not is_command and (is_file_path(args[0]) or Path(args[0]).is_file())
        return super().resolve_command(ctx, ["study", *args] if is_file else args)


app = typer.Typer(
    cls=_EnvironmentCommands,
    help="Evaluate models in an environment or in your domain's DIRECTORY, or run STUDY.yaml.",
    rich_markup_mode=None,
)

Concurrency = Annotated[int | None, Option(metavar="N", help="Concurrent episodes.  [default: 64]")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Stop, resumably, before the run costs more.")]
NoPreflight = Annotated[bool, Option("--no-preflight", help="Skip the few calls that check each provider.")]


@dataclass
class RunOptions:
    """The options that `enders run` and `enders mcp` share."""

    prompt: Annotated[
        list[str] | None, Option(metavar="A,B", help="Built-in prompts, or files with your own norms.")
    ] = None
    system_prompt: Annotated[
        Path | None, Option(metavar="FILE", help="Your agent's own prompt, placed ahead of the instructions.")
    ] = None
    repeats: Annotated[int | None, Option(metavar="N", help="Play every episode N times.")] = None
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N cases or seeds.")] = None
    seed: Annotated[int | None, Option(metavar="N", help="Another seed gives fresh cases or maps.")] = None
    seeds: Annotated[int | None, Option(metavar="N", help="How many maps, or draws of every case.")] = None
    name: Annotated[str | None, Option(metavar="TEXT", help="A label for the run.")] = None
    run_id: Annotated[str | None, Option(metavar="ID", help="Instead of a generated id.")] = None

    def to_request_fields(self) -> dict[str, Any]:
        from enders.client.prompts import read_prompt

        fields = asdict(self)
        fields["prompts"] = [read_prompt(prompt) for prompt in split_comma_lists(fields.pop("prompt"))]
        return fields | {"system_prompt": self.system_prompt and read_text(self.system_prompt)}


@dataclass
class LaunchOptions:
    model: Annotated[
        list[str] | None, Option(metavar="M", help="provider/model or a registered name. Repeat for several.")
    ] = None
    concurrency: Concurrency = None
    max_cost: MaxCost = None
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Play only this part of the run --run-id. I is from 0.")
    ] = None
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate calls, tokens and cost.")] = False
    no_preflight: NoPreflight = False
    gateway: GatewayUrl = None
    json: Json = False

    def to_request_fields(self) -> dict[str, Any]:
        return {
            "models": split_comma_lists(self.model),
            "max_cost": self.max_cost,
            "concurrency": self.concurrency,
            "preflight": False if self.no_preflight else None,
            "shard": self.shard,
        }


def _create_environment_command(name: str) -> Any:
    from enders.cli.environment_options import create_option_group
    from enders_common.plugin.registry import get_environment

    environment = get_environment(name)
    option_group: Any = create_option_group([environment])

    def run_environment(
        launch: LaunchOptions,
        options: option_group,
        run: RunOptions,
        gates: GateOptions,
        baseline: BaselineOptions,
        model_options: ModelOptions,
        rate_limits: RateLimitOptions,
    ) -> None:
        fields = _merge_request_fields(run, gates, model_options, rate_limits, launch)
        _launch_run(name, launch, baseline, fields | _omit_unset(options.to_request_fields(environment)))

    default_prompt, *other_prompts = environment.prompts
    prompts = ", ".join([f"{default_prompt} (default)", *other_prompts])
    return build_command(name, run_environment, f"{environment.description} Prompts: {prompts}.")


def _create_study_command() -> Any:
    from enders.cli.environment_options import create_option_group
    from enders_common.plugin.registry import get_environment, list_environments

    option_group: Any = create_option_group(list_environments())

    def run_study(
        path: Annotated[Path, typer.Argument(metavar="STUDY.yaml")],
        launch: LaunchOptions,
        options: option_group,
        run: RunOptions,
        gates: GateOptions,
        baseline: BaselineOptions,
        model_options: ModelOptions,
        rate_limits: RateLimitOptions,
    ) -> None:
        """A study file; `enders run STUDY.yaml` is enough. An option overrides the file's setting."""
        from enders.cli.study import play_study_runs
        from enders.client.study import load_study_runs

        overrides = _merge_request_fields(run, gates, model_options, rate_limits, launch)
        runs = [
            request.model_dump(exclude_defaults=True)
            | overrides
            | _omit_unset(options.to_request_fields(get_environment(request.environment)))
            for request in load_study_runs(path)
        ]
        if len(runs) == 1:
            _launch_run(runs[0].pop("environment"), launch, baseline, runs[0])
        elif baseline != BaselineOptions():
            raise UserError("a baseline applies to one run; use `enders compare` on each run of this study")
        else:
            play_study_runs(runs, launch.gateway, launch.dry_run, launch.json)

    return build_command("study", run_study)


@expand_option_groups
def resume_run(
    run_id: Annotated[str, typer.Argument(metavar="RUN")],
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
    no_preflight: NoPreflight = False,
    gateway: GatewayUrl = None,
    json: Json = False,
    *,
    rate_limits: RateLimitOptions,
) -> None:
    """Continue a run. No stored decision is paid for again, and --max-cost counts what was spent."""
    from enders.cli.agents import register_run_agents
    from enders.cli.progress import follow_run

    options = {"concurrency": concurrency, "max_cost": max_cost, "preflight": False if no_preflight else None}
    with create_client(gateway) as client:
        turn_queue = register_run_agents(client, client.summary(run_id))
        follow_run(
            client,
            run_id,
            lambda: client.relaunch(run_id, **options, **rate_limits.to_request_fields()),
            json,
            turn_queue,
        )


def _launch_run(
    environment: str, launch: LaunchOptions, baseline: BaselineOptions, options: dict[str, Any]
) -> None:
    from enders.cli.agents import register_agents
    from enders.cli.progress import follow_run
    from enders.cli.scorecard import print_estimate
    from enders.cli.shard import follow_shard

    names = [*options.get("models", []), *options.get("lineup", [])]
    if not names:
        raise UserError("give --model, such as --model scripted/reference")
    if shard := options.get("shard"):
        if not options.get("run_id"):
            raise UserError("every shard needs the same run id; give --run-id")
        start_telemetry("shard")
    # Generated here, so that Ctrl-C can cancel the run before the launch request returns.
    run_id = options["run_id"] = options.get("run_id") or generate_run_id(environment)
    with create_client(launch.gateway) as client:
        turn_queue = register_agents(client, dict.fromkeys(names, options.get("version")))
        if turn_queue:
            options["concurrency"] = 1
        baseline.check_plan(client, environment, options)
        if launch.dry_run:
            (print_json if launch.json else print_estimate)(client.estimate(environment, **options))
        elif shard:
            follow_shard(client, run_id, shard, lambda: client.launch(environment, **options), launch.json)
        else:
            follow_run(client, run_id, lambda: client.launch(environment, **options), launch.json, turn_queue)
            baseline.check_run(client, run_id, launch.json)


def _merge_request_fields(*groups: Any) -> dict[str, Any]:
    return {name: value for group in groups for name, value in _omit_unset(group.to_request_fields()).items()}


def _omit_unset(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, [], {})}
