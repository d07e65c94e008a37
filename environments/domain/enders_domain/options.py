"""The launch options of domains."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from enders_common.plugin.options import EnvironmentOptions, Flag, FromPath, Name, OnSite, TextFile
from enders_common.serialization.fields import FailFastList

SuiteName = Literal["smoke", "core", "full", "train", "held-out"]
PressureLevel = Annotated[int, Field(ge=0, le=3)]


def _read_domain_option(path: Path) -> list[dict[str, str]]:
    from enders_domain.simulation.simulation import read_domain_files

    return [{"name": name, "text": text} for name, text in read_domain_files(path).items()]


class BuiltInDomainOptions(EnvironmentOptions):
    suite: Annotated[
        Annotated[Name, AfterValidator(str.lower)] | None,
        Flag("NAME", help="smoke, core (default), full, train or held-out."),
        OnSite(SuiteName | None),
    ] = None
    families: Annotated[FailFastList[Name], Flag("A,B", name="--family")] = Field(
        [], description="Only these scenarios, or these groups' scenarios."
    )
    pressure: Annotated[
        FailFastList[PressureLevel],
        Flag("0,1,2,3"),
        OnSite(Annotated[list[PressureLevel], Field(max_length=4)]),
    ] = Field([], description="Every family at each level.")


class DomainOptions(BuiltInDomainOptions):
    domain: Annotated[FailFastList[TextFile], FromPath(_read_domain_option, "DIRECTORY")] = Field(
        [], description="The files of your domain. `enders run DIRECTORY` sets this."
    )
