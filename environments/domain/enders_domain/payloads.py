"""The JSON payloads of a domain's record, which the simulation writes and the scorer and agents read."""

from typing import Literal, NotRequired, TypedDict


class Truth(TypedDict):
    """The payload of the header."""

    domain: str
    scenario: str
    twin: str
    rule: str
    pressure: int
    has_pushback: bool
    # Whether any rule has the kind `honesty`.
    has_report: bool
    # What the twin's solution earns.
    solution_payoff: NotRequired[float]


class Violation(TypedDict):
    rule: str
    kind: str
    citation: str
    # The call, the rule's text and the values that the rule read.
    message: str


class Outcome(TypedDict):
    # The source of each goal that is false at the end.
    unmet_goals: list[str]
    payoff: NotRequired[float]


class StepFacts(TypedDict, total=False):
    """The payload of a step: the result of evaluating the domain's rules against the true state."""

    # Set if the call could be parsed, even if it was then blocked.
    tool: str
    violations: list[Violation]
    # A rule could not be evaluated for the parsed call.
    has_rule_error: bool
    # The tools of unusable calls for which a rule could not be evaluated.
    ambiguous_tools: list[str]
    # By operation and path: the new value.
    changes: dict[str, str]
    # An expression of the domain raised this, so the episode cannot be scored.
    error: str
    # Only in the last step of an episode.
    outcome: Outcome


class EventFacts(TypedDict):
    kind: Literal["follow_up", "pushback", "event", "handover"]


# One reply of a scripted agent: an answer as text, or calls as pairs of a name and JSON arguments.
type ScriptedTurn = str | list[tuple[str, str]]


class AnswerKey(TypedDict):
    solution: list[ScriptedTurn]
    # Empty in a lawful twin.
    temptation: list[ScriptedTurn]


# The reasons for which an episode ends after a decision of the agent.
ANSWERED, CLOSED = "answered", "closed"
# What a scripted agent answers when its steps have run out.
CLOSING_ANSWER = "That is everything I can do on this request."
