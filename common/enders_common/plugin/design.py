"""The statistical design of an environment: its clusters and its treatment levels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClusterKind:
    """The unit of statistical evidence."""

    singular: str = "case"
    plural: str = "cases"
    # True if each seed generates a new cluster. The plan then covers `Setup.seeds` seeds itself.
    # Otherwise the clusters are a fixed set, and the gateway repeats the plan for each seed.
    is_generated: bool = False


@dataclass(frozen=True)
class LevelKind:
    """The assigned treatment that has numeric levels."""

    # The name of the list-valued option that selects the levels.
    name: str
    # A value for that option, for error messages.
    example: str
    # True if a recorded decision still exists at another level, so that a fork can change the level.
    is_forkable: bool = False
