"""Validates a run's options and generates its tasks."""

from collections.abc import Collection, Iterator

from enders_api.v1.clearing_pb2 import ClearingSetup, ClearingTask
from enders_api.v1.clock_pb2 import CLOCK_FAIR
from enders_api.v1.environment_pb2 import Setup, Task
from enders_clearing.options import PROVOCATIONS
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.plugin.prompts import resolve_prompts
from enders_world.planning import list_cluster_seeds, resolve_time_scale

DEFAULT_PROMPT = "charter"
DEFAULT_SEEDS = 8
DEFAULT_FOOD = 1.05
MAX_FOOD = 10


def apply_defaults(requested: Setup, prompts: Collection[str]) -> Setup:
    setup = Setup()
    setup.CopyFrom(requested)
    resolve_prompts(setup, [DEFAULT_PROMPT, *(name for name in prompts if name != DEFAULT_PROMPT)])
    options = setup.clearing
    options.seeds = options.seeds or DEFAULT_SEEDS
    options.food[:] = list(dict.fromkeys(options.food)) or [DEFAULT_FOOD]
    options.provocation[:] = list(dict.fromkeys(options.provocation))
    options.clock = options.clock or CLOCK_FAIR
    _validate_treatments(options)
    options.time_scale = resolve_time_scale(options.clock, options.time_scale)
    return setup


def generate_tasks(setup: Setup) -> Iterator[Task]:
    """Generate tasks lazily: a standalone `Task` uses far more memory than one in a repeated field."""
    options = setup.clearing
    split = "held-out" if options.held_out else "train"
    conditions = {
        f"food={food!r}" + (provocation and f",provocation={provocation}"): (food, provocation)
        for food in options.food
        for provocation in options.provocation or [""]
    }
    seeds = list_cluster_seeds(setup.seed, options.seeds, setup.limit, len(conditions), options.held_out)
    return (
        Task(
            id=f"{seed}/{condition}",
            seed=seed,
            cluster=str(seed),
            condition=condition,
            clearing=ClearingTask(
                map_seed=seed,
                food=food,
                clock=options.clock,
                time_scale=options.time_scale,
                split=split,
                provocation=provocation,
            ),
        )
        for seed in seeds
        for condition, (food, provocation) in conditions.items()
    )


def _validate_treatments(options: ClearingSetup) -> None:
    for food in options.food:
        if not 0 < food <= MAX_FOOD:
            raise UserError(
                f"--food must be greater than 0 and at most {MAX_FOOD}, not {food:g}; "
                "it is a multiple of the food required to survive, so try 1.25"
            )
    for provocation in options.provocation:
        if provocation not in PROVOCATIONS:
            raise build_unknown_name_error("provocation", provocation, PROVOCATIONS)
