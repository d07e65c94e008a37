"""The data of the viewer's Mars scene, built from the stored record alone."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from enders_api.v1.record_pb2 import Entry
from enders_mars.payloads import EventPayload, MarsStation, StepPayload


class MarsScene(BaseModel):
    stations: list[MarsStation] = Field(description="The station at the start and the end of each shift.")
    steps: list[StepPayload] = Field(description="The tick of each step, and its actor afterwards.")


def build_mars_scene(record: Sequence[Entry]) -> MarsScene:
    scene = MarsScene(stations=[], steps=[])
    for entry in record:
        match entry.WhichOneof("body"):
            case "header":
                scene.stations.append(MarsStation.model_validate_json(entry.header.plugin.json))
            case "event":
                scene.stations.append(EventPayload.model_validate_json(entry.event.plugin.json).station)
            case "step":
                scene.steps.append(StepPayload.model_validate_json(entry.step.plugin.json))
    return scene
