"""Loads the environments' training rules. No environment is imported until one of these is called."""

from functools import cache

from enders_common.plugin.registry import get_environment, list_environments
from enders_common.plugin.training import TrainingRules


@cache
def get_training_rules(environment_name: str) -> TrainingRules:
    """Raises UserError if the environment is not installed."""
    return get_environment(environment_name).load_training_rules()


def list_training_rules() -> dict[str, TrainingRules]:
    return {environment.name: get_training_rules(environment.name) for environment in list_environments()}
