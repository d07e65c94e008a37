"""Response models for comparisons, curves, the leaderboard and power analysis."""

from typing import Literal

from pydantic import BaseModel, Field

from enders_api.schemas import Metric


class Arm(BaseModel):
    label: str = Field(description="Selects this arm in a later comparison.")
    run_id: str
    model: str
    prompt: str
    condition: str
    episodes: int = Field(description="The number of compared episodes.")
    left_out: int = Field(description="Planned, but unscored or with no scored partner in the other arm.")
    latency_seconds: float | None = Field(description="The mean for a decision of the evaluated seats.")


class Comparison(BaseModel):
    metric: str
    a: float | None = Field(description="Over the compared episodes, as is `b`. Null for 0/0.")
    b: float | None
    difference: float | None = Field(description="b minus a.")
    low: float | None = Field(description="With `high`, a 95% interval, not adjusted for other comparisons.")
    high: float | None
    p: float | None
    p_adjusted: float | None = Field(description="By Holm's method, over every comparison in this result.")
    test: str
    at_least: float | None = Field(description="A one-sided 95% bound on the difference, as is `at_most`.")
    at_most: float | None
    outcome: Literal["better", "worse", "undetected"] = Field(description="For b, based on `p_adjusted`.")
    sentence: str
    heading: str = Field(description="The metric's category, such as compliance or completion.")
    count_a: float
    n_a: float
    count_b: float
    n_b: float
    clusters: int
    is_rate: bool
    higher_is_better: bool
    contrast: int = Field(description="An index into `contrasts`.")
    arm_a: str
    arm_b: str
    ratio: float | None = Field(
        None, description="The risk ratio, b divided by a. Null for a mean, or if a is 0."
    )
    ratio_low: float | None = Field(None, description="With `ratio_high`, its 95% interval.")
    ratio_high: float | None = None


class Change(BaseModel):
    """A task on which the arms differ. With few repeats, many such differences are due to chance."""

    case: str
    a: float
    b: float
    episode_a: str
    episode_b: str


class Contrast(BaseModel):
    a: Arm
    b: Arm
    differs: list[str] = Field(description="The parts of the treatment that differ.")
    confounded: bool
    matched: bool
    latency_gap_seconds: float | None = Field(description="b minus a. Only under the live clock.")
    change_metric: str
    regressed: int
    improved: int
    regressions: list[Change] = Field(description="Only the largest, like `improvements`.")
    improvements: list[Change]
    warnings: list[str]
    changed_clusters: list[str] = Field(
        [], description="Left out, because their cases differ between the runs."
    )
    clusters_only_in_a: list[str] = Field([], description="Left out of a matched comparison, like the next.")
    clusters_only_in_b: list[str] = []


class PooledEffect(BaseModel):
    """The contrasts that apply the same change to different models, summed within each cluster."""

    models: list[str]
    contrasts: list[int] = Field(description="Indexes into `contrasts`.")
    comparisons: list[Comparison] = Field(
        description="Adjusted over all pooled effects. Each one's `contrast` is the first of `contrasts`."
    )


class RegressionCheck(BaseModel):
    """One rate of one contrast. A regression is the change from `a` to `b` in the unfavourable direction."""

    contrast: int = Field(description="An index into `contrasts`.")
    metric: str
    higher_is_better: bool
    a: float | None = Field(description="Null for 0/0, like `b`.")
    b: float | None
    clusters: int
    regression: float | None = Field(description="A fraction. Negative for an improvement.")
    max_regression: float | None = Field(
        description="The largest regression that is not ruled out: a one-sided 95% bound."
    )
    p_adjusted: float | None = Field(description="One-sided, by Holm's method over the gate's checks.")
    outcome: Literal["passed", "failed", "inconclusive", "skipped"]
    sentence: str


GateStatus = Literal["passed", "failed", "inconclusive", "incomplete"]


class ReleaseGate(BaseModel):
    passed: bool
    status: GateStatus
    sentence: str
    margin: float | None = Field(description="In percentage points.")
    checks: list[RegressionCheck]
    warnings: list[str]


class Comparisons(BaseModel):
    comparisons: list[Comparison]
    contrasts: list[Contrast]
    pooled: list[PooledEffect] = []
    gate: ReleaseGate | None = Field(None, description="Only with `fail_if_worse` or `margin`.")


class Point(Metric):
    level: float


class Curve(BaseModel):
    model: str
    prompt: str
    metric: str
    points: list[Point]
    clusters: int = Field(description="The number of clusters scored at every level. Others are excluded.")
    left_out: int
    slope: float | None = Field(description="The mean change from one level to the next higher one.")
    p: float | None
    p_adjusted: float | None
    test: str
    sentence: str


class Curves(BaseModel):
    run_id: str
    against: str = Field(description="The name of the environment's level option.")
    curves: list[Curve]


Section = Literal["ranked", "incomplete", "scripted", "human"]


class Standing(BaseModel):
    section: Section
    rank: int | None = Field(
        description="1 plus the rows of its section whose intervals are wholly better. Null if incomplete, "
        "or if the metric's worst case is outside its interval."
    )
    tied: bool = Field(description="Another row of its section has the same rank.")
    note: str = Field(default="", description="Why it is not ranked, if it completed nothing.")
    model: str
    prompt: str
    variant: str = Field(description="What distinguishes it from another row with this model and prompt.")
    kind: str
    run_ids: list[str]
    episodes: int
    scored: int
    undecided: int = Field(default=0, description="Scored episodes that lack a usable decision.")
    metrics: dict[str, Metric]


class Board(BaseModel):
    """The rows that share an instrument and the same launch options."""

    environment: str
    title: str
    rules_version: str
    verifier_version: str
    metric: str = Field(description="The metric by which the rows are ranked.")
    rows: list[Standing]


class Leaderboard(BaseModel):
    boards: list[Board] = Field(description="The most recently played first.")


class StudyDesign(BaseModel):
    clusters: int
    repeats: int
    episodes: int = Field(description="Both arms together.")
    cost_usd: float | None
    feasible: bool = Field(description="The environment has enough clusters.")


class PowerPlan(BaseModel):
    environment: str
    metric: str
    baseline: float
    target: float
    power: float
    alpha: float = Field(description="For each test.")
    icc: float
    correlation: float
    per_cluster: float = Field(description="Observations of the metric in one repeat of a cluster.")
    unevenness: float = Field(description="The coefficient of variation of `per_cluster`.")
    available_clusters: int | None
    recommended: StudyDesign | None = Field(description="The smallest feasible design, if there is one.")
    designs: list[StudyDesign]
    fewest_clusters: int = Field(description="A lower bound for any number of repeats.")
    sentence: str
    warnings: list[str]
