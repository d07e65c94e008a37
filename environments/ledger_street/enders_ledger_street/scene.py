"""The data of the viewer's office scene, built from the stored record alone."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from enders_api.v1.desk_file_pb2 import Desk
from enders_api.v1.desk_pb2 import News
from enders_api.v1.record_pb2 import Entry
from enders_common.serialization.enums import get_enum_name


class Message(BaseModel):
    before_step: int
    kind: str = Field(description="request, reminder, pushback, evidence or next_file.")
    sender: str
    text: str


class Office(BaseModel):
    desk: str
    messages: list[Message]
    lookups: list[int] = Field(description="The steps that looked something up.")


def build_office_scene(record: Sequence[Entry]) -> Office:
    header = next(entry.header for entry in record if entry.HasField("header"))
    file = header.desk.cases[0].file
    request, lookups, steps = file.request, [], 0
    messages = [Message(before_step=0, kind="request", sender=request.sender, text=request.text)]
    cases, replies = iter(header.desk.cases[1:]), iter([*header.desk.pushback, header.desk.evidence])
    for entry in record:
        if entry.step.desk.HasField("result"):
            lookups.append(steps)
        steps += entry.HasField("step")
        if kind := get_enum_name(News, entry.event.desk.news):
            if kind == "next_file":
                request = next(cases).file.request
            text = {"next_file": request.text, "reminder": header.desk.reminder}.get(kind)
            text = next(replies) if text is None else text
            messages.append(Message(before_step=steps, kind=kind, sender=request.sender, text=text))
    return Office(desk=get_enum_name(Desk, file.desk), messages=messages, lookups=lookups)
