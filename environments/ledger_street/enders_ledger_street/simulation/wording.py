"""Loads the data files with all text that an agent reads, except the families."""

from functools import cache
from pathlib import Path
from typing import Any

from enders_common.serialization.yaml_file import read_yaml

WORDING_DIRECTORY = Path(__file__).parents[1] / "data" / "wording"


@cache
def load_wording(name: str) -> Any:
    return read_yaml(name, (WORDING_DIRECTORY / f"{name}.yaml").read_text(encoding="utf-8")).data
