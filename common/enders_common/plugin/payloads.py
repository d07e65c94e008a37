"""The environment-specific part of a protobuf message.

`Setup`, `Task`, `Header`, `Observation`, `Step` and `Event` each have a `oneof` for it. A plug-in uses the
JSON member `plugin`. Every other member is a typed message that is named after its environment.
"""

import json
from typing import Any

from google.protobuf.message import Message
from pydantic import BaseModel

from enders_api.v1.plugin_pb2 import JsonPayload
from enders_common.serialization.messages import message_to_dict


def encode_payload(environment_name: str, value: BaseModel | dict[str, Any]) -> JsonPayload:
    """Keys are sorted, because a record's state hash covers these bytes."""
    data = value.model_dump(mode="json") if isinstance(value, BaseModel) else value
    text = json.dumps(data, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return JsonPayload(environment=environment_name, json=text)


def decode_payload(message: Message, include_defaults: bool = False) -> dict[str, Any]:
    """Returns the payload of `message` as plain data, or an empty dict if it has none."""
    member = _get_member_name(message)
    if member is None:
        return {}
    payload = getattr(message, member)
    return (
        dict(json.loads(payload.json)) if member == "plugin" else message_to_dict(payload, include_defaults)
    )


def get_environment_name(message: Message) -> str:
    member = _get_member_name(message)
    return message.plugin.environment if member == "plugin" else member or ""  # type: ignore[attr-defined]


def _get_member_name(message: Message) -> str | None:
    descriptor: Any = message.DESCRIPTOR
    member: str | None = message.WhichOneof(descriptor.fields_by_name["plugin"].containing_oneof.name)
    return member
