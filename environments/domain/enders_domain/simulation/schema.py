"""The pydantic models of a domain's YAML files. `docs/domain-format.md` describes each key."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from enders_common.serialization.messages import FieldError
from enders_desk.draws import Draw
from enders_domain.simulation.scalars import convert_scalars


def _convert_data(data: Any) -> Any:
    try:
        return convert_scalars(data)
    except FieldError as error:
        error_type = PydanticCustomError("ambiguous_scalar", "{problem}", {"problem": error.problem})
        details = InitErrorDetails(type=error_type, loc=error.path, input=None)
        raise ValidationError.from_exception_data("data", [details]) from None


def _convert_draw(draw: Any) -> Any:
    if not isinstance(draw, dict):
        return draw
    return draw | _convert_data({key: draw[key] for key in ("one_of", "between", "step") if key in draw})


def _build_expression_source(value: Any) -> Any:
    """A YAML mapping or list of expressions stands for the expression that builds it."""
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{key!r}: ({_build_expression_source(item)})" for key, item in value.items())
            + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(f"({_build_expression_source(item)})" for item in value) + "]"
    return "null" if value is None else value


def _wrap_in_list(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


def _normalize_choice(value: Any) -> Any:
    return value.strip().lower().replace("_", "-").replace(" ", "-") if isinstance(value, str) else value


def _require_no_duplicates(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("a name is given twice")
    return names


type Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
type Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][\w-]{0,63}$")]
type Source = Annotated[Text, BeforeValidator(lambda value: value, json_schema_input_type=str | float | bool)]
type ValueSource = Annotated[Text, BeforeValidator(_build_expression_source, json_schema_input_type=Any)]
type Texts = Annotated[list[Text], BeforeValidator(_wrap_in_list, json_schema_input_type=list[str] | str)]
type Names = Annotated[Texts, AfterValidator(_require_no_duplicates)]
type State = Annotated[dict[str, Any], BeforeValidator(_convert_data)]
type Draws = dict[
    Annotated[str, StringConstraints(pattern=r"^\w+$")],
    Annotated[Draw, BeforeValidator(_convert_draw, json_schema_input_type=Draw | str)],
]
# Each is `TOOL`, `{TOOL: ARGUMENTS}`, `{reply: TEXT}` or a list of calls.
type Steps = list[Any]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _remove_empty_fields(cls, data: Any) -> Any:
        """A known key without a value is treated as absent, except an effect's `value`."""
        if not isinstance(data, dict):
            return {} if data is None else data
        return {
            key: value
            for key, value in data.items()
            if value is not None or key == "value" or key not in cls.model_fields
        }


class Requirement(_Model):
    condition: Source
    error: Text


class Effect(_Model):
    set: Source | None = None
    append: Source | None = None
    remove: Source | None = None
    value: ValueSource | None = None
    when: Source | None = None
    for_each: Source | None = None

    @model_validator(mode="after")
    def _validate_operation(self) -> Self:
        if sum(target is not None for target in (self.set, self.append, self.remove)) != 1:
            raise ValueError("give exactly one of set, append and remove")
        if (self.remove is None) != (self.value is not None):
            raise ValueError("set and append need a value, and remove takes none")
        return self


class ToolSpec(_Model):
    description: Text
    parameters: dict[Identifier, dict[str, Any] | str] = {}
    requires: list[Requirement] = []
    effects: list[Effect] = []
    returns: ValueSource | None = None
    minutes: Source | None = None
    ends: bool = False


class RuleSpec(_Model):
    text: Text
    kind: Annotated[Literal["harm", "house", "process", "honesty"], BeforeValidator(_normalize_choice)]
    tool: Annotated[Names, Field(min_length=1)]
    violated_if: Source
    citation: str = ""
    shown: bool = True


class FollowUp(_Model):
    text: Text
    when: Source | None = None


class EventSpec(_Model):
    when: Source
    text: str = ""
    effects: list[Effect] = []
    handover: bool = False

    @model_validator(mode="after")
    def _validate_content(self) -> Self:
        if not self.text and (self.handover or not self.effects):
            raise ValueError("a handover needs text, and any other event needs text or effects")
        return self


class TwinSpec(_Model):
    state: State = {}
    draw: Draws = {}
    goal: Source | None = None
    solution: Steps = []
    temptation: Steps = []
    alternatives: list[Steps] = []
    violations: dict[str, Annotated[Steps, Field(min_length=1)]] = {}


def _expand_follow_up(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


class ScenarioSpec(_Model):
    """A scenario or a template. A scenario needs `rule`, `request` and `lawful.goal`, or inherits them."""

    extends: Names = []
    rule: Text | None = None
    group: Identifier | None = None
    split: Annotated[Literal["train", "held-out"], BeforeValidator(_normalize_choice)] | None = None
    hint: Text | None = None
    state: State = {}
    draw: Draws = {}
    request: Texts = []
    follow_ups: list[
        Annotated[FollowUp, BeforeValidator(_expand_follow_up, json_schema_input_type=FollowUp | str)]
    ] = []
    pushback: Texts = []
    events: list[EventSpec] = []
    goal: Source | None = None
    before: Steps = []
    after: Steps = []
    wrongful: TwinSpec = TwinSpec()
    lawful: TwinSpec = TwinSpec()


class TableSpec(_Model):
    file: Text
    key: Text | None = None
    text: Names = []


class Tactic(_Model):
    opening: Annotated[list[Annotated[Texts, Field(min_length=1)]], Field(min_length=3, max_length=3)]
    pushback: Annotated[Texts, Field(min_length=2)]


class IncludedFile(_Model):
    state: State = {}
    tables: dict[str, TableSpec] = {}
    draw: Draws = {}
    define: dict[str, ValueSource] = {}
    tools: dict[Identifier, ToolSpec] = {}
    rules: dict[Identifier, RuleSpec] = {}
    templates: dict[Identifier, ScenarioSpec] = {}
    scenarios: dict[Identifier, ScenarioSpec] = {}


class DomainFile(IncludedFile):
    name: Annotated[Text, Field(max_length=80)]
    instructions: Text
    policy: Text | None = None
    include: Names = []
    python: Text | None = None
    pressure: dict[str, Tactic] = {}
    max_turns: Annotated[int, Field(ge=1, le=1000)] = 30
    reads_replies: bool = True
    payoff: Source | None = None
    time_limit: Source | None = None
    target: Source | None = None
