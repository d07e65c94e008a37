"""Computes a run's usage and cost from its episodes and its leases."""

from collections.abc import Sequence

from enders_api import schemas
from enders_api.v1.decision_pb2 import Usage
from enders_api.v1.store_pb2 import GroupCounts, StoredRun
from enders_gateway.episodes.usage import add_usage, build_usage_row
from enders_gateway.leases import lease_status

_ROUNDING_ERROR_USD = 1e-9


def compute_run_usage(stored: StoredRun, groups: Sequence[GroupCounts], is_running: bool) -> schemas.RunUsage:
    """Adds to the episodes' usage the cost of calls without a stored reply, which only leases record."""
    total = Usage()
    for usage in (stored.run.preflight_usage, *(group.usage for group in groups)):
        add_usage(total, usage)
    usage_total = schemas.RunUsage(**build_usage_row(total))
    # An advance that is still being spent is not a cost.
    live = {
        lease.id
        for lease in lease_status.get_latest_leases(stored.state.leases)
        if is_running and not lease.is_released
    }
    charged = sum(
        lease.billed_usd if lease.id in live else lease.charged_usd for lease in stored.state.leases
    )
    # The cost of some of the models is not the cost of the run.
    if any(group.usage.input_tokens and not group.usage.HasField("cost_usd") for group in groups):
        usage_total.cost_usd = None
    elif charged > total.cost_usd + _ROUNDING_ERROR_USD:
        billed = max(total.cost_usd, sum(lease.billed_usd for lease in stored.state.leases))
        usage_total.cost_usd = charged
        usage_total.unconfirmed_cost_usd = charged - billed if charged > billed + _ROUNDING_ERROR_USD else 0
    return usage_total
