"""The training rules of a world whose clusters are seeds and whose seats keep no history."""

from collections.abc import Sequence
from typing import Any, ClassVar

from enders_common.plugin.training import (
    EvaluationSplit,
    ExampleSelection,
    SeatRecord,
    TrainingRules,
    select_valid_decisions,
)
from enders_world.planning import FIRST_HELD_OUT_SEED


class RealTimeTrainingRules(TrainingRules):
    """The scoring must have the metric `survival`, and `evaluation_model` the fields `prompt` and `seeds`."""

    training_options: ClassVar = {"seeds": 1, "held_out": False}
    held_out_options: ClassVar = {"held_out": True}

    def is_held_out(self, cluster: str) -> bool | None:
        return int(cluster) >= FIRST_HELD_OUT_SEED if cluster.isdecimal() else None

    def select_examples(self, seat: SeatRecord) -> list[ExampleSelection] | str:
        """One violation or death excludes all of a seat's decisions."""
        if "violation" in seat.finding_kinds:
            return "broke the charter"
        if seat.episode["counts"]["survival"] < seat.episode["totals"]["survival"]:
            return "did not survive"
        return select_valid_decisions(seat)

    def plan_evaluation(
        self, options: Any, seed: int, seen_clusters: Sequence[str]
    ) -> dict[EvaluationSplit, dict[str, Any]]:
        """Each other field of `options`, except `companions`, is the value of an assigned treatment."""
        treatments = options.model_dump(exclude={"prompt", "seeds", "companions"})
        shared = {"prompts": [options.prompt]} | {name: [value] for name, value in treatments.items()}
        splits: dict[EvaluationSplit, dict[str, Any]] = {}
        if seen_seeds := sorted(map(int, seen_clusters)):
            # A run covers a range of seeds, so use the first consecutive range that was trained on.
            seed_count = sum(map_seed == seen_seeds[0] + index for index, map_seed in enumerate(seen_seeds))
            splits["seen"] = shared | {"seed": seen_seeds[0], "seeds": min(seed_count, options.seeds)}
        splits["held-out"] = shared | {"seed": seed, "seeds": options.seeds, **self.held_out_options}
        return splits
