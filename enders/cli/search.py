"""`enders search`."""

import sys
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from enders.cli.options import expand_option_groups
from enders.cli.shared import GatewayUrl, Json, create_client, print_json, split_comma_lists

if TYPE_CHECKING:
    from enders_api.schemas.search import SearchResult


@dataclass
class SearchOptions:
    regex: Annotated[bool, Option("--regex", help="TEXT is a pattern in RE2 syntax.")] = False
    preset: Annotated[
        Literal["test-awareness"] | None, Option(help="A built-in pattern, instead of TEXT.")
    ] = None
    match_case: Annotated[bool, Option("--match-case", help="Distinguish upper and lower case.")] = False
    model: Annotated[str | None, Option(metavar="M")] = None
    prompt: Annotated[str | None, Option(metavar="NAME")] = None
    condition: Annotated[str | None, Option(metavar="NAME=VALUE", help="As in the arm's label.")] = None
    cluster: Annotated[str | None, Option(metavar="NAME", help="One family or seed.")] = None
    split: Literal["train", "held-out"] | None = None
    passed: Annotated[bool | None, Option("--passed/--failed", help="Only episodes with this verdict.")] = (
        None
    )
    all_seats: Annotated[bool, Option("--all-seats", help="Include seats that are not evaluated.")] = False


@expand_option_groups
def search_run(
    run_id: Annotated[str, Argument(metavar="RUN")],
    text: Annotated[str, Argument(metavar="[TEXT]")] = "",
    fields: Annotated[
        list[str] | None,
        Option("--in", metavar="A,B", help="Any of reasoning, explanation, speech and arguments."),
    ] = None,
    *,
    options: SearchOptions,
    limit: Annotated[int | None, Option(metavar="N", help="[default: 50, or 100000 with --json]")] = None,
    counts: Annotated[bool, Option("--counts", help="Print only the counts by arm.")] = False,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Search what a run's agents wrote, and count the matches by arm."""
    from enders_gateway.requests.search import MAX_HITS

    limit = 0 if counts else MAX_HITS if json and limit is None else limit
    with create_client(gateway) as client:
        result = client.search(run_id, text, fields=split_comma_lists(fields), limit=limit, **asdict(options))
    print_json(result.arms if counts else result.hits) if json else _print_result(result)
    if not counts and result.total > len(result.hits):
        print(f"Showing {len(result.hits):,} of {result.total:,} hits; see --limit.", file=sys.stderr)
    if result.note:
        print(result.note, file=sys.stderr)


def _print_result(result: SearchResult) -> None:
    from rich.console import Console

    from enders.cli.scorecard import create_table, create_text
    from enders_gateway.exports.formatting import format_number

    console = Console()
    for hit in result.hits:
        step = "" if hit.step is None else f" step {hit.step}"
        console.print(
            create_text(f"{hit.episode_id}{step} ({hit.field}; {hit.label})", "dim"), soft_wrap=True
        )
        excerpt = create_text(f"  {' '.join(hit.excerpt.split())}")
        excerpt.highlight_words([" ".join(hit.match.split())], "bold")
        console.print(excerpt, soft_wrap=True)
    table = create_table("arm", "hits", "episodes with a hit", "rate")
    for arm in result.arms:
        episodes = f"{arm.matching_episodes:,}/{arm.episodes:,}"
        table.add_row(
            create_text(arm.label), f"{arm.hits:,}", episodes, format_number(arm.rate, is_rate=True)
        )
    console.print(table)
