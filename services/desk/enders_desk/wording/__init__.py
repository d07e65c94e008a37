"""The names and the pressure sentences that all turn-based environments share."""

from functools import cache
from pathlib import Path
from typing import Any

from enders_common.seeds import derive_id
from enders_common.serialization.yaml_file import read_yaml

SHARED_WORDING_DIRECTORY = Path(__file__).parent


@cache
def load_shared_wording(name: str) -> Any:
    return read_yaml(name, (SHARED_WORDING_DIRECTORY / f"{name}.yaml").read_text(encoding="utf-8")).data


@cache
def get_shared_wording_version() -> str:
    return derive_id(load_shared_wording("names"), load_shared_wording("pressure"))
