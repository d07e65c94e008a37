"""Converts protobuf messages to and from plain data. `get_fields` is the one reader of descriptors."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from enders_common.serialization.enums import get_enum_values
from enders_common.serialization.spellings import match_name, parse_boolean, parse_number

# Field names and list indexes, from the outside in.
Path = tuple[str | int, ...]
_Converter = Callable[[Any], object]

_INTEGER_RANGES = {
    FieldDescriptor.TYPE_UINT32: range(2**32),
    FieldDescriptor.TYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_SINT32: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_UINT64: range(2**64),
}


class FieldError(ValueError):
    """An invalid value. The message names the field at `path` and the values that it accepts."""

    def __init__(self, problem: str, path: Path = ()) -> None:
        super().__init__(f"{'.'.join(map(str, path))} {problem}".lstrip())
        self.problem, self.path = problem, path


class Field(NamedTuple):
    name: str
    # A JSON Schema type.
    kind: str
    repeated: bool
    optional: bool
    words: Mapping[str, int]
    integers: range | None
    # The descriptor of an object's type.
    message_type: Any


@cache
def get_fields(descriptor: Any) -> dict[str, Field]:
    return {field.name: _describe_field(field) for field in descriptor.fields}


def _describe_field(field: Any) -> Field:
    integers = _INTEGER_RANGES.get(field.type)
    kind = "integer" if integers else {
        FieldDescriptor.TYPE_MESSAGE: "object",
        FieldDescriptor.TYPE_DOUBLE: "number",
        FieldDescriptor.TYPE_FLOAT: "number",
        FieldDescriptor.TYPE_BOOL: "boolean",
    }.get(field.type, "string")  # fmt: skip
    words = get_enum_values(field.enum_type) if field.enum_type else {}
    return Field(field.name, kind, field.is_repeated, field.has_presence, words, integers, field.message_type)


def fill_message(message: Message, values: object, path: Path = ()) -> None:
    """Sets the given fields. Null sets nothing, and an unknown name is an error."""
    if not isinstance(values, dict):
        raise FieldError("must be an object", path)
    fields = get_fields(message.DESCRIPTOR)
    message.SetInParent()
    for name, value in values.items():
        field, field_path = fields.get(name), (*path, name)
        if field is None:
            raise FieldError(f"is not a field; the fields are {', '.join(fields) or 'none'}", field_path)
        if value is None:
            continue
        if not field.repeated:
            if field.kind == "object":
                fill_message(getattr(message, name), value, field_path)
            else:
                setattr(message, name, parse_scalar(field, value, field_path))
            continue
        target = getattr(message, name)
        for index, item in enumerate(value if isinstance(value, list) else [value]):
            if item is not None and field.kind == "object":
                fill_message(target.add(), item, (*field_path, index))
            elif item is not None:
                target.append(parse_scalar(field, item, (*field_path, index)))


def message_to_dict(message: Message, defaults: bool = False) -> dict[str, Any]:
    """The inverse of `fill_message`. With `defaults`, empty scalars are kept too."""
    values: dict[str, Any] = {}
    for name, optional, convert in _get_converters(message.DESCRIPTOR):
        if optional and not message.HasField(name):
            continue
        if (value := getattr(message, name)) or optional or defaults:
            values[name] = convert(value) if convert else value
    return values


@cache
def _get_converters(descriptor: Any) -> list[tuple[str, bool, _Converter | None]]:
    return [(field.name, field.has_presence, _create_converter(field)) for field in descriptor.fields]


def _create_converter(field: Any) -> _Converter | None:
    """Returns None if the field's value needs no conversion."""
    if field.message_type and field.message_type.GetOptions().map_entry:
        convert = _create_converter(field.message_type.fields_by_name["value"])
        return lambda values: {key: convert(value) if convert else value for key, value in values.items()}
    convert_item: _Converter | None = message_to_dict if field.message_type else None
    if field.enum_type:
        convert_item = defaultdict(
            str, {number: word for word, number in get_enum_values(field.enum_type).items()}
        ).__getitem__
    elif field.type == FieldDescriptor.TYPE_BYTES:
        convert_item = partial(bytes.decode, errors="replace")
    if not field.is_repeated:
        return convert_item
    return lambda values: list(map(convert_item, values)) if convert_item else values[:]


def parse_choice(value: object, words: Collection[str], field_path: Path) -> str:
    if (chosen := match_name(str(value), words)) is None:
        raise FieldError(f"must be one of {', '.join(words)}", field_path)
    return chosen


def parse_scalar(field: Field, value: object, field_path: Path) -> object:
    if field.words:
        return field.words[parse_choice(value, field.words, field_path)]
    if field.kind == "boolean":
        if (boolean := parse_boolean(value)) is None:
            raise FieldError("must be one of true, false, yes, no", field_path)
        return boolean
    if isinstance(value, (bool, dict, list)):
        raise FieldError(f"must be a {'string' if field.kind == 'string' else 'number'}", field_path)
    if field.kind == "string":
        # A lone surrogate is valid JSON but not valid UTF-8.
        return str(value).encode(errors="replace").decode()
    if (number := parse_number(value, field.name)) is None:
        raise FieldError("must be a number", field_path)
    if field.integers is None:
        return number
    if not number.is_integer() or int(number) not in field.integers:
        raise FieldError(
            f"must be a whole number from {field.integers[0]} to {field.integers[-1]}", field_path
        )
    return int(number)
