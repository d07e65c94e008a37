"""Builds a run from a request, and validates it before any call is paid for."""

import time

from enders_api.v1.environment_pb2 import Prompt, Setup
from enders_api.v1.model_pb2 import BRAIN_KIND_MODEL
from enders_api.v1.store_pb2 import Run
from enders_common.errors import UserError
from enders_common.plugin.payloads import get_environment_name
from enders_common.plugin.registry import get_environment
from enders_common.plugin.versions import get_scoring_version
from enders_common.prices import compute_call_cost
from enders_common.serialization.messages import fill_message
from enders_gateway.clients.services import ServiceClients, is_scripted
from enders_gateway.episodes.ids import generate_run_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.episodes.shards import Shard
from enders_gateway.execution.preflight import compute_startup_cost, format_cap
from enders_gateway.models.registry import BrainRegistry
from enders_gateway.requests.fields import MAX_EPISODES
from enders_gateway.requests.models import FlowSettings
from enders_gateway.requests.runs import OwnPrompt, ResumeRequest, RunRequest, format_episode_limit_error
from enders_gateway.runs.attainable_limits import require_attainable_limits
from enders_gateway.runs.gates import build_gates
from enders_gateway.runs.summaries import get_empty_metrics

_SHORT_PROMPT_TOKENS = 2000


async def prepare_run(
    request: RunRequest, services: ServiceClients, brains: BrainRegistry, is_dry: bool = False
) -> Run:
    environment, setup = get_environment(request.environment), build_setup(request)
    if request.shard:
        require_shardable_setup(setup)
    models = await brains.resolve_models([*request.models, *request.lineup], request, defers_key=is_dry)
    plan = await services.create_plan(request.environment, setup)
    run = Run(
        id=request.run_id or generate_run_id(request.environment),
        name=request.name,
        created_at=time.time(),
        environment=request.environment,
        plan=plan,
        verifier_version=(await services.describe_environment(request.environment)).version,
        models=[models[name] for name in request.models],
        lineup=[models[name] for name in request.lineup],
        system_prompt=request.system_prompt,
        repeats=request.repeats,
        concurrency=request.concurrency,
        preflight=request.preflight,
        max_cost_usd=request.max_cost,
        draws=1 if environment.cluster.is_generated else request.seeds or 1,
    )
    require_supported_models(run)
    require_prices(run)
    if not is_dry:
        require_workable_cap(run, Shard.parse(request.shard).of if request.shard else 1)
    if (episodes := Schedule(run).size * run.draws) > MAX_EPISODES:
        raise UserError(format_episode_limit_error(f"{episodes:,}"))
    if request.fail_under or request.fail_over:
        run.gates.CopyFrom(build_gates(request, await get_empty_metrics(run, services)))
    if is_dry and not run.HasField("gates"):
        # For an estimate, a draw costs the same as a repeat.
        run.repeats, run.draws = run.repeats * run.draws, 1
    elif run.draws > 1:
        await _add_draws(run, services)
    # Scripted agents cost nothing, so their run is played and then fails its gate.
    if run.HasField("gates") and (is_dry or not is_scripted(run)):
        await require_attainable_limits(run, services)
    return run


async def _add_draws(run: Run, services: ServiceClients) -> None:
    """Adds the plan under each later seed. The draws of one cluster remain one cluster."""
    setup = Setup()
    setup.CopyFrom(run.plan.setup)
    for draw in range(1, run.draws):
        setup.seed += 1
        for task in (await services.create_plan(run.environment, setup)).tasks:
            task.draw, task.id = draw, f"{task.id}/seed={setup.seed}"
            task.pair = task.pair and f"{task.pair}/seed={setup.seed}"
            run.plan.tasks.append(task)


def apply_resume_request(run: Run, request: ResumeRequest) -> None:
    run.concurrency = request.concurrency or run.concurrency
    if request.preflight is not None:
        run.preflight = request.preflight
    if request.max_cost is not None:
        run.max_cost_usd = request.max_cost
    require_prices(run)
    for model in (*run.models, *run.lineup):
        if model.kind == BRAIN_KIND_MODEL:
            fill_message(model, request.model_dump(include=set(FlowSettings.model_fields)))
        elif model.has_tool_loop:
            model.timeout_seconds = request.timeout_seconds or model.timeout_seconds


def require_shardable_setup(setup: Setup) -> None:
    if get_environment(get_environment_name(setup)).describe_setup(setup).uses_external_service:
        raise UserError("a run that calls a live external service is not sharded; give it a snapshot")


def require_supported_models(run: Run) -> None:
    for model in (*run.models, *run.lineup):
        if model.has_tool_loop and get_environment(run.environment).host != "desk":
            raise UserError(
                f"{model.name} runs its own tool loop, which needs a turn-based environment; "
                f"{run.environment} takes a function from an enders.Turn to an enders.Action"
            )


def require_prices(run: Run) -> None:
    for model in (*run.models, *run.lineup):
        if run.HasField("max_cost_usd") and model.has_tool_loop:
            raise UserError(f"--max-cost cannot limit {model.name}, which calls its own provider; omit it")
        if run.HasField("max_cost_usd") and not model.HasField("prices"):
            raise UserError(
                f"--max-cost needs the price of {model.name}; launch with --price INPUT,OUTPUT in dollars "
                "for a million tokens, or register the model with one"
            )


def require_workable_cap(run: Run, shard_count: int = 1) -> None:
    """Refuses a cap that cannot fund the preflight, or one call with the full `max_tokens`."""
    if not run.HasField("max_cost_usd"):
        return
    full_call = max(
        compute_call_cost(model, _SHORT_PROMPT_TOKENS, model.max_tokens)
        for model in (*run.models, *run.lineup)
    )
    startup = compute_startup_cost(run)
    if run.max_cost_usd < (required := max(full_call, startup) * shard_count):
        purpose = "the preflight and one call" if run.preflight else "one call"
        scope = f" in each of {shard_count} shards" if shard_count > 1 else ""
        alternative = ", or a lower --max-tokens" if full_call > startup else ""
        raise UserError(
            f"--max-cost {run.max_cost_usd:g} cannot fund {purpose}{scope}; "
            f"give --max-cost {format_cap(required)} or more{alternative}"
        )


async def require_same_rules(run: Run, services: ServiceClients) -> None:
    current = (await services.create_plan(run.environment, run.plan.setup)).rules_version
    _require_same_version("rules", run, run.plan.rules_version, current, "start a new run")


async def require_same_verifier(run: Run, services: ServiceClients) -> str:
    """Returns the current verifier version, which may differ from the run's in its claim analysis."""
    version = (await services.describe_environment(run.environment)).version
    stored, current = get_scoring_version(run.verifier_version), get_scoring_version(version)
    _require_same_version("verifier", run, stored, current, f"`enders rescore {run.id}` first")
    return version


def _require_same_version(component: str, run: Run, stored: str, current: str, remedy: str) -> None:
    if stored != current:
        raise UserError(f"{run.id} used {component} {stored}, and this is {current}; {remedy}")


def build_prompt(prompt: str | OwnPrompt) -> Prompt:
    return Prompt(name=prompt) if isinstance(prompt, str) else Prompt(name=prompt.name, text=prompt.text)


def build_setup(request: RunRequest) -> Setup:
    setup = Setup(seed=request.seed, limit=request.limit or 0, prompts=map(build_prompt, request.prompts))
    environment = get_environment(request.environment)
    if environment.cluster.is_generated:
        setup.seeds = request.seeds or 0
    environment.write_options(request.options, setup)
    return setup
