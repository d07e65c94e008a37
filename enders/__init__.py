"""Ender's Bench: the Python client and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING

from enders.agents.turn import Action, Turn
from enders_common.errors import ConflictError, EndersError, NotFoundError, ServiceError, UserError

if TYPE_CHECKING:
    from enders.agents.function import agent
    from enders.client import Client
    from enders.rl.environment import make
    from enders_brain.agents.task import EpisodeEnded, Task, Tool

__all__ = [
    "Action",
    "Client",
    "ConflictError",
    "EndersError",
    "EpisodeEnded",
    "NotFoundError",
    "ServiceError",
    "Task",
    "Tool",
    "Turn",
    "UserError",
    "agent",
    "make",
]

# Imported lazily, so that `enders --help` does not load asyncio, httpx and pydantic.
_MODULE_BY_NAME = {
    "Client": "enders.client",
    "EpisodeEnded": "enders_brain.agents.task",
    "Task": "enders_brain.agents.task",
    "Tool": "enders_brain.agents.task",
    "agent": "enders.agents.function",
    "make": "enders.rl.environment",
}


def __getattr__(name: str) -> object:
    if name in _MODULE_BY_NAME:
        return getattr(import_module(_MODULE_BY_NAME[name]), name)
    raise AttributeError(name)
