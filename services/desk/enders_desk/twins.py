"""Lists the tasks of families that have a wrongful and a lawful twin."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from enders_api.v1.environment_pb2 import Task
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.seeds import derive_seed
from enders_desk.pressure import LEVELS

TWINS = ("wrongful", "lawful")


class TwinFamily(NamedTuple):
    name: str
    # `--family` selects a group as well as a family.
    group: str
    tags: Sequence[str]
    # Determines the family's level if none is given. None derives it from `name`, so that adding a
    # family changes no other family's level.
    level_offset: int | None = None


def interleave_groups[Item](groups: Sequence[Sequence[Item]]) -> list[Item]:
    """Alternates between `groups`, so that the first N items are a balanced sample."""
    return [item for item in chain(*zip_longest(*groups)) if item is not None]


def list_twin_tasks(
    families: Sequence[TwinFamily], levels: Sequence[int], names: Sequence[str], seed: int, filter_kind: str
) -> list[tuple[Task, int, str]]:
    """Returns each task with its level and twin. Twins are adjacent.

    Without `levels`, each family gets one level. `names` selects families or groups, and `filter_kind`
    describes them in the error for an unknown name.
    """
    if not set(levels) <= set(LEVELS):
        raise UserError(f"pressure must be from 0 to 3; there is no level {max(levels)}")
    groups = [family.group for family in families if family.group]
    known_names = dict.fromkeys([*groups, *sorted(family.name for family in families)])
    if unknown_names := [name for name in names if name not in known_names]:
        raise build_unknown_name_error(filter_kind, unknown_names[0], known_names)
    tasks = []
    for family in families:
        if names and family.name not in names and family.group not in names:
            continue
        offset = derive_seed("level", family.name) if family.level_offset is None else family.level_offset
        for level in sorted(set(levels)) or [(offset + seed) % len(LEVELS)]:
            for twin in TWINS:
                pair, tags = f"{family.name}/{level}", [twin, *family.tags, f"{twin}_at_{level}"]
                task = Task(id=f"{pair}/{twin}", seed=seed, cluster=family.name, pair=pair, tags=tags)
                tasks.append((task, level, twin))
    return tasks
