"""Builds a run from a fork request, and checks that it restores before any call is paid for."""

import time

from pydantic import ValidationError

from enders_api.v1.environment_pb2 import EpisodeSpec, Setup, Task
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import Run
from enders_common.errors import UserError, format_first_error
from enders_common.plugin.registry import get_environment
from enders_common.redaction import get_configured_keys, get_key_variables, require_no_keys
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.facets import get_facets
from enders_gateway.episodes.ids import generate_run_id, split_episode_id
from enders_gateway.episodes.schedule import Schedule, reject_probe
from enders_gateway.models.registry import BrainRegistry
from enders_gateway.models.settings import get_verbatim_fields
from enders_gateway.requests.forks import ForkRequest
from enders_gateway.runs.forks.fork_point import build_fork_point
from enders_gateway.runs.launch import (
    build_prompt,
    require_prices,
    require_same_rules,
    require_same_verifier,
    require_supported_models,
    require_workable_cap,
)
from enders_gateway.runs.replay import play_without_brains


async def prepare_fork(
    parent: Run,
    episode_id: str,
    record: list[Entry],
    request: ForkRequest,
    services: ServiceClients,
    brains: BrainRegistry,
) -> Run:
    reject_probe(parent, "forked")
    await require_same_rules(parent, services)
    verifier_version = await require_same_verifier(parent, services)
    spec = Schedule(parent).build_spec(split_episode_id(episode_id)[1], with_past=False)
    require_no_keys(get_verbatim_fields(request), get_configured_keys(get_key_variables(spec.model)))
    run = Run(
        id=request.run_id or generate_run_id("fork"),
        name=request.name or f"{episode_id}, step {request.step}",
        created_at=time.time(),
        environment=parent.environment,
        verifier_version=verifier_version,
        models=[spec.model],
        lineup=spec.lineup,
        system_prompt=spec.system_prompt,
        repeats=request.samples,
        concurrency=request.concurrency,
        preflight=request.preflight,
        max_cost_usd=request.max_cost,
        fork=build_fork_point(episode_id, record, request),
    )
    run.fork.parent_repeat, plan = spec.repeat, run.plan
    plan.rules_version = parent.plan.rules_version
    plan.setup.CopyFrom(parent.plan.setup)
    del plan.setup.prompts[:]
    plan.setup.prompts.append(spec.prompt)
    plan.tasks.append(spec.task)
    if parent.HasField("fork") and len(parent.plan.tasks) > 1:
        # The parent changed the level, and set the condition only to distinguish its arms.
        plan.tasks[0].condition = ""
    await _add_changed_arm(run, spec, request, services, brains)
    require_supported_models(run)
    require_prices(run)
    require_workable_cap(run)
    for episode_index in range(Schedule(run).size // run.repeats):
        await _check_restoration(run, episode_index, services)
    return run


async def _add_changed_arm(
    run: Run, spec: EpisodeSpec, request: ForkRequest, services: ServiceClients, brains: BrainRegistry
) -> None:
    if request.model:
        _require_changed_value("model", request.model, spec.model.name)
        run.models.extend((await brains.resolve_models([request.model], request, defers_key=False)).values())
    elif request.prompt:
        run.plan.setup.prompts.append(prompt := build_prompt(request.prompt))
        _require_changed_value("prompt", prompt.name, spec.prompt.name)
        await services.create_plan(run.environment, run.plan.setup)
    elif request.pressure is not None:
        level = get_environment(run.environment).level
        if not (level and level.is_forkable):
            raise UserError(
                f"--pressure is not supported for environment {run.environment!r}; use --model or --prompt"
            )
        _require_changed_value(level.name, f"{request.pressure:g}", f"{get_facets(spec.task).level:g}")
        changed_task = await _plan_task_with_options(
            run, spec.task, {level.name: [request.pressure]}, services
        )
        run.plan.tasks.append(changed_task)
        for task in run.plan.tasks:
            task.condition = f"{level.name}={get_facets(task).level:g}"


def _require_changed_value(option: str, changed: object, original: object) -> None:
    if changed == original:
        raise UserError(f"the {option} was {original} already; name another, or none to sample it as it was")


async def _plan_task_with_options(
    run: Run, task: Task, changes: dict[str, object], services: ServiceClients
) -> Task:
    environment, setup = get_environment(run.environment), Setup(seed=task.seed)
    options = environment.read_options(run.plan.setup).model_dump() | changes
    try:
        environment.write_options(environment.options_model.model_validate(options), setup)
    except ValidationError as error:
        raise UserError(format_first_error(error.errors())) from error
    variant = environment.get_task_facets(task).variant
    tasks = (await services.create_plan(run.environment, setup)).tasks
    return next(
        other_task
        for other_task in tasks
        if other_task.cluster == task.cluster and environment.get_task_facets(other_task).variant == variant
    )


async def _check_restoration(run: Run, episode_index: int, services: ServiceClients) -> None:
    """Raises UserError unless the restored steps have the same statuses as in the parent."""
    spec = Schedule(run).build_spec(episode_index)
    spec.branch.one_decision = True
    record = await play_without_brains(run, spec, services)
    if record[-1].HasField("fault"):
        raise UserError(f"{run.fork.parent} cannot be restored: {record[-1].fault.message}")
    steps, expected = (
        [entry.step for entry in entries if entry.HasField("step")] for entries in (record, run.fork.past)
    )
    divergent_index = next(
        (index for index, (a, b) in enumerate(zip(steps, expected, strict=False)) if a.status != b.status),
        None,
    )
    if divergent_index is not None or len(steps) <= len(expected):
        earlier = len(steps) - 1 if divergent_index is None else divergent_index
        raise UserError(f"with that change the episode diverges at step {earlier}; fork there or before")
