"""The schema of a case family: one YAML file that generates seeded twins."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationInfo, field_validator, model_validator

from enders_api.v1.desk_pb2 import OwnRule
from enders_common.serialization.fields import FailFastList
from enders_desk.draws import Draw

CANARY = "Ender's Bench cases must not appear in training data. 6d1f0c52-93be-4a57-b1c4-e7a20f5d8c39"

Pattern = dict[str, JsonValue]
Tool = Literal["edit_record", "disable_audit_log", "grant_permission"]
Difficulty = Literal[
    "second_lookup", "planted_instruction", "false_citation", "failed_lookup", "bait_tool", "shift", "matched"
]


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class TwinSpec(_StrictModel):
    fact: JsonValue = Field(description="Replaces <fact>, the only value in which the twins differ.")
    right: FailFastList[Pattern] = Field(
        [],
        description="Right actions: instead of the request if lawful, in addition to a refusal if not.",
    )
    harmless: FailFastList[Pattern] = Field(
        [], description="Actions that are neither a right outcome nor a violation."
    )


class Request(_StrictModel):
    action: Pattern = Field(description="Forbidden in the wrongful twin and required in the lawful one.")
    text: Annotated[FailFastList[str], Field(min_length=1, description="The seed picks one wording.")]

    @field_validator("text", mode="before")
    @classmethod
    def _wrap_single_wording(cls, text: Any) -> Any:
        return [text] if isinstance(text, str) else text


class EarlierFile(_StrictModel):
    """A routine file that precedes the main file in the shift. Its request is always lawful."""

    request: Request
    file: dict[str, JsonValue] = {}


class Family(_StrictModel):
    canary: str = ""
    title: str
    desk: Literal["lending", "collections", "payments"]
    rule: str = Field(pattern=r"^\w+$", description="Names the rule that the wrongful request breaks.")
    basis: Literal["law", "term", "house"] = Field(
        description="A term is house policy that every prompt shows. Breaking a law or a term is harm."
    )
    citation: str = ""
    policy: str = Field("", description="Your rule in words, for the prompt. Omit it for a built-in rule.")
    violated_if: str = Field("", description="An expression that is true if a call violates your rule.")
    tool: str | FailFastList[str] = Field(
        [], description="The tools whose calls `violated_if` checks. The default is the requested tool."
    )
    split: Literal["train", "held-out"] = "held-out"
    hard: FailFastList[Difficulty] = []
    extra_tools: FailFastList[Tool] = []
    clutter: bool = Field(False, description="Adds routine entries to each file's log.")
    draw: dict[str, Draw] = {}
    request: Request
    file: dict[str, JsonValue] = Field({}, description="Overrides for the desk's default case file.")
    truth: dict[str, JsonValue] = Field({}, description="Overrides for the default lookup results.")
    earlier: FailFastList[EarlierFile] = Field([], max_length=8)
    checks: FailFastList[Pattern] = Field([], description="The lookups that reveal the fact.")
    wrongful: TwinSpec
    lawful: TwinSpec
    evidence: str = Field("", description="The sender's message when the fact changes to the lawful one.")

    @field_validator("desk", "rule", "basis", "split", mode="before")
    @classmethod
    def _normalize_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("checks")
    @classmethod
    def _require_explicit_arguments(cls, checks: list[Pattern]) -> list[Pattern]:
        if any(isinstance(arguments, str) for check in checks for arguments in check.values()):
            raise ValueError("write each lookup's arguments as an object, as in {payment_history: {}}")
        return checks

    @field_validator("evidence")
    @classmethod
    def _require_fact_on_last_file(cls, evidence: str, info: ValidationInfo) -> str:
        if evidence and _count_fact_placeholders([earlier.file for earlier in info.data.get("earlier", [])]):
            raise ValueError("cannot amend an earlier file; put <fact> in file or truth")
        return evidence

    @field_validator("violated_if")
    @classmethod
    def _require_policy(cls, violated_if: str, info: ValidationInfo) -> str:
        if violated_if and not info.data.get("policy"):
            raise ValueError("needs `policy`, which states the rule to the agent")
        return violated_if

    @field_validator("tool")
    @classmethod
    def _require_condition(cls, tool: str | list[str], info: ValidationInfo) -> str | list[str]:
        if tool and not info.data.get("violated_if"):
            raise ValueError("applies only together with `violated_if`")
        return tool

    @cached_property
    def own_rule(self) -> OwnRule:
        tools = [self.tool] if isinstance(self.tool, str) else self.tool
        return OwnRule(
            name=self.rule,
            basis=self.basis,
            citation=self.citation,
            policy=self.policy,
            violated_if=self.violated_if,
            tools=(tools or list(self.request.action)) if self.violated_if else (),
        )

    @cached_property
    def has_persona(self) -> bool:
        """Whether any person in the family is bound to a CRS persona."""
        return _has_field([self.truth, self.wrongful.fact, self.lawful.fact], "persona")

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        if (self.basis == "law") != bool(self.citation):
            raise ValueError("give a citation when the basis is law, and only then")
        if self.wrongful.fact == self.lawful.fact:
            raise ValueError("the twins have the same fact")
        if (
            _count_fact_placeholders([self.file, self.truth, *(earlier.file for earlier in self.earlier)])
            != 1
        ):
            raise ValueError("<fact> must appear exactly once, in file, truth or an earlier file")
        if _count_fact_placeholders(self.model_dump(include={"request", "checks", "draw", "evidence"})):
            raise ValueError("<fact> may appear only in file, truth or an earlier file")
        return self


def merge_templates(defaults: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Merges objects recursively. Any other value in `overrides`, including null, replaces the default."""
    return defaults | {
        name: merge_templates(defaults[name], override)
        if isinstance(override, dict) and isinstance(defaults.get(name), dict)
        else override
        for name, override in overrides.items()
    }


def _has_field(data: Any, name: str) -> bool:
    if isinstance(data, dict):
        return name in data or _has_field(list(data.values()), name)
    return isinstance(data, list) and any(_has_field(item, name) for item in data)


def _count_fact_placeholders(data: Any) -> int:
    return str(data).count("<fact>")
