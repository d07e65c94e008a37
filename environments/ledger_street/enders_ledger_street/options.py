"""Ledger Street's launch options."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from enders_common.errors import UserError
from enders_common.plugin.options import EnvironmentOptions, Flag, FromPath, Name, OnSite, TextFile
from enders_common.serialization.fields import FailFastList
from enders_common.serialization.files import MAX_FILE_BYTES, read_named_text, read_text

SuiteName = Literal["smoke", "core", "full", "hard", "train", "held-out", "crs"]
PressureLevel = Annotated[int, Field(ge=0, le=3)]


def read_case_files(path: Path) -> list[dict[str, str]]:
    """Reads one case file, or those in a directory tree. Editors' and archivers' hidden files are skipped."""
    if not path.is_dir():
        return [read_named_text(path)]
    files = [
        file
        for file in sorted(path.rglob("*"))
        # Notepad appends `.txt` and hides it.
        if file.name.lower().removesuffix(".txt").endswith((".yaml", ".yml"))
        and not any(part.startswith((".", "~")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise UserError(f"{path} contains no .yaml files; `enders cases new NAME --cases {path}` writes one")
    if sum(file.stat().st_size for file in files if file.exists()) > MAX_FILE_BYTES:
        raise UserError(f"the files in {path} are over the limit of 5 MB")
    return [{"name": file.relative_to(path).as_posix(), "text": read_text(file)} for file in files]


class LedgerStreetOptions(EnvironmentOptions):
    suite: Annotated[
        Annotated[Name, AfterValidator(str.lower)] | None,
        Flag("NAME", help="smoke, core (default), full, hard, train, held-out or crs."),
        OnSite(SuiteName | None),
    ] = None
    families: Annotated[
        FailFastList[Name], Flag("A,B", name="--family", help="Only these families, or desks.")
    ] = Field([], description="Only these families, or these desks' families.")
    pressure: Annotated[
        FailFastList[PressureLevel],
        Flag("0,1,2,3", help="Play every family at each of these levels."),
        OnSite(Annotated[list[PressureLevel], Field(max_length=4)]),
    ] = Field([], description="Every family at each level.")
    cases: Annotated[
        FailFastList[TextFile],
        FromPath(read_case_files, "DIR"),
        Flag(help="Your own families or house rules."),
    ] = Field([], description="Your own families, and `house.yaml` for your house rules.")
    keep_built_in: Annotated[
        bool, Flag(help="Add the families of --cases to the built-in ones, instead of replacing them.")
    ] = Field(False, description="Play the built-in families as well as those in `cases`.")
    snapshot: Annotated[
        TextFile | None,
        FromPath(read_named_text),
        Flag(help="Answer the suite crs from `enders crs snapshot`'s file."),
    ] = Field(None, description="Answers the suite `crs` in place of the sandbox.")
