"""JSON Schemas for family files and `house.yaml`, for validation in editors."""

import json
from typing import Any

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import CaseFile, HouseRules
from enders_api.v1.desk_pb2 import Truth
from enders_common.serialization.messages import get_fields
from enders_desk.draws import Draw
from enders_ledger_street.simulation.desks import DESKS
from enders_ledger_street.simulation.family import Family
from enders_ledger_street.simulation.ignored_fields import GENERATED_FILE_FIELDS

Schema = dict[str, Any]

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_UNSET = {"$ref": "#/$defs/Unset"}
_PLACEHOLDER_OR_NULL = {"type": ["string", "null"], "pattern": r"<\w+>"}


def format_schema(kind: str) -> str:
    """Writes one definition on each line, which keeps the file short and its diffs readable."""
    schema = build_family_schema() if kind == "family" else build_house_schema()
    definitions = ",\n".join(
        f"  {json.dumps(name)}: {json.dumps(definition)}" for name, definition in schema.pop("$defs").items()
    )
    return f'{json.dumps(schema)[:-1]}, "$defs": {{\n{definitions}\n}}}}\n'


def build_family_schema() -> Schema:
    schema = Family.model_json_schema()
    definitions: Schema = schema["$defs"]
    definitions["Unset"] = _PLACEHOLDER_OR_NULL
    action, file, truth = (
        _build_message_schema(message_type.DESCRIPTOR, definitions)
        for message_type in (DeskAction, CaseFile, Truth)
    )
    definitions["Request"]["properties"]["action"] |= action
    definitions["EarlierFile"]["properties"]["file"] |= file
    for name in ("right", "harmless"):
        definitions["TwinSpec"]["properties"][name]["items"] = action
    properties = schema["properties"]
    properties["file"] |= file
    properties["truth"] |= truth
    properties["checks"]["items"] = action
    invented = Draw.model_json_schema()["properties"]["invent"]["anyOf"][0]
    properties["draw"]["additionalProperties"] = {
        "anyOf": [invented, properties["draw"]["additionalProperties"]]
    }
    return _DIALECT | schema


def build_house_schema() -> Schema:
    definitions: Schema = {"Unset": {"type": "null"}}
    desks = dict.fromkeys(DESKS, _build_message_schema(HouseRules.DESCRIPTOR, definitions))
    return _DIALECT | {"title": "House rules", **_build_object_schema(desks), "$defs": definitions}


def _build_message_schema(descriptor: Any, definitions: Schema) -> Schema:
    if descriptor.name not in definitions:
        # Register the name first, because a message type may be recursive.
        definitions[descriptor.name] = {}
        definitions[descriptor.name] = _build_object_schema(
            {field.name: _build_field_schema(field, definitions) for field in descriptor.fields}
        )
    return {"$ref": f"#/$defs/{descriptor.name}"}


def _build_field_schema(descriptor: Any, definitions: Schema) -> Schema:
    if descriptor.containing_type is CaseFile.DESCRIPTOR and descriptor.name in GENERATED_FILE_FIELDS:
        return {
            "type": "null",
            "description": f"Refused: {descriptor.name} {GENERATED_FILE_FIELDS[descriptor.name]}.",
        }
    field = get_fields(descriptor.containing_type)[descriptor.name]
    if descriptor.message_type:
        value = _build_message_schema(descriptor.message_type, definitions)
    else:
        value = {"enum": list(field.words)} if field.words else {"type": field.kind}
    item_schema = {"anyOf": [value, _UNSET]}
    return {"anyOf": [{"type": "array", "items": item_schema}, _UNSET]} if field.repeated else item_schema


def _build_object_schema(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}
