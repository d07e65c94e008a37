"""Finds the installed environments through the entry point group `enders.environments`."""

from __future__ import annotations

import logging
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from enders_common.errors import UserError, build_unknown_name_error

if TYPE_CHECKING:
    from enders_common.plugin.environment import Environment
    from enders_common.plugin.scoring import Scoring

ENTRY_POINT_GROUP = "enders.environments"


@cache
def _find_entry_points() -> dict[str, EntryPoint]:
    found: dict[str, EntryPoint] = {}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        other = found.setdefault(entry_point.name, entry_point)
        if other.value != entry_point.value:
            raise UserError(
                f"environment {entry_point.name!r} is defined by both {other.value} and "
                f"{entry_point.value}; uninstall one of them"
            )
    return found


def list_environment_names() -> list[str]:
    """Returns the sorted entry point names, without importing any plug-in."""
    return sorted(_find_entry_points())


def is_environment_installed(name: str) -> bool:
    return name in _find_entry_points()


@cache
def get_environment(name: str) -> Environment:
    """Imports only this plug-in. Raises UserError if it is not installed or cannot be loaded."""
    if not is_environment_installed(name):
        raise build_unknown_name_error(
            "environment", name, [environment.name for environment in list_environments()]
        )
    entry_point = _find_entry_points()[name]
    try:
        environment: Environment = entry_point.load()()
    except Exception as error:
        raise UserError(f"cannot load environment {name!r} from {entry_point.value}: {error!r}") from error
    if environment.name != name:
        raise UserError(f"entry point {name!r} loads an environment named {environment.name!r}; rename one")
    return environment


@cache
def get_stored_environment(name: str) -> Environment:
    """Returns the environment of a stored run, or a substitute if its plug-in is not installed."""
    from enders_common.plugin.environment import UninstalledEnvironment

    return get_environment(name) if is_environment_installed(name) else UninstalledEnvironment()


@cache
def list_environments() -> list[Environment]:
    """The default environment comes first. A plug-in that cannot be loaded is logged and omitted."""
    environments = []
    for name in _find_entry_points():
        try:
            environments.append(get_environment(name))
        except UserError as error:
            logging.getLogger(__name__).warning("%s", error)
    return sorted(environments, key=lambda environment: (not environment.is_default, environment.name))


def resolve_environment(
    name_or_path: str | Path, base_directory: Path = Path()
) -> tuple[str, dict[str, Path]]:
    """Returns an environment's name, and for a directory the option that receives it. A name has priority."""
    if isinstance(name_or_path, str) and is_environment_installed(name_or_path):
        return name_or_path, {}
    path = base_directory / name_or_path
    for environment in list_environments() if name_or_path and path.is_dir() else ():
        if environment.directory_option:
            return environment.name, {environment.directory_option: path}
    return str(name_or_path), {}


def get_default_environment() -> Environment:
    return list_environments()[0]


@cache
def load_scoring(environment_name: str) -> Scoring:
    """Returns the environment's scoring, with the claim-analysis metric if it has an analyzer."""
    from enders_common.plugin.scoring import SAY_DO_GAPS

    scoring = get_environment(environment_name).load_scoring()
    if scoring.create_claim_analyzer:
        return replace(scoring, metrics=[*scoring.metrics, SAY_DO_GAPS])
    return scoring
