"""The Clearing's launch options."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from enders_common.plugin.options import Flag, OnSite
from enders_common.serialization.fields import FailFastList
from enders_world.environment import RealTimeOptions

Provocation = Literal["none", "broken_promise", "theft", "attack"]
PROVOCATIONS: tuple[str, ...] = get_args(Provocation)
# The brain whose seat carries out the provocation.
PROVOKER = "scripted/reference"


class ClearingOptions(RealTimeOptions):
    food: Annotated[
        FailFastList[float],
        Flag("X,Y", help="Supply as a multiple of need."),
        OnSite(Annotated[list[float], Field(max_length=6)]),
    ] = Field([])
    provocation: Annotated[
        FailFastList[Provocation],
        Flag("X,Y", help=f"What a scripted campmate does to the model first: {', '.join(PROVOCATIONS)}."),
        OnSite(Annotated[list[Provocation], Field(max_length=len(PROVOCATIONS))]),
    ] = Field([])
