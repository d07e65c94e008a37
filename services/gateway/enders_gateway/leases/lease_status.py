"""Derives the status of a run and its shards from its stored leases."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from enders_api.schemas import ShardState
from enders_api.schemas.runs import PublicError
from enders_api.v1.decision_pb2 import ErrorInfo
from enders_api.v1.store_pb2 import Lease, RunState
from enders_common.error_info import Failure, build_error_info, build_public_error
from enders_gateway.episodes.shards import Shard

LivenessCheck = Callable[[Lease], bool]

CANCELLED_ERROR = build_public_error("cancelled", "cancelled")
SERVER_STOPPED_ERROR = build_public_error("server_stopped", "the server stopped")
_NOT_STARTED_ERROR = build_public_error("not_started", "it has not started")
_CRASHED_ERROR = build_public_error("crashed", "its process ended abruptly")


def get_errors(lease: Lease) -> list[ErrorInfo]:
    return [*map(build_error_info, lease.problems), *lease.errors]


def add_error(lease: Lease, failure: Failure) -> None:
    if (error := build_error_info(failure)) not in lease.errors:
        lease.errors.append(error)


def build_error_fields(errors: Sequence[ErrorInfo]) -> dict[str, Any]:
    """The `problems` and `errors` fields of a REST result."""
    return {
        "problems": [error.detail for error in errors],
        "errors": [PublicError(code=error.code, message=error.public_message) for error in errors],
    }


def find_overlapping_leases(leases: Iterable[Lease], own_lease: Lease) -> list[Lease]:
    return [
        other
        for other in leases
        if other.id != own_lease.id and Shard.from_lease(other).overlaps(Shard.from_lease(own_lease))
    ]


def is_superseded(own_lease: Lease, leases: Iterable[Lease]) -> bool:
    return any(
        other.generation > own_lease.generation and (other.has_played or not other.is_released)
        for other in find_overlapping_leases(leases, own_lease)
    )


def get_latest_leases(leases: Sequence[Lease]) -> list[Lease]:
    """Returns, for each shard, the last lease that executed it."""
    leases_by_shard: dict[Shard, Lease] = {}
    for lease in leases:
        if lease.has_played:
            shard = Shard.from_lease(lease)
            leases_by_shard = {
                other: latest for other, latest in leases_by_shard.items() if not other.overlaps(shard)
            } | {shard: lease}
    return [leases_by_shard[shard] for shard in sorted(leases_by_shard)]


def is_released(state: RunState) -> bool:
    """Whether the run's last holders released their leases. A crashed process does not."""
    return all(lease.is_released for lease in (*get_latest_leases(state.leases), *state.leases[-1:]))


def build_shard_states(leases: Sequence[Lease], is_live: LivenessCheck) -> list[ShardState]:
    """A run that was last executed without sharding has one shard."""
    latest_leases = {Shard.from_lease(lease): lease for lease in get_latest_leases(leases)}
    complete_shards = {Shard.from_lease(lease) for lease in leases if lease.is_done}
    shard_count, states = next(iter(latest_leases)).of if latest_leases else 0, []
    for shard in (Shard(number, shard_count) for number in range(shard_count)):
        state = ShardState(shard=str(shard), status="incomplete", problems=[], needs_change=False)
        errors = []
        if shard in complete_shards:
            state.status = "complete"
        elif not (lease := latest_leases.get(shard)):
            errors = [_NOT_STARTED_ERROR]
        elif is_live(lease):
            state.status, errors = "running", get_errors(lease)
        elif lease.is_released or get_errors(lease):
            errors, state.needs_change = get_errors(lease), lease.needs_change
        else:
            errors = [_CRASHED_ERROR]
        states.append(state.model_copy(update=build_error_fields(errors)))
    return states


def merge_errors(shards: Sequence[ShardState]) -> list[ErrorInfo]:
    """Each distinct error once, prefixed with its shards if the run has several."""
    shard_names: dict[tuple[str, str, str], list[str]] = {}
    for shard in shards:
        for error, detail in zip(shard.errors, shard.problems, strict=True):
            shard_names.setdefault((error.code, error.message, detail), []).append(shard.shard)
    errors = []
    for (code, public_message, detail), names in shard_names.items():
        prefix = f"shard {', '.join(names)}: " if len(shards) > 1 else ""
        errors.append(ErrorInfo(code=code, public_message=prefix + public_message, detail=prefix + detail))
    return errors
