"""The options and exit statuses of limits on one run, and of the release gate against a baseline."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from enders.cli.shared import (
    EXIT_GATE_FAILED,
    EXIT_INCOMPLETE,
    escape_control_characters,
    print_error,
    split_comma_lists,
)
from enders_common.errors import UserError

if TYPE_CHECKING:
    from enders.client import Client
    from enders_api.schemas import Gate
    from enders_api.schemas.analysis import Comparisons


@dataclass
class GateOptions:
    fail_under: Annotated[
        list[str] | None,
        Option(metavar="METRIC=VALUE", help="Exit 1 unless every group is shown to reach it."),
    ] = None
    fail_over: Annotated[
        list[str] | None,
        Option(metavar="METRIC=VALUE", help="Exit 1 unless every group is shown to stay within it."),
    ] = None
    gate_on: Annotated[
        Literal["interval", "value"] | None, Option(help="[default: the interval's unfavourable end]")
    ] = None

    def to_request_fields(self) -> dict[str, Any]:
        return {
            "fail_under": _parse_limits(self.fail_under, max),
            "fail_over": _parse_limits(self.fail_over, min),
            "gate_on": self.gate_on,
        }


@dataclass
class ReleaseGateOptions:
    margin: Annotated[
        float | None,
        Option(metavar="POINTS", help="Exit 1 unless a regression of more than this is ruled out."),
    ] = None
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write the release gate as JUnit XML.")] = None
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write the release gate as Markdown.")] = (
        None
    )


@dataclass
class BaselineOptions(ReleaseGateOptions):
    baseline: Annotated[
        str | None,
        Option(metavar="RUN|FILE", help="Exit 1 if the run is worse than this run or backup file."),
    ] = None

    def check_plan(self, client: Client, environment: str, request_fields: dict[str, Any]) -> None:
        """Raises UserError if the run could not pass the gate by repeating the baseline's results."""
        if self.baseline is None:
            if self != BaselineOptions():
                raise UserError("--margin, --junit and --markdown need --baseline")
            return
        if request_fields.get("shard"):
            raise UserError("--baseline needs the whole run; use `enders compare` after the last shard")
        gate = client.plan_gate(self.baseline, environment, margin=self.margin, **request_fields)
        for warning in gate.warnings:
            print(f"warning: {escape_control_characters(warning)}", file=sys.stderr)
        if not gate.passed:
            raise UserError(
                f"nothing was played, because a run as good as the baseline would not pass the release gate: "
                f"{gate.sentence}"
            )

    def check_run(self, client: Client, run_id: str, as_json: bool) -> None:
        from enders.cli.analysis_output import print_release_gate

        if self.baseline is not None:
            result = client.compare(
                self.baseline,
                run_id,
                fail_if_worse=True,
                margin=self.margin,
                junit=self.junit,
                markdown=self.markdown,
            )
            if not as_json:
                print()
                print_release_gate(result)
            enforce_release_gate(result)


def enforce_release_gate(result: Comparisons) -> None:
    if (gate := result.gate) and not gate.passed:
        print_error(f"release gate {gate.status}: {gate.sentence}")
        raise typer.Exit(EXIT_INCOMPLETE if gate.status == "incomplete" else EXIT_GATE_FAILED)


def enforce_gates(gates: Sequence[Gate]) -> None:
    from enders_gateway.exports.formatting import format_gate

    if failed := [gate for gate in gates if not gate.passed]:
        more = f"; and {len(failed) - 1} more" if len(failed) > 1 else ""
        print_error(f"a gate failed: {format_gate(failed[0])}{more}")
        raise typer.Exit(EXIT_GATE_FAILED)


def _parse_limits(values: list[str] | None, choose_stricter: Any) -> dict[str, float]:
    limits: dict[str, float] = {}
    for gate in split_comma_lists(values):
        metric, _, value = (part.strip() for part in gate.partition("="))
        try:
            limit = float(value.removesuffix("%")) / (100 if value.endswith("%") else 1)
        except ValueError:
            raise UserError(f"{gate!r} is not a gate; expected METRIC=VALUE, as in pass=0.9") from None
        limits[metric] = choose_stricter(limit, limits.get(metric, limit))
    return limits
