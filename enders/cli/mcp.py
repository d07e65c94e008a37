"""`enders mcp`."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from enders.cli.options import build_command
from enders.cli.run import RunOptions
from enders.cli.shared import create_client
from enders_common.errors import UserError

if TYPE_CHECKING:
    from enders.agents.turn_queue import TurnQueue

HELP = "Let an MCP client play, over stdio. In an environment with several seats, --lineup names the others."


def create_mcp_command() -> Any:
    from enders.cli.environment_options import create_option_group
    from enders_common.plugin.registry import get_environment, list_environments, resolve_environment

    names = [environment.name for environment in list_environments()]
    option_group: Any = create_option_group(list_environments())

    def run_mcp(
        environment: Annotated[str, Argument(metavar=f"[{'|'.join(names)}]")] = names[0],
        agent: Annotated[str | None, Option(metavar="NAME", help="[default: the client's name]")] = None,
        brain_version: Annotated[str | None, Option(metavar="TEXT", help="[default: the client's]")] = None,
        resume: Annotated[str | None, Option(metavar="RUN", help="Continue this run instead.")] = None,
        *,
        options: option_group,
        run: RunOptions,
    ) -> None:
        environment, paths = resolve_environment(environment)
        fields = options.to_request_fields(get_environment(environment)) | run.to_request_fields() | paths
        _run_mcp_server(environment, agent, brain_version, resume, {"concurrency": 1} | fields)

    return build_command("mcp", run_mcp, HELP)


def _run_mcp_server(
    environment: str,
    agent: str | None,
    brain_version: str | None,
    resume: str | None,
    options: dict[str, Any],
) -> None:
    from enders.integrations.mcp_server import serve_mcp

    with create_client(None) as client:
        if resume:
            model_names = [model["name"] for model in client.summary(resume).models]
            if not model_names[0].startswith("mcp/"):
                raise UserError(f"no MCP client played {resume}; use `enders resume {resume}`")
            agent = agent or model_names[0].removeprefix("mcp/")
        else:
            # Report invalid options in the terminal, before an MCP client connects.
            client.estimate(
                environment, **_assign_seats(environment, "scripted/idle", options) | {"limit": 1}
            )

        def start_run(turn_queue: TurnQueue, client_name: str, client_version: str) -> str:
            name = "mcp/" + re.sub(r"[^\w.-]+", "-", agent or client_name or "unnamed")[:100]
            client.agents.add_agent(
                name, (brain_version or client_version or "undeclared")[:100], turn_queue.request_answer
            )
            if resume:
                return client.relaunch(resume).run_id
            return client.launch(environment, **_assign_seats(environment, name, options)).run_id

        serve_mcp(client, start_run)


def _assign_seats(environment: str, name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Gives the client one seat, because several would reveal each actor's private information."""
    from enders_common.plugin.registry import get_environment

    lineup = options.get("lineup")
    if other_seat_count := get_environment(environment).default_seat_count - 1:
        lineup = [name, *(lineup or ["scripted/reference"] * other_seat_count)]
    return options | {"models": [name], "lineup": lineup}
