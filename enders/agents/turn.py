"""The input and output types of an external agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Action:
    name: str
    arguments: Mapping[str, Any] | str = field(default_factory=dict)
    explanation: str = ""


@dataclass(frozen=True)
class Exchange:
    observation: str
    actions: list[Action]


@dataclass(frozen=True)
class Turn:
    """One decision request. It contains exactly the information that a model would receive."""

    instructions: str
    # Each has a name, a description and, as a JSON Schema, its parameters.
    tools: list[dict[str, Any]]
    # The results of the previous turn's actions, and anything else that is new.
    observation: str
    # This seat's earlier turns, also after a resume. Empty if the environment keeps no history.
    history: list[Exchange]
    # Identifies the seat within this process. It changes at a handover, which also empties `history`.
    seat: int


# Text or None is a turn without an action.
Answer = Action | Mapping[str, Any] | Sequence[Action | Mapping[str, Any]] | str | None
