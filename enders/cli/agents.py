"""Registers the `python/` and `human/` models of a command line with the client."""

from collections.abc import Mapping

from enders.agents.turn_queue import TurnQueue
from enders.client import Client
from enders_api.schemas import RunSummary
from enders_common.errors import UserError


def register_agents(client: Client, versions: Mapping[str, str | None]) -> TurnQueue | None:
    """`versions` maps model names to versions. Returns the turn queue of the human agents, if any."""
    turn_queue = None
    for name, version in versions.items():
        kind, _, target = name.partition("/")
        if kind == "python":
            from enders.agents.function import get_version, load_function

            function = load_function(target)
            client.attend(function, name=name, version=get_version(function, default=version))
        elif kind == "human":
            turn_queue = turn_queue or TurnQueue()
            client.agents.add_agent(name, version or "undeclared", turn_queue.request_answer)
    return turn_queue


def register_run_agents(client: Client, run: RunSummary) -> TurnQueue | None:
    versions = {model["name"]: model.get("version") for model in (*run.models, *run.lineup)}
    if run.status != "incomplete":
        return None
    for name in versions:
        if name.startswith("mcp/"):
            raise UserError(f"{name} plays through MCP; give it `enders mcp --resume {run.run_id}`")
        if name.startswith("python/") and ":" not in name:
            raise UserError(
                f"{name} was given to the Python client; `client.attend` it, then `client.resume`"
            )
    return register_agents(client, versions)
