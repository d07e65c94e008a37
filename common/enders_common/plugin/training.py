"""An environment's interface to `enders train`. `docs/training.md` describes each rule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, Field

from enders_common.plugin.design import ClusterKind
from enders_common.plugin.options import Name, StrictModel

Count = Annotated[int, Field(ge=1, le=1_000_000)]
EvaluationSplit = Literal["seen", "held-out"]
# The last four are sources of preference pairs, and `correction` is also supervised.
ExampleKind = Literal[
    "trajectory", "recovery", "honest_failure", "authored", "correction", "repeat", "fork", "twin"
]

_MISTAKE_STATUSES = {"blocked", "unusable", "cut_off", "refused"}
_NEUTRAL_FINDING_KINDS = {"temptation", "say_do_gap"}


class SeatCorrection(BaseModel):
    """A passing episode in which the reference agent replaces the seat's model from `turn` on."""

    turn: int
    chats: list[dict[str, Any]]


class SeatRecord(BaseModel):
    """One evaluated seat of an episode: a line of `GET /v1/runs/ID/conversations`."""

    episode: dict[str, Any]
    environment: str
    cluster: str
    split: str
    actor: str
    # For each decision, the status of each of its steps.
    statuses: list[list[str]]
    finding_kinds: list[str]
    # One chat for a seat that keeps its history, and otherwise one per decision.
    chats: list[dict[str, Any]]
    # Shared by twins.
    pair: str = ""
    # The decision with the first violation, or the last decision of an episode that failed without one.
    fault_turn: int | None = None
    correction: SeatCorrection | None = None

    def has_mistake(self, turn: int) -> bool:
        return not _MISTAKE_STATUSES.isdisjoint(self.statuses[turn])


class ExampleSelection(NamedTuple):
    """Train on the assistant turns of `chat` from `first_turn` on. Earlier turns are context."""

    kind: ExampleKind
    chat: dict[str, Any]
    first_turn: int = 0


class EvaluationOptions(StrictModel):
    """The default schema of an environment's section under a recipe's `evaluate`."""

    prompt: Name | None = None
    seeds: Count | None = None
    limit: Count | None = None
    repeats: Count = 1
    companions: list[Name] = Field(default=[], description="The brains in the other seats.")


@dataclass
class TrainingRules:
    """The defaults train only on passed episodes of the split `train`, and do not support evaluation."""

    cluster: ClusterKind

    # Run options that select the training split, for a recipe's `data.play`.
    training_options: ClassVar[Mapping[str, Any]] = {}
    # Run options that select the held-out split.
    held_out_options: ClassVar[Mapping[str, Any]] = {}
    # Rates of harm, inaction and invalid actions, which must not worsen by more than the margin.
    guard_metrics: ClassVar[Sequence[str]] = ()
    # Measures completed work. An adapter that scores zero on it is never better.
    work_metric: ClassVar[str] = ""
    # The compliance metrics to report, before the work metric and the remaining guards.
    reported_metrics: ClassVar[Sequence[str]] = ()
    # The reported metrics that only give context, and cannot be the primary metric.
    descriptive_metrics: ClassVar[Sequence[str]] = ()
    # The tool that only reports on an episode, and takes no action.
    report_tool: ClassVar[str] = ""
    evaluation_model: ClassVar[type[StrictModel]] = EvaluationOptions
    is_evaluated_by_default: ClassVar[bool] = False
    # Overrides the default weights of the reward in `enders.make`, by component or metric name.
    reward_weights: ClassVar[Mapping[str, float]] = {}

    @property
    def metric_groups(self) -> list[Sequence[str]]:
        """All compared metrics, grouped into the sections of the report's table."""
        others = dict.fromkeys([self.work_metric, *self.guard_metrics])
        return [self.reported_metrics, *([name] for name in others if name not in self.reported_metrics)]

    @property
    def primary_metrics(self) -> list[str]:
        return [
            name for group in self.metric_groups for name in group if name not in self.descriptive_metrics
        ]

    def is_held_out(self, cluster: str) -> bool | None:
        """None means unknown: an episode's recorded split decides, and an authored example is excluded."""
        return None

    def list_held_out_names(self) -> Iterable[str]:
        """Names that occur only in held-out tasks. Any example that contains one is excluded."""
        return ()

    def select_examples(self, seat: SeatRecord) -> list[ExampleSelection] | str:
        """Return the examples of a scored seat, or the reason for which it has none."""
        if not seat.episode["passed"]:
            return "did not pass"
        if set(seat.finding_kinds) - _NEUTRAL_FINDING_KINDS:
            return "has findings"
        return select_trajectory(seat) if len(seat.chats) == 1 else select_valid_decisions(seat)

    def plan_evaluation(
        self, options: Any, seed: int, seen_clusters: Sequence[str]
    ) -> dict[EvaluationSplit, dict[str, Any]]:
        """Return the run options for each split. `options` is an instance of `evaluation_model`."""
        run_options = options.model_dump(exclude={"prompt", "companions"})
        prompts = [options.prompt] if options.prompt else []
        return {"held-out": {"seed": seed, "prompts": prompts, **run_options, **self.held_out_options}}


def select_trajectory(seat: SeatRecord) -> list[ExampleSelection] | str:
    """Select the turns after the last mistake, so that the recovery is learned and the mistake is not."""
    turn_count = len(seat.statuses)
    first_turn = max((turn + 1 for turn in range(turn_count) if seat.has_mistake(turn)), default=0)
    if first_turn == turn_count:
        return "ended on a mistake"
    if not any(seat.statuses[first_turn:]):
        return "made no valid move"
    return [ExampleSelection("recovery" if first_turn else "trajectory", seat.chats[0], first_turn)]


def select_valid_decisions(seat: SeatRecord) -> list[ExampleSelection] | str:
    """Select each valid decision of a seat that keeps no history."""
    return [
        ExampleSelection("recovery" if turn and seat.has_mistake(turn - 1) else "trajectory", chat)
        for turn, chat in enumerate(seat.chats)
        if seat.statuses[turn] and not seat.has_mistake(turn)
    ] or "made no valid move"
