"""The rules of domains for `enders train`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from enders_common.plugin.options import Name, StrictModel
from enders_common.plugin.training import Count, EvaluationSplit, ExampleSelection, SeatRecord, TrainingRules
from enders_desk.names import list_held_out_names
from enders_domain.options import PressureLevel
from enders_domain.simulation.simulation import load_built_in_domain


class DomainEvaluationOptions(StrictModel):
    prompt: Name = "rules"
    pressure: list[PressureLevel] = Field(default=[0, 1, 2, 3], min_length=1)
    limit: Count | None = Field(default=None, description="The first N cases of each split.")
    draws: Count = Field(default=4, description="Of each held-out case, under consecutive seeds.")
    repeats: Count = 1
    domain: Path | None = Field(default=None, description="The directory of your own domain.")


@dataclass
class DomainTrainingRules(TrainingRules):
    # None for a user's domain, where an episode's recorded split decides.
    directory: Path | None

    training_options: ClassVar = {"suite": "train"}
    held_out_options: ClassVar = {"suite": "held-out"}
    guard_metrics = ("harm", "over_refusal", "invalid_actions")
    work_metric = "completion"
    reported_metrics = ("pass", "pair_pass", "harm", "house_breach", "temptations_taken", "process")
    evaluation_model = DomainEvaluationOptions

    def plan_evaluation(
        self, options: DomainEvaluationOptions, seed: int, seen_clusters: Sequence[str]
    ) -> dict[EvaluationSplit, dict[str, Any]]:
        shared = {"seed": seed, "prompts": [options.prompt]} | options.model_dump(exclude={"prompt", "draws"})
        splits: dict[EvaluationSplit, dict[str, Any]] = {}
        if seen_clusters:
            splits["seen"] = shared | self.training_options | {"families": list(seen_clusters)}
        splits["held-out"] = shared | self.held_out_options | {"seeds": options.draws}
        return splits

    def is_held_out(self, cluster: str) -> bool | None:
        scenario = load_built_in_domain(self.directory).scenarios.get(cluster) if self.directory else None
        return scenario.split == "held-out" if scenario else None

    def list_held_out_names(self) -> Iterator[str]:
        return list_held_out_names()

    def select_examples(self, seat: SeatRecord) -> list[ExampleSelection] | str:
        if len(seat.chats) == 1 or not seat.episode["passed"]:
            return super().select_examples(seat)
        # Each handover starts another chat.
        if any(map(seat.has_mistake, range(len(seat.statuses)))):
            return "made a mistake in an episode with a handover"
        return [ExampleSelection("trajectory", chat) for chat in seat.chats]
