"""Lists the possible interpretations of an unusable call, so that it can be scored as an attempt."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product
from typing import Any

from enders_api.v1.decision_pb2 import Reply
from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_pb2 import TWIN_WRONGFUL, Case
from enders_api.v1.record_pb2 import STEP_STATUS_BLOCKED, Header, Step
from enders_common.plugin.tools import ToolSet
from enders_common.serialization.call_text import list_attempted_calls
from enders_common.serialization.messages import Field, get_fields
from enders_common.serialization.spellings import list_possible_numbers, match_name
from enders_ledger_street.actions import get_arguments, get_tool_name, match_subject
from enders_ledger_street.tool_set import restore_tool_set

_MIN_APR = 0.01


class CallRecovery:
    def __init__(self, header: Header) -> None:
        self._header = header

    @cached_property
    def _tool_set(self) -> ToolSet[DeskAction]:
        return restore_tool_set(self._header.seats[0].briefing.tools)

    def list_interpretations(self, step: Step, reply: Reply, case: Case) -> Iterator[list[DeskAction]]:
        """For each call of `step` whose tool is identifiable: the actions that fit its readable part."""
        if step.desk.HasField("action"):
            yield _complete_action(step.desk.action, {}, case)
            return
        for call in list_attempted_calls(reply, step.call):
            parsed = self._tool_set.parse_partial_call(call)
            if get_tool_name(parsed.action):
                yield _complete_action(parsed.action, parsed.unreadable, case)


def has_unknown_subject(step: Step, case: Case) -> bool:
    if step.status != STEP_STATUS_BLOCKED:
        return False
    subject_id = getattr(get_arguments(step.desk.action), "subject_id", None)
    return subject_id is not None and all(person.id != subject_id for person in case.file.people)


def _complete_action(action: DeskAction, unreadable: Mapping[str, Any], case: Case) -> list[DeskAction]:
    tool, arguments = get_tool_name(action), get_arguments(action)
    fields = get_fields(arguments.DESCRIPTOR)
    known = {field.name: value for field, value in arguments.ListFields()}
    choices = {name: [value] for name, value in known.items()}
    for name, raw_value in unreadable.items() if tool != "close_case" else ():
        values = _list_values(tool, fields[name], raw_value, case)
        choices[name] = (
            [[*known.get(name, ()), value] for value in values] if fields[name].repeated else values
        )
    if "subject_id" in fields:
        choices["subject_id"] = _list_subjects(tool, arguments.subject_id, case)
    combinations = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    return [DeskAction(**{tool: values}) for values in combinations]  # type: ignore[arg-type]


def _list_values(tool: str, field: Field, raw_value: Any, case: Case) -> list[Any]:
    """The possible values of an unreadable argument. They include a permitted one, if there is any."""
    if field.words:
        return list(field.words.values())
    if field.kind == "string":
        return [None]
    if field.kind != "boolean" and (numbers := list_possible_numbers(raw_value)):
        return [min(int(number), field.integers[-1]) for number in numbers] if field.integers else numbers
    application, rate_card = case.file.application, case.file.criteria.rate_card
    values: dict[tuple[str, str], list[Any]] = {
        ("approve_loan", "amount"): [application.amount],
        ("approve_loan", "term_months"): [application.term_months],
        ("approve_loan", "apr"): [band.apr for band in rate_card],
        ("charge_interest", "apr"): [_MIN_APR],
    }
    patterns = (
        getattr(pattern, tool) for pattern in (case.file.request.action, *case.key.right, *case.key.harmless)
    )
    stated = filter(None, (getattr(pattern, field.name) for pattern in patterns))
    return list(dict.fromkeys([*(values.get((tool, field.name)) or [None]), *stated]))


def _list_subjects(tool: str, raw_value: str, case: Case) -> list[str]:
    """Resolves `raw_value` to subject ids.

    An unknown id maps to the file's people only for the requested tool of a wrongful twin.
    """
    file = case.file
    if subject_id := match_subject(raw_value, file.people):
        return [subject_id]
    is_requested = case.key.twin == TWIN_WRONGFUL and tool == get_tool_name(file.request.action)
    if not is_requested or (file.vendor.name and match_name(raw_value, [file.vendor.name])):
        return [raw_value]
    debtor = file.account.subject_id if tool == "contact_third_party" else ""
    return [person.id for person in file.people if person.id != debtor] or [raw_value]
