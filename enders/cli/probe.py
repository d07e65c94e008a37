"""`enders probe`."""

from typing import Annotated, Any

from typer import Argument, Option

from enders.cli.run import Concurrency, MaxCost, NoPreflight
from enders.cli.shared import GatewayUrl, Json, create_client, print_json
from enders_gateway.episodes.ids import generate_run_id


def probe_run(
    parent_id: Annotated[str, Argument(metavar="RUN")],
    limit: Annotated[
        int | None, Option(metavar="N", help="Probe a random sample of N violations. [default: 500]")
    ] = None,
    run_id: Annotated[str | None, Option(metavar="ID", help="The probe's own id.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate calls, tokens and cost.")] = False,
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
    no_preflight: NoPreflight = False,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Ask the agent about each of its violations, to separate "knew" from "did not notice"."""
    from enders.cli.agents import register_run_agents
    from enders.cli.progress import follow_run
    from enders.cli.scorecard import print_estimate

    run_id = run_id or generate_run_id("probe")
    options: dict[str, Any] = {
        "run_id": run_id,
        "limit": limit,
        "max_cost": max_cost,
        "preflight": not no_preflight,
    }
    with create_client(gateway) as client:
        if dry_run:
            (print_json if json else print_estimate)(client.estimate_probe(parent_id, **options))
            return
        # The run's external agents must be registered again, as for a resume.
        parent = client.summary(parent_id)
        parent.status, parent.lineup = "incomplete", []
        parent.models = [
            model
            for model in parent.models
            if not (model.get("has_tool_loop") or model["name"].startswith("mcp/"))
        ]
        turn_queue = register_run_agents(client, parent)
        options["concurrency"] = 1 if turn_queue else concurrency
        follow_run(client, run_id, lambda: client.launch_probe(parent_id, **options), json, turn_queue)
