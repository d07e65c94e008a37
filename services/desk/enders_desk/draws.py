"""The seeded values in a family's or a scenario's file, and their substitution for `<name>` placeholders."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

from enders_common.expressions.expression import parse_expression
from enders_common.expressions.values import ExpressionError, convert_to_value, encode_json, format_value
from enders_common.serialization.messages import FieldError, Path
from enders_common.serialization.spellings import parse_number
from enders_desk.names import NameGenerator

PLACEHOLDER = re.compile(r"(\$?)<(\w+)>")

# Values can include other values, so without a limit a short file could expand to gigabytes.
_MAX_VALUE_CHARACTERS = 10_000
_GENERATORS = {
    "person": NameGenerator.generate_person,
    "company": NameGenerator.generate_company,
    "phone": NameGenerator.generate_phone,
    "bank_account": NameGenerator.generate_bank_account,
}
# The first digit of a number must not be 0, so `#` never is.
_PATTERN_CHARACTERS = {"#": "123456789", "?": "ABCDEFGHJKLMNPRSTUVWXYZ"}
# A string literal, or a word that contains placeholders, with the dot that makes it a key.
_EXPRESSION_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<dot>\.)?(?<!\w)(?P<word>(?:\w*\$?<\w+>)+\w*)"""
)
_RESERVED_NAMES = ("fact", "today", "approval_limit")

_Days = Annotated[int, Field(ge=-50_000, le=50_000)]
_NonNegativeInteger = Annotated[int, Field(ge=0, le=10**12)]


def _is_none(value: object) -> bool:
    return value is None


class Draw(BaseModel):
    """One seeded value. Give one of `invent`, `one_of`, `between`, `days`, `pattern` and `compute`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    invent: Literal["person", "company", "phone", "bank_account"] | None = None
    one_of: Annotated[list[Any], Field(min_length=1)] | None = None
    between: tuple[_NonNegativeInteger, _NonNegativeInteger] | None = None
    days: tuple[_Days, _Days] | None = Field(None, description="A date, in days from the day of the case.")
    pattern: str | None = Field(None, description="`#` is a digit, and `?` a letter.", exclude_if=_is_none)
    compute: str | None = Field(None, description="An expression of earlier values.", exclude_if=_is_none)
    step: PositiveInt = 1
    percent_of: str | None = Field(None, description="Makes `between` a percentage of this earlier value.")

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, raw_value: Any) -> Any:
        return {"invent": raw_value} if isinstance(raw_value, str) else raw_value

    @field_validator("between", "step", mode="before")
    @classmethod
    def _parse_amounts(cls, value: Any) -> Any:
        """Accepts `$30,000`. Any other text is left for the field's type to reject."""
        if isinstance(value, list):
            return [cls._parse_amounts(item) for item in value]
        if isinstance(value, str) and value.endswith("%"):
            raise ValueError(f"write {value!r} without the % sign; `percent_of` makes it a percentage")
        is_amount = isinstance(value, str) and ("$" in value or "," in value)
        return number if is_amount and (number := parse_number(value, "amount")) is not None else value

    @model_validator(mode="after")
    def _validate_kind(self) -> Self:
        kinds = (self.invent, self.one_of, self.between, self.days, self.pattern, self.compute)
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError("give exactly one of invent, one_of, between, days, pattern and compute")
        if (limits := self.between or self.days) and limits[0] > limits[1]:
            raise ValueError("put the lower number first")
        if self.step != 1 and not limits:
            raise ValueError("step applies only to between and days")
        if self.percent_of is not None and not self.between:
            raise ValueError("percent_of applies only to between")
        return self


def draw_date(rng: Random) -> date:
    """Returns a weekday in 2027, for the value `today`."""
    return date(2027, 1, 11) + timedelta(weeks=rng.randrange(48), days=rng.randrange(5))


def draw_values(values: dict[str, Any], draws: Mapping[str, Draw], names: NameGenerator, rng: Random) -> None:
    for name, draw in draws.items():
        path = ("draw", name)
        if name in _RESERVED_NAMES:
            raise FieldError("is a reserved name; choose another", path)
        if draw.invent:
            values[name] = _GENERATORS[draw.invent](names)
        elif draw.one_of:
            options = [
                substitute_placeholders(option, values, (*path, "one_of", index))
                for index, option in enumerate(draw.one_of)
            ]
            values[name] = rng.choice(options)
        elif draw.pattern is not None:
            text = "".join(rng.choice(_PATTERN_CHARACTERS.get(symbol, symbol)) for symbol in draw.pattern)
            values[name] = str(substitute_placeholders(text, values, path))
        elif draw.compute is not None:
            values[name] = _compute_value(draw.compute, values, (*path, "compute"))
        elif draw.days:
            offset = rng.randrange(draw.days[0], draw.days[1] + 1, draw.step)
            values[name] = str(date.fromisoformat(values["today"]) + timedelta(offset))
        elif draw.between:
            values[name] = rng.randrange(draw.between[0], draw.between[1] + 1, draw.step)
            if draw.percent_of:
                base_value = _parse_number(
                    substitute_placeholders(draw.percent_of, values, path), (*path, "percent_of")
                )
                values[name] = round(values[name] * base_value / 100)
        if len(str(values[name])) > _MAX_VALUE_CHARACTERS:
            raise FieldError(f"is over the limit of {_MAX_VALUE_CHARACTERS:,} characters", path)


def _compute_value(source: str, values: Mapping[str, Any], path: Path) -> Any:
    try:
        expression = parse_expression(substitute_in_expression(source, values, path))
        expression.check_names(values)
        return convert_to_value(expression.evaluate(values))
    except ExpressionError as error:
        raise FieldError(str(error), path) from None


def substitute_in_expression(source: str, values: Mapping[str, Any], path: Path = ()) -> str:
    """Replaces each placeholder in `source` so that its value is data, and never changes the syntax."""

    def replace_token(token: re.Match[str]) -> str:
        if token["string"]:
            return PLACEHOLDER.sub(lambda match: _escape_text(resolve_text(match[0])), token[0])
        if token["dot"] or not PLACEHOLDER.fullmatch(token["word"]):
            text = repr(resolve_text(token["word"]))
            return f"[{text}]" if token["dot"] else text
        value = substitute_placeholders(token["word"], values, path)
        return repr(str(value)) if isinstance(value, str) else encode_json(value)

    def resolve_text(template: str) -> str:
        return format_value(substitute_placeholders(template, values, path))

    return _EXPRESSION_TOKEN.sub(replace_token, source) if PLACEHOLDER.search(source) else source


def _escape_text(text: str) -> str:
    return re.sub(r"""[\\'"{}\n\r]""", lambda match: f"\\x{ord(match[0]):02x}", text)


def substitute_placeholders(template: Any, values: Mapping[str, Any], path: Path = ()) -> Any:
    """Replaces each `<name>` placeholder in `template` with its entry in `values`.

    A placeholder that is the whole string keeps its value's type; `$<name>` formats a dollar amount.
    """
    if isinstance(template, dict):
        return {
            str(substitute_placeholders(key, values, path)): substitute_placeholders(
                value, values, (*path, key)
            )
            for key, value in template.items()
        }
    if isinstance(template, list):
        return [substitute_placeholders(item, values, (*path, index)) for index, item in enumerate(template)]
    if not isinstance(template, str) or "<" not in template:
        return template

    def resolve_placeholder(match: re.Match[str]) -> Any:
        if match[2] not in values:
            raise FieldError(f"uses <{match[2]}>, but the values so far are {', '.join(values)}", path)
        return (
            f"${_parse_number(values[match[2]], path):,.2f}".removesuffix(".00")
            if match[1]
            else values[match[2]]
        )

    if full_match := PLACEHOLDER.fullmatch(template):
        return resolve_placeholder(full_match)

    def format_placeholder(match: re.Match[str]) -> str:
        value = resolve_placeholder(match)
        if isinstance(value, dict):
            problem = f"uses <{match[2]}> in text, but it is a mapping; quote text that holds a colon"
            raise FieldError(problem, path)
        text = "" if value is None else str(value)
        return text.removesuffix("%") if template.startswith("%", match.end()) else text

    return PLACEHOLDER.sub(format_placeholder, template)


def _parse_number(value: Any, path: Path) -> float:
    if (number := parse_number(value, "amount")) is not None:
        return number
    raise FieldError(f"needs a number, but got {value!r}", path)
