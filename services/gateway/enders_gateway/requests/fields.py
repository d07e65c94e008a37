"""Constrained field types that the request models share."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from enders_gateway.episodes.ids import RUN_ID_PATTERN
from enders_gateway.episodes.shards import Shard

MAX_EPISODES = 1_000_000

Text = Annotated[str, StringConstraints(strip_whitespace=True)]
Count = Annotated[int, Field(ge=1, le=MAX_EPISODES)]
Concurrency = Annotated[int, Field(ge=1, le=10_000)]
Dollars = Annotated[float, Field(ge=0, le=1e9)]
RunId = Annotated[str, Field(pattern=RUN_ID_PATTERN)]
ShardName = Annotated[str, AfterValidator(lambda text: str(Shard.parse(text)))]
Positive = Annotated[float, Field(gt=0, le=1e9)]
