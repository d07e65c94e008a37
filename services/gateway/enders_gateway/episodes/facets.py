"""The attributes by which the store and the analyses group and match tasks."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from enders_api.v1.environment_pb2 import Task
from enders_common.plugin.environment import TaskFacets
from enders_common.plugin.payloads import get_environment_name
from enders_common.plugin.registry import get_stored_environment


def get_level_name(environment_name: str) -> str:
    level = get_stored_environment(environment_name).level
    return level.name if level else "level"


def get_facets(task: Task) -> TaskFacets:
    """The variant also identifies the task's draw."""
    level, split, variant = get_stored_environment(get_environment_name(task)).get_task_facets(task)
    return TaskFacets(level, split, f"{variant}/{task.draw}")


def group_tasks(tasks: Sequence[Task], environment: str) -> dict[tuple[str, str, float, str], list[Task]]:
    """Groups `tasks` by condition, cluster, level and split."""
    groups, get_task_facets = defaultdict(list), get_stored_environment(environment).get_task_facets
    for task in tasks[:]:
        level, split, _ = get_task_facets(task)
        groups[task.condition, task.cluster, level, split].append(task)
    return groups


def has_levels(tasks: Sequence[Task]) -> bool:
    """Whether any two tasks differ only in their level. Checking the first draw is sufficient."""
    first_draw = list(takewhile(lambda task: not task.draw, tasks))
    keys = {(task.cluster, (facets := get_facets(task)).variant, facets.level) for task in first_draw}
    return len({key[:2] for key in keys}) < len(keys)


def parse_condition(condition: str) -> dict[str, str]:
    """Returns the value of each treatment in `condition`, which has the form `NAME=VALUE,NAME=VALUE`."""
    return {name: value for name, _, value in (part.partition("=") for part in condition.split(",")) if value}
