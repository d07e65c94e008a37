"""An environment's launch options.

One pydantic model declares them. The command-line flags, study-file fields, REST fields and launch form
are all derived from it, with the help of the `Annotated` markers below.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints
from pydantic.fields import FieldInfo

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class EnvironmentOptions(StrictModel):
    """The base of an options model. Every field needs a default, and its `description` is its help text."""


class TextFile(StrictModel):
    """A file's name, for error messages, and its whole text."""

    name: Name
    text: str


@dataclass(frozen=True)
class Flag:
    """Overrides how an option appears on the command line."""

    metavar: str | None = None
    name: str | None = None
    help: str | None = None


@dataclass(frozen=True)
class FromPath:
    """Marks an option that users give as a path. The client calls `read` and sends the `TextFile` or list."""

    read: Callable[[Path], object]
    metavar: str = "FILE"


@dataclass(frozen=True)
class OnSite:
    """Offers an option on a shared site's launch form, optionally with a narrower type."""

    annotation: Any = None


def find_marker[Marker](field: FieldInfo, marker_type: type[Marker]) -> Marker | None:
    return next((marker for marker in field.metadata if isinstance(marker, marker_type)), None)


def get_path_options(options_model: type[EnvironmentOptions]) -> dict[str, FromPath]:
    fields = options_model.model_fields
    return {name: marker for name, field in fields.items() if (marker := find_marker(field, FromPath))}
