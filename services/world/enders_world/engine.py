"""The interface between the clocks and the rules of a real-time environment."""

from dataclasses import dataclass
from typing import Protocol

from enders_api.v1.decision_pb2 import Observation, Reply
from enders_api.v1.record_pb2 import Entry

TICKS_PER_SECOND = 20


@dataclass(slots=True, eq=False)
class DecisionRequest:
    actor: str
    turn: int
    request_tick: int
    observation: Observation


class Engine(Protocol):
    """One episode's state. The result must not depend on step sizes, because a clock skips idle ticks."""

    # By actor. `create_requests` adds to it, and `apply_reply` and `drop_request` remove from it.
    open_requests: dict[str, DecisionRequest]

    @property
    def tick(self) -> int: ...

    def is_over(self) -> bool: ...

    def is_active(self, actor: str) -> bool:
        """False once `actor` can make no more decisions."""

    def is_stale(self, request: DecisionRequest) -> bool:
        """Whether an urgent change has outdated `request`. The live clock then withdraws it."""

    def create_requests(self) -> list[DecisionRequest]:
        """Opens and returns a request for each actor that is due one."""

    def get_next_tick(self) -> int:
        """Returns the next tick at which the state changes without a reply."""

    def advance_to_tick(self, tick: int) -> None:
        """`tick` is after the current tick and no later than `get_next_tick()`."""

    def get_turn_order(self) -> list[str]:
        """Returns the actors in the order in which simultaneous replies are applied."""

    def apply_reply(self, request: DecisionRequest, reply: Reply) -> None:
        """Executes `reply` and records its steps."""

    def drop_request(self, request: DecisionRequest, withdrawn: bool) -> None:
        """Closes `request` without a reply, and makes its actor due for a new one."""

    def flush_event(self) -> None:
        """Records the changes since the last entry as one event."""

    def get_entry_tick(self, entry: Entry) -> int:
        """Returns the tick of a recorded step or event, or the request tick of a recorded decision."""
