"""Faults of the CRS bureau. They leave an episode unscored, and never count against the agent."""

from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE, FAULT_SCOPE_RUN, Fault
from enders_common.rpc.brain_client import FaultError


def build_episode_fault(message: str, kind: str = "bureau") -> FaultError:
    return FaultError(Fault(kind=kind, scope=FAULT_SCOPE_EPISODE, message=message))


def build_run_fault(message: str, needs_change: bool = True) -> FaultError:
    return FaultError(Fault(kind="bureau", scope=FAULT_SCOPE_RUN, message=message, needs_change=needs_change))
