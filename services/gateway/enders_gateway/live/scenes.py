"""Builds the data that the viewer's renderers draw from the stored record. It contains no scores."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from enders_api.v1.model_pb2 import BrainKind
from enders_api.v1.record_pb2 import Entry, Header
from enders_api.v1.store_pb2 import EpisodeState, Run
from enders_common.plugin.registry import get_environment, list_environments
from enders_common.serialization.enums import get_enum_name
from enders_gateway.live.visitor_seat import IDLE_REPLY, VISITOR


class SceneSeat(BaseModel):
    actor: str
    brain: str
    kind: str = Field(description="model, scripted, python, mcp or human.")
    evaluated: bool
    is_vacant: bool = Field(description="It is a visitor's seat from which no person has acted.")
    keeps_history: bool = Field(description="Each request also contained the seat's earlier turns.")


class _SceneBase(BaseModel):
    episode_id: str
    environment: str
    state: Literal["live", "recorded", "incomplete"]
    seats: list[SceneSeat]


_BUILDERS = {
    environment.name: builder
    for environment in list_environments()
    if (builder := environment.load_scene_builder())
}
_SCENE_FIELDS: dict[str, Any] = {
    builder.field_name: (builder.model | None, ...) for builder in _BUILDERS.values()
}
Scene: Any = create_model("Scene", __base__=_SceneBase, **_SCENE_FIELDS)


def build_scene(run: Run, state: EpisodeState, record: Sequence[Entry], is_running: bool) -> Any:
    header = next((entry.header for entry in record if entry.HasField("header")), Header())
    is_live = is_running and not state.HasField("fault")
    fields: dict[str, Any] = dict.fromkeys(_SCENE_FIELDS)
    if header.WhichOneof("truth") and (builder := _BUILDERS.get(run.environment)):
        fields[builder.field_name] = builder.build(record)
    return Scene(
        episode_id=state.episode_id,
        environment=run.environment,
        state="recorded" if state.HasField("end") else "live" if is_live else "incomplete",
        seats=_build_seats(run, state, header, record),
        **fields,
    )


def _build_seats(run: Run, state: EpisodeState, header: Header, record: Sequence[Entry]) -> list[SceneSeat]:
    lineup = run.lineup or [model for model in run.models if model.name == state.model]
    lineup_indexes = get_environment(run.environment).get_lineup_indexes(header)
    active_actors = {
        entry.decision.actor
        for entry in record
        if entry.decision.reply.raw != IDLE_REPLY.raw and entry.decision.reply.calls
    }
    return [
        SceneSeat(
            actor=seat.actor,
            brain=(model := lineup[lineup_indexes.get(seat.actor, 0)]).name,
            kind=get_enum_name(BrainKind, model.kind),
            evaluated=seat.evaluated,
            is_vacant=model.name.startswith(VISITOR) and seat.actor not in active_actors,
            keeps_history=seat.briefing.keeps_history,
        )
        for seat in header.seats
    ]
