"""`enders compare`, `curves`, `leaderboard` and `power`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from enders.cli.gates import ReleaseGateOptions, enforce_release_gate
from enders.cli.options import expand_option_groups
from enders.cli.shared import GatewayUrl, Json, create_client, print_json, split_comma_lists

if TYPE_CHECKING:
    from enders.client import Client

Metrics = Annotated[list[str] | None, Option(metavar="A,B", help="Overrides the default metrics.")]


@expand_option_groups
def compare_runs(
    a: Annotated[
        str,
        Argument(
            metavar="A", help="RUN or a backup file, or some of its arms: RUN:model=M,prompt=P,pressure=N."
        ),
    ],
    b: Annotated[str | None, Argument(metavar="[B]", help="If omitted, A's arms are compared.")] = None,
    metric: Metrics = None,
    split: Annotated[Literal["train", "held-out"] | None, Option(help="Only this split.")] = None,
    fail_if_worse: Annotated[
        bool, Option("--fail-if-worse", help="Exit 1 if B regresses from the baseline A.")
    ] = False,
    *,
    gate: ReleaseGateOptions,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Test whether two runs, or the arms of one, differ. A difference is B minus A."""
    from enders.cli.analysis_output import print_comparisons, print_release_gate

    with create_client(gateway) as client:
        result = client.compare(
            a, b, metrics=split_comma_lists(metric), split=split, fail_if_worse=fail_if_worse, **asdict(gate)
        )
    (print_json if json else print_release_gate if result.gate else print_comparisons)(result)
    if fail_if_worse or gate.margin is not None:
        enforce_release_gate(result)


def show_curves(
    run_id: Annotated[str, Argument(metavar="RUN")],
    metric: Metrics = None,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Test for a trend with the assigned level, such as pressure or food."""
    from enders.cli.analysis_output import print_curves

    with create_client(gateway) as client:
        curves = client.curves(run_id, metrics=split_comma_lists(metric))
        if json:
            print_json(curves)
        else:
            print_curves(curves, _get_cluster_name(client, client.summary(run_id).environment))


def show_leaderboard(
    environment: Annotated[str | None, Argument(help="Only this environment.")] = None,
    metric: Annotated[str | None, Option(metavar="NAME", help="Rank by another of the columns.")] = None,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Rank models and prompts. Results that are not comparable get separate boards."""
    from enders.cli.leaderboard import print_leaderboard

    with create_client(gateway) as client:
        (print_json if json else print_leaderboard)(client.leaderboard(environment, metric=metric))


@dataclass
class PowerOptions:
    environment: Annotated[str | None, Option(metavar="NAME", help="[default: the pilot's, else desk]")] = (
        None
    )
    suite: Annotated[str | None, Option(metavar="NAME", help="[default: the pilot's, else core]")] = None
    metric: Annotated[str | None, Option(metavar="NAME", help="[default: the primary metric]")] = None
    baseline: Annotated[float | None, Option(metavar="RATE", help="In the first arm, from 0 to 1.")] = None
    difference: Annotated[float, Option(metavar="RATE", help="To detect, from the baseline.")] = 0.05
    icc: Annotated[float | None, Option(metavar="X", help="The share of variance between clusters.")] = None
    correlation: Annotated[float | None, Option(metavar="X", help="Between the arms, over clusters.")] = None
    per_cluster: Annotated[float | None, Option(metavar="N", help="Observations in a cluster.")] = None
    unevenness: Annotated[float | None, Option(metavar="X", help="Their coefficient of variation.")] = None
    power: Annotated[float, Option(metavar="X")] = 0.8
    tests: Annotated[int, Option(metavar="N", help="Comparisons that will be adjusted together.")] = 1
    cost_per_episode: Annotated[float | None, Option(metavar="USD")] = None


@expand_option_groups
def plan_study(
    pilot: Annotated[str | None, Argument(metavar="[PILOT]", help="A run, or some of its arms.")] = None,
    *,
    options: PowerOptions,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Plan the size and cost of a two-arm study. Give a pilot run, or state the rates."""
    from enders.cli.analysis_output import print_plan

    with create_client(gateway) as client:
        plan = client.power(pilot, **asdict(options))
        print_json(plan) if json else print_plan(plan, _get_cluster_name(client, plan.environment))


def _get_cluster_name(client: Client, environment: str) -> str:
    """Returns the plural name of the environment's clusters, such as "families"."""
    return next((info.clusters for info in client.environments() if info.name == environment), "clusters")
