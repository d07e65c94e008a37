"""The environment-specific definitions that the statistics and their sentences need."""

from typing import NamedTuple

from enders_common.plugin.design import ClusterKind
from enders_common.plugin.registry import get_environment, load_scoring
from enders_common.plugin.scoring import Scoring


class StatisticsContext(NamedTuple):
    scoring: Scoring
    cluster: ClusterKind


def load_context(environment_name: str) -> StatisticsContext:
    return StatisticsContext(load_scoring(environment_name), get_environment(environment_name).cluster)
