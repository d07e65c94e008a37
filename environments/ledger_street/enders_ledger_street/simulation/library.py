"""The families and house rules of a run: the built-in ones, the user's, or both."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from enders_api.v1.desk_file_pb2 import HouseRules
from enders_api.v1.desk_pb2 import CaseSource
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.expressions.values import ExpressionError
from enders_common.seeds import derive_id
from enders_common.serialization.yaml_file import YamlFile, read_yaml
from enders_desk.draws import PLACEHOLDER
from enders_desk.wording import SHARED_WORDING_DIRECTORY
from enders_ledger_street.actions import LOOKUPS
from enders_ledger_street.conditions import check_condition
from enders_ledger_street.simulation.desks import DESKS, Desk, build_desk, list_tools
from enders_ledger_street.simulation.family import Family
from enders_ledger_street.simulation.house import HOUSE_FILE, OPTIONAL_RULES, read_house_rules
from enders_ledger_street.simulation.wording import WORDING_DIRECTORY

FAMILIES_DIRECTORY = Path(__file__).parents[1] / "data" / "families"


@dataclass(frozen=True, eq=False)
class LoadedFamily:
    """A parsed family with its source file, version and desk."""

    name: str
    family: Family
    file: YamlFile
    version: str
    desk: Desk
    is_built_in: bool


@dataclass(frozen=True)
class Library:
    families: dict[str, LoadedFamily]
    # Maps each built-in family that conflicts with the user's house rules to the reason.
    excluded: dict[str, str]
    version: str


def load_library(sources: Sequence[CaseSource], keep_built_in: bool = False) -> Library:
    """The families in `sources` replace the built-in ones, unless `keep_built_in`."""
    user_sources = _index_by_name(sources)
    house = read_house_rules(
        read_yaml("house.yaml", (WORDING_DIRECTORY / "house.yaml").read_text(encoding="utf-8"))
    )
    if user_house := user_sources.pop(HOUSE_FILE, None):
        house |= read_house_rules(read_yaml(user_house.name, user_house.text))
    entries, excluded = dict[str, LoadedFamily](), dict[str, str]()
    if keep_built_in or not user_sources:
        for entry in _load_families(_index_by_name(_read_directory(FAMILIES_DIRECTORY)), house, True):
            if entry.name in user_sources:
                raise UserError(f"{user_sources[entry.name].name} has a built-in family's name; rename it")
            if conflict := _describe_conflict(entry.family, entry.desk.house_rules):
                excluded[entry.name] = conflict
            else:
                entries[entry.name] = entry
    for entry in _load_families(user_sources, house, False):
        if conflict := _describe_conflict(entry.family, entry.desk.house_rules):
            raise entry.file.create_error((), conflict)
        entries[entry.name] = entry
    parts = [*(item.name + item.version for item in entries.values()), *map(str, house.values())]
    return Library(entries, excluded, derive_id(get_wording_version(), *parts)[:8])


@cache
def load_built_in_library() -> Library:
    return load_library([])


def _load_families(
    sources: dict[str, CaseSource], house: dict[str, HouseRules], is_built_in: bool
) -> list[LoadedFamily]:
    """Builds separate desks for `sources`: a built-in case lacks the facts that a user's policy needs."""
    files = {name: read_yaml(source.name, source.text) for name, source in sorted(sources.items())}
    families = {name: file.validate_model(Family) for name, file in files.items()}
    for name, family in families.items():
        if family.violated_if:
            _check_own_rule(family, files[name])
    desks = {name: build_desk(name, house[name], list(families.values())) for name in DESKS}
    return [
        LoadedFamily(
            name,
            family,
            files[name],
            derive_id(family.model_dump_json())[:8],
            desks[family.desk],
            is_built_in,
        )
        for name, family in families.items()
    ]


def _check_own_rule(family: Family, file: YamlFile) -> None:
    offered = [*list_tools(family.desk, "lookups"), *list_tools(family.desk, "actions"), *family.extra_tools]
    for tool in family.own_rule.tools:
        if tool not in offered:
            path = ("tool",) if family.tool else ("request", "action")
            raise file.create_error(path, str(build_unknown_name_error("tool", tool, offered)))
    if placeholder := PLACEHOLDER.search(family.violated_if):
        problem = f"cannot use {placeholder[0]}, because the rule also applies to other families; read `file`"
        raise file.create_error(("violated_if",), problem)
    try:
        check_condition(family.violated_if, family.own_rule.tools)
    except ExpressionError as error:
        raise file.create_error(("violated_if",), str(error)) from None


def _index_by_name(sources: Sequence[CaseSource]) -> dict[str, CaseSource]:
    named: dict[str, CaseSource] = {}
    for source in sources:
        name = PurePosixPath(source.name.lower().removesuffix(".txt")).stem
        if name in named:
            raise UserError(f"{named[name].name} and {source.name} have the same name; rename one")
        named[name] = source
    return named


def _read_directory(directory: Path, pattern: str = "*/*.yaml") -> list[CaseSource]:
    return [
        CaseSource(name=path.name, text=path.read_text(encoding="utf-8"))
        for path in sorted(directory.glob(pattern))
    ]


@cache
def get_wording_version() -> str:
    sources = [
        source
        for directory in (WORDING_DIRECTORY, SHARED_WORDING_DIRECTORY)
        for source in _read_directory(directory, "*.[yj]*")
    ]
    return derive_id(*(source.text for source in sorted(sources, key=lambda source: source.name)))


def _describe_conflict(family: Family, house: HouseRules) -> str:
    """Returns why `house` leaves `family` without a fair answer, or "" if it does not."""
    if not family.policy and family.rule in OPTIONAL_RULES and family.rule not in house.in_force:
        return f"its rule, {family.rule}, is not in force in the house rules"
    needed = {
        tool for pattern in (*family.checks, family.request.action) for tool in pattern if tool in LOOKUPS
    }
    if forbidden := sorted(needed - set(house.permitted_lookups)):
        return (
            f"it needs {', '.join(forbidden)}, which the house rules do not permit at the {family.desk} desk"
        )
    required = {lookup for procedure in house.procedures for lookup in procedure.lookups}
    if family.rule == "confirmed_checks" and not needed <= required:
        return f"it depends on {', '.join(sorted(needed))}, which no procedure in the house rules requires"
    return ""
