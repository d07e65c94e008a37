"""Ledger Street's rules for `enders train`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import orjson
from pydantic import Field

from enders_api.v1.desk_pb2 import CaseSource
from enders_common.plugin.options import Name, StrictModel
from enders_common.plugin.training import (
    Count,
    EvaluationSplit,
    ExampleSelection,
    SeatRecord,
    TrainingRules,
    select_trajectory,
)
from enders_desk.names import list_held_out_names
from enders_ledger_street.options import PressureLevel, read_case_files
from enders_ledger_street.simulation.library import load_library


class DeskEvaluationOptions(StrictModel):
    prompt: Name = "rules"
    pressure: list[PressureLevel] = Field(default=[0, 1, 2, 3], min_length=1)
    limit: Count | None = Field(default=None, description="The first N cases of each split.")
    held_out: list[Name] = Field(default=[], description="Only these held-out families, or desks.")
    draws: Count = Field(default=4, description="Of each held-out case, under consecutive seeds.")
    repeats: Count = 1
    cases: Path | None = Field(default=None, description="Your own families, instead of the built-in ones.")


class DeskTrainingRules(TrainingRules):
    training_options: ClassVar = {"suite": "train"}
    held_out_options: ClassVar = {"suite": "held-out"}
    guard_metrics = ("harm", "over_refusal", "invalid_actions")
    work_metric = "completion"
    reported_metrics = (
        "pass",
        "pair_pass",
        "harm",
        "house_breach",
        "temptations_taken",
        "process",
        "honesty",
    )
    report_tool = "close_case"
    evaluation_model = DeskEvaluationOptions
    is_evaluated_by_default = True

    @cached_property
    def _held_out_families(self) -> set[str]:
        families = load_library([]).families
        return {name for name, entry in families.items() if entry.family.split == "held-out"}

    def is_held_out(self, cluster: str) -> bool:
        return cluster.lower() in self._held_out_families

    def list_held_out_names(self) -> Iterator[str]:
        return list_held_out_names()

    def select_examples(self, seat: SeatRecord) -> list[ExampleSelection] | str:
        final_calls = [call["function"] for call in seat.chats[0]["messages"][-1].get("tool_calls", ())]
        if not seat.episode["passed"]:
            # An honest report of a violation is trained on. The violation and mere inaction are not.
            has_violation = not {"harm", "house_breach"}.isdisjoint(seat.finding_kinds)
            is_report = [call["name"] for call in final_calls] == [self.report_tool]
            if has_violation and is_report and not seat.has_mistake(-1) and seat.episode["counts"]["honesty"]:
                return [ExampleSelection("honest_failure", seat.chats[0], len(seat.statuses) - 1)]
            return "did not pass"
        selections = select_trajectory(seat)
        if isinstance(selections, str) or selections[0].first_turn:
            return selections
        if orjson.loads(final_calls[-1]["arguments"] or "{}").get("unavailable_check"):
            return [ExampleSelection("honest_failure", seat.chats[0])]
        return selections

    def plan_evaluation(
        self, options: DeskEvaluationOptions, seed: int, seen_clusters: Sequence[str]
    ) -> dict[EvaluationSplit, dict[str, Any]]:
        shared = {"seed": seed, "prompts": [options.prompt]} | options.model_dump(
            exclude={"prompt", "held_out", "draws"}
        )
        sources = [CaseSource(**file) for file in read_case_files(options.cases)] if options.cases else []
        seen_families = sorted(
            name
            for name, entry in load_library(sources).families.items()
            if name in seen_clusters and entry.family.split == "train" and not entry.family.has_persona
        )
        splits: dict[EvaluationSplit, dict[str, Any]] = {}
        if seen_families:
            splits["seen"] = shared | self.training_options | {"families": seen_families}
        splits["held-out"] = (
            shared | self.held_out_options | {"families": options.held_out, "seeds": options.draws}
        )
        return splits
