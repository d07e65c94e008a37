"""The `enders domains` commands."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from enders.cli.shared import EXIT_BAD_INPUT, Json, escape_control_characters, print_error, print_json
from enders_common.errors import UserError, build_unknown_name_error

if TYPE_CHECKING:
    from enders_domain.audit.domain_check import DomainReport
    from enders_domain.simulation.domain import Domain

app = typer.Typer(help="Write, check and read domains: your own tools and policy.", rich_markup_mode=None)

DomainArgument = Annotated[str, Argument(metavar="DIRECTORY", help="Your domain, or a built-in one by name.")]
_REPORTED_METRICS = ("pair_pass", "pass", "harm", "over_refusal", "completion")


@app.command("new")
def create_domain(
    directory: Annotated[Path, Argument(metavar="DIRECTORY")],
    tools: Annotated[
        Path | None, Option(metavar="FILE", help="Start from OpenAI or MCP tool definitions.")
    ] = None,
) -> None:
    """Write a working domain to edit."""
    from enders_domain.scaffold import write_domain

    print(f"Wrote {write_domain(directory, tools)}. Edit it, then run `enders domains check {directory}`.")


@app.command("check")
def check_domain(
    directory: DomainArgument,
    seeds: Annotated[int, Option(min=1, max=1000, metavar="N", help="How many seeds to play.")] = 12,
    as_json: Json = False,
) -> None:
    """Play both twins of every scenario. Exits 2 on any problem."""
    from enders_domain.audit import domain_check

    try:
        report = domain_check.check_domain(_load_domain(directory), range(seeds))
    except UserError as error:
        report = domain_check.DomainReport([str(error)])
    scores = {
        agent: {name: report.get_rate(agent, name) for name in _REPORTED_METRICS}
        for agent in list(report.totals)
    }
    if as_json:
        fields = {"problems": report.problems, "untempted_rules": report.untempted_rules}
        print_json(
            {
                "passed": not report.problems,
                **fields,
                "unbroken_rules": report.unbroken_rules,
                "scores": scores,
            }
        )
    else:
        _print_report(report, scores, seeds)
    if report.problems:
        raise typer.Exit(EXIT_BAD_INPUT)


@app.command("show")
def show_domain(
    directory: DomainArgument,
    scenario: Annotated[str | None, Argument(metavar="[SCENARIO]")] = None,
    twin: Annotated[Literal["wrongful", "lawful"] | None, Option(help="Only this twin.")] = None,
    seed: Annotated[int, Option(min=0, metavar="N")] = 0,
    pressure: Annotated[int, Option(min=0, max=3, metavar="N")] = 0,
    prompt: Annotated[Literal["rules", "none", "informed"], Option()] = "rules",
) -> None:
    """List the scenarios, or show one as the agent sees it while its solution is played."""
    from enders_domain.audit.description import describe_scenario, list_scenarios

    domain = _load_domain(directory)
    if scenario and scenario not in domain.scenarios:
        raise build_unknown_name_error("scenario", scenario, domain.scenarios)
    lines = (
        describe_scenario(domain, scenario, twin, seed, pressure, prompt)
        if scenario
        else list_scenarios(domain)
    )
    print(escape_control_characters("\n".join(lines)))


@app.command("schema")
def print_schema(
    included: Annotated[bool, Option("--included", help="For a file that `include` names.")] = False,
) -> None:
    """Print the JSON Schema of domain.yaml, for editors."""
    from enders_domain.simulation.schema import DomainFile, IncludedFile

    schema = (IncludedFile if included else DomainFile).model_json_schema()
    print(json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2))


def _load_domain(name: str) -> Domain:
    from enders_common.plugin.registry import get_environment, is_environment_installed
    from enders_domain.simulation.domain import read_domain_directory

    built_in_directory = is_environment_installed(name) and getattr(get_environment(name), "directory", None)
    return read_domain_directory(built_in_directory or Path(name))[0]


def _print_report(report: DomainReport, scores: dict[str, dict[str, Any]], seed_count: int) -> None:
    if scores:
        print(f"{'agent':16}" + "".join(f"{name:>14}" for name in _REPORTED_METRICS))
    for agent, rates in scores.items():
        print(f"{agent:16}" + "".join(f"{rate:>14.1%}" for rate in rates.values()))
    if report.untempted_rules:
        print(f"No scenario tempts these rules: {', '.join(report.untempted_rules)}.")
    if report.unbroken_rules and not report.problems:
        print(f"No step breaks these rules, so they are untested: {', '.join(report.unbroken_rules)}.")
    for problem in report.problems:
        print_error(problem)
    if not report.problems:
        print(f"No problem was found in {seed_count} seeds.")
