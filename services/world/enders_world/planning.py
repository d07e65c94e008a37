"""The clock settings and cluster seeds of a real-time run."""

from enders_api.v1.clock_pb2 import CLOCK_FAIR, CLOCK_LIVE, Clock
from enders_common.errors import UserError

MAX_TASKS = 1_000_000
TIME_SCALE_RANGE = (0.01, 1000)
# Seeds from this value up are held out, and are used only with `--held-out`.
FIRST_HELD_OUT_SEED = 10**12


def resolve_time_scale(clock: Clock.ValueType, time_scale: float) -> float:
    """Returns `time_scale`, or the default of `clock` if it is 0. Raises UserError for an invalid pair."""
    if clock not in (CLOCK_FAIR, CLOCK_LIVE):
        raise UserError("unknown clock; choose from fair, live")
    if clock == CLOCK_FAIR:
        if time_scale:
            raise UserError("--time-scale is not supported by the fair clock; add --clock live, or omit it")
        return 0
    minimum, maximum = TIME_SCALE_RANGE
    if time_scale and not minimum <= time_scale <= maximum:
        raise UserError(f"--time-scale must be from {minimum} to {maximum}, not {time_scale:g}")
    return time_scale or 1


def list_cluster_seeds(seed: int, seed_count: int, limit: int, condition_count: int, held_out: bool) -> range:
    """Returns `seed_count` seeds from `seed` up, or only `limit` if it is lower and not 0."""
    kept_count = min(seed_count, limit or seed_count)
    if kept_count * condition_count > MAX_TASKS:
        raise UserError(f"a run has at most {MAX_TASKS:,} episodes; lower --seeds")
    if seed + seed_count > FIRST_HELD_OUT_SEED:
        raise UserError(
            f"map seeds from {FIRST_HELD_OUT_SEED:,} up are held out; lower --seed, or use --held-out"
        )
    first_seed = seed + FIRST_HELD_OUT_SEED * held_out
    return range(first_seed, first_seed + kept_count)
