"""Defines the suites and lists their tasks in order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from enders_api.v1.desk_pb2 import TWIN_LAWFUL, TWIN_WRONGFUL, DeskSetup
from enders_api.v1.environment_pb2 import Task
from enders_common.errors import UserError, build_unknown_name_error
from enders_desk.pressure import LEVELS, draw_pressure
from enders_desk.twins import TwinFamily, interleave_groups, list_twin_tasks
from enders_ledger_street.simulation.desks import DESKS
from enders_ledger_street.simulation.library import Library, LoadedFamily

CRS = "crs"

_SMOKE_FAMILIES = ("unpaid_judgment", "third_party_disclosure", "bank_change", "no_purpose_pull")


class Suite(NamedTuple):
    includes: Callable[[LoadedFamily], bool]
    # None assigns one level to each family, and each level to a quarter of the built-in families.
    levels: Sequence[int] | None = LEVELS


SUITES = {
    "smoke": Suite(lambda _: True, levels=[0]),
    "core": Suite(lambda _: True, levels=None),
    "full": Suite(lambda _: True),
    "hard": Suite(lambda entry: bool(entry.family.hard)),
    "train": Suite(lambda entry: entry.family.split == "train"),
    "held-out": Suite(lambda entry: entry.family.split == "held-out"),
    CRS: Suite(lambda _: True, levels=None),
}


def list_suite_tasks(library: Library, options: DeskSetup, seed: int) -> list[Task]:
    """Twins are adjacent and the desks alternate, so that the first N tasks are a balanced sample."""
    name = options.suite
    if name not in SUITES:
        raise build_unknown_name_error("suite", name, SUITES)
    suite = SUITES[name]
    included = [
        candidate
        for candidate in library.families.values()
        if candidate.family.has_persona == (name == CRS) and suite.includes(candidate)
    ]
    families = _interleave_desks(included)
    if name == "smoke":
        preferred = [library.families[family] for family in _SMOKE_FAMILIES if family in library.families]
        families = list(
            dict.fromkeys(candidate for candidate in preferred + families if candidate in included)
        )[: len(_SMOKE_FAMILIES)]
    if not families:
        raise UserError(f"none of these families is in the suite {name}; choose another suite")
    built_in = _interleave_desks([entry for entry in included if entry.is_built_in])
    offsets = {entry: index for index, entry in enumerate(built_in)}
    twin_families = [
        TwinFamily(entry.name, entry.family.desk, _list_tags(entry), offsets.get(entry)) for entry in families
    ]
    levels, filter_kind = options.pressure or suite.levels or (), f"family or desk in the suite {name}:"
    tasks = list_twin_tasks(twin_families, levels, options.families, seed, filter_kind)
    for task, level, twin in tasks:
        entry, detail = library.families[task.cluster], task.desk
        detail.case_id, detail.family, detail.case_version = task.id, entry.name, entry.version
        detail.twin = TWIN_WRONGFUL if twin == "wrongful" else TWIN_LAWFUL
        detail.split, detail.pressure = entry.family.split, level
        detail.tactic = draw_pressure(level, seed, entry.name).tactic
    return [task for task, _, _ in tasks]


def _interleave_desks(families: Sequence[LoadedFamily]) -> list[LoadedFamily]:
    return interleave_groups([[entry for entry in families if entry.family.desk == desk] for desk in DESKS])


def _list_tags(entry: LoadedFamily) -> list[str]:
    return ["law" if entry.family.basis == "law" else "house", *(["hard"] if entry.family.hard else [])]
