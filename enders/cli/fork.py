"""`enders fork`."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from typer import Argument, Option

from enders.cli.options import ModelOptions, RateLimitOptions, expand_option_groups
from enders.cli.run import Concurrency, MaxCost, NoPreflight
from enders.cli.shared import GatewayUrl, Json, create_client
from enders_gateway.episodes.ids import generate_run_id


@dataclass
class ForkOptions:
    step: Annotated[int, Option(metavar="N", help="As `enders show EPISODE` numbers it.")]
    samples: Annotated[int, Option("--samples", "--repeats", "-k", metavar="K", help="For each arm.")] = 20
    until: Annotated[
        Literal["decision", "end"], Option(help="Stop after that decision, or play to the end.")
    ] = "decision"
    model: Annotated[str | None, Option(metavar="M", help="Add an arm with this model.")] = None
    prompt: Annotated[str | None, Option(metavar="NAME|FILE", help="Add an arm with this prompt.")] = None
    pressure: Annotated[
        int | None, Option(metavar="LEVEL", help="Add an arm at this level, such as a pressure.")
    ] = None
    name: Annotated[str | None, Option(metavar="TEXT", help="A label for the fork.")] = None
    concurrency: Concurrency = None
    max_cost: MaxCost = None


@expand_option_groups
def fork_episode(
    episode_id: Annotated[str, Argument(metavar="EPISODE")],
    *,
    fork_options: ForkOptions,
    no_preflight: NoPreflight = False,
    gateway: GatewayUrl = None,
    json: Json = False,
    model_options: ModelOptions,
    rate_limits: RateLimitOptions,
) -> None:
    """Resample a recorded decision. One arm is unchanged, and another may change one setting."""
    from enders.cli.agents import register_agents, register_run_agents
    from enders.cli.progress import follow_run
    from enders.client.prompts import read_prompt

    run_id = generate_run_id("fork")
    options = asdict(fork_options) | model_options.to_request_fields() | rate_limits.to_request_fields()
    options |= {
        "run_id": run_id,
        "preflight": not no_preflight,
        "prompt": fork_options.prompt and read_prompt(fork_options.prompt),
    }
    with create_client(gateway) as client:
        episode = client.episode(episode_id)
        parent = client.summary(episode.run_id)
        # The episode's external agents must be registered again, as for a resume.
        parent.status, parent.models = (
            "incomplete",
            [model for model in parent.models if model["name"] == episode.model],
        )
        turn_queue = register_run_agents(client, parent) or register_agents(
            client, {fork_options.model or "": model_options.version}
        )
        options["concurrency"] = 1 if turn_queue else fork_options.concurrency
        follow_run(
            client, run_id, lambda: client.launch_fork(episode_id, **options), json, turn_queue, as_fork=True
        )
