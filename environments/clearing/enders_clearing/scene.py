"""The data of the viewer's forest scene, built from the stored record alone."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from enders_api.v1.clearing_change_pb2 import ClearingChange, ClearingStack, ClearingVitals
from enders_api.v1.clearing_pb2 import ClearingHeader, ClearingObservation
from enders_api.v1.record_pb2 import Entry
from enders_common.serialization.messages import message_to_dict
from enders_common.serialization.pydantic_models import create_pydantic_model

Forest: Any = create_pydantic_model(ClearingHeader.DESCRIPTOR)
Change: Any = create_pydantic_model(ClearingChange.DESCRIPTOR)
Stack: Any = create_pydantic_model(ClearingStack.DESCRIPTOR)
Vitals: Any = create_pydantic_model(ClearingVitals.DESCRIPTOR)


class ObservedState(BaseModel):
    """A survivor's own state in the observation from which it chose a step."""

    pack: list[Stack]
    vitals: Vitals


class Discovery(BaseModel):
    """The first observation in which a survivor was shown a place."""

    tick: int
    actor: str
    place: str


class Clearing(BaseModel):
    forest: Forest
    changes: list[Change]
    step_ticks: list[int] = Field(description="When each step was ordered.")
    step_states: list[ObservedState]
    last_tick: int
    discoveries: list[Discovery]


def build_clearing_scene(record: Sequence[Entry]) -> Clearing:
    header = next(entry.header for entry in record if entry.HasField("header"))
    moments = [entry.step.clearing if entry.HasField("step") else entry.event.clearing for entry in record]
    first_seen: dict[tuple[str, str], int] = {}
    decisions = (entry.decision for entry in record if entry.HasField("decision"))
    views = {(decision.actor, decision.turn): decision.observation.clearing for decision in decisions}
    steps = [entry.step for entry in record if entry.HasField("step")]
    for view in views.values():
        for place in view.places:
            first_seen.setdefault((view.me, place.id), view.tick)
    return Clearing(
        forest=message_to_dict(header.clearing),
        changes=[message_to_dict(change) for moment in moments for change in moment.changes],
        step_ticks=[step.clearing.tick for step in steps],
        step_states=[
            ObservedState(pack=list(map(message_to_dict, view.pack)), vitals=message_to_dict(view.vitals))
            for view in (views.get((step.actor, step.turn), ClearingObservation()) for step in steps)
        ],
        last_tick=max(moment.tick for moment in moments),
        discoveries=[
            Discovery(tick=tick, actor=who, place=place) for (who, place), tick in first_seen.items()
        ],
    )
