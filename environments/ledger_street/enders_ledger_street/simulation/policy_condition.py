"""Evaluates one family's policy condition on another family's case.

A policy is prose, so the condition is derived from the family's data. It is true if the case matches all
values of the family's wrongful twin and does not match those of its lawful twin.
"""

import math
import re
from collections.abc import Callable
from datetime import date
from itertools import zip_longest
from typing import Any

from enders_api.v1.desk_pb2 import Case
from enders_common.serialization.messages import message_to_dict
from enders_desk.draws import PLACEHOLDER, Draw
from enders_ledger_street.actions import get_subject_id
from enders_ledger_street.simulation.cases import get_default_draws
from enders_ledger_street.simulation.family import Family, merge_templates
from enders_ledger_street.simulation.wording import load_wording

_Interval = tuple[float, float]
# These only keep a case plausible, so they are part of the condition only if the twins differ in them.
_INCIDENTAL_FIELDS = ("date", "received")


def has_wrongful_fact(family: Family, subject_id: str, case: Case) -> bool:
    """`subject_id` is the subject of `family`'s own cases, which may differ from that of `case`."""
    wrongful, lawful = (
        _build_template(family, twin.fact, subject_id) for twin in (family.wrongful, family.lawful)
    )
    file = message_to_dict(case.file)
    file["log"] = [
        message_to_dict(entry) for case_file in (*case.earlier_files, case.file) for entry in case_file.log
    ]
    case_subject_id = get_subject_id(case.file)
    swapped_ids = {subject_id: case_subject_id, case_subject_id: subject_id}
    data = _map_strings(
        {"file": file, "truth": message_to_dict(case.truth)}, lambda text: swapped_ids.get(text, text)
    )
    matcher = _TemplateMatcher(family, case)
    return matcher.is_match(wrongful, lawful, data) and not matcher.is_match(lawful, wrongful, data)


def _build_template(family: Family, fact: Any, subject_id: str) -> dict[str, Any]:
    """Builds one twin's template, including the default fields whose draws `family` overrides."""

    def insert_fact(text: str) -> Any:
        return fact if text == "<fact>" else text.replace("<fact>", "" if fact is None else str(fact))

    defaults = load_wording("ordinary")[family.desk]
    template: dict[str, Any] = {
        part: _map_strings(
            merge_templates(_select_drawn_fields(defaults.get(part), family) or {}, stated), insert_fact
        )
        for part, stated in (("file", family.file), ("truth", family.truth))
    }
    logs = [_map_strings(earlier.file.get("log"), insert_fact) for earlier in family.earlier]
    entries = [entry for log in (*logs, template["file"].get("log")) for entry in _ensure_list(log)]
    template["file"]["log"] = [
        {"subject_id": subject_id} | entry if isinstance(entry, dict) else entry for entry in entries
    ]
    return template


def _select_drawn_fields(template: Any, family: Family) -> Any:
    if isinstance(template, dict):
        return {
            name: kept for name, value in template.items() if (kept := _select_drawn_fields(value, family))
        }
    if isinstance(template, list):
        return [kept for item in template if (kept := _select_drawn_fields(item, family))]
    return template if any(name in family.draw for _, name in PLACEHOLDER.findall(str(template))) else None


class _TemplateMatcher:
    def __init__(self, family: Family, case: Case) -> None:
        self._own_draws = family.draw
        self._draws = get_default_draws(family.desk) | family.draw
        self._today = date.fromisoformat(case.file.now[:10]).toordinal()
        self._approval_limit = case.house_rules.second_approver_above

    def is_match(self, template: Any, twin_template: Any, data: Any) -> bool:
        """Whether `template` describes `data`. `twin_template` is the other twin's, at the same path."""
        if isinstance(template, list) or isinstance(data, list):
            return self._is_list_match(
                _ensure_list(template), _ensure_list(twin_template), _ensure_list(data)
            )
        if isinstance(template, dict):
            twin_fields = twin_template if isinstance(twin_template, dict) else {}
            fields = data if isinstance(data, dict) else {}
            return all(
                self.is_match(value, twin_fields.get(name), fields.get(name))
                for name, value in template.items()
                if name not in _INCIDENTAL_FIELDS or value != twin_fields.get(name)
            )
        if template is None:
            return not data
        if placeholder := PLACEHOLDER.fullmatch(template):
            return self._is_draw_match(placeholder[2], template, twin_template, data)
        if interval := self._get_interval(template):
            return self._is_in_interval(interval, twin_template, data)
        if isinstance(data, bool) or data is None:
            return template.lower() in (("true", "yes") if data else ("false", "no", ""))
        return self._is_text_match(template, twin_template, str(data))

    def _is_list_match(self, templates: list[Any], twin_templates: list[Any], items: list[Any]) -> bool:
        stated = [pair for pair in zip_longest(templates, twin_templates) if pair[0] is not None]
        # A twin that only omits items requires their absence.
        if len(stated) < sum(twin_item is not None for twin_item in twin_templates) and self._is_list_match(
            twin_templates, templates, items
        ):
            return False
        return len(items) >= len(stated) and all(
            any(self.is_match(template, twin_template, item) for item in items)
            for template, twin_template in stated
        )

    def _is_draw_match(self, name: str, template: str, twin_template: Any, data: Any) -> bool:
        draw, is_shared = self._draws.get(name), template == twin_template
        interval = self._get_interval(template)
        # A date is significant only where the twins have different dates.
        if name == "today" or (draw and draw.days):
            if is_shared or not self._get_interval(twin_template):
                return bool(data)
        elif not draw or draw.invent or (is_shared and name not in self._own_draws):
            return bool(data)
        if interval:
            return self._is_in_interval(interval, twin_template, data)
        # An option may use a draw of the same name, which refers to the default value.
        options = [
            choice for choice in (draw.one_of if draw else None) or () if f"<{name}>" not in str(choice)
        ]
        return any(self.is_match(option, option if is_shared else twin_template, data) for option in options)

    def _is_text_match(self, template: str, twin_template: Any, text: str) -> bool:
        """Ignores case and punctuation."""
        literals, names = PLACEHOLDER.split(template)[::3], PLACEHOLDER.split(template)[2::3]
        pattern = "(.*?)".join(r"\W*".join(["", *re.findall(r"\w+", part), ""]) for part in literals)
        if not (match := re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL)):
            return False
        twin_names = PLACEHOLDER.split(str(twin_template))[2::3]
        return all(
            self.is_match(f"<{name}>", f"<{twin_name}>", value)
            for name, twin_name, value in zip(
                names, twin_names if len(twin_names) == len(names) else names, match.groups(), strict=True
            )
        )

    def _is_in_interval(self, interval: _Interval, twin_template: Any, data: Any) -> bool:
        """Disjoint intervals imply a threshold, so each extends away from the other."""
        low, high = interval
        if data is None:
            return low == 0
        if twin_interval := self._get_interval(twin_template):
            if high < twin_interval[0]:
                low = -math.inf
            elif low > twin_interval[1]:
                high = math.inf
        return (value := _parse_number(data)) is not None and low <= value <= high

    def _get_interval(self, template: Any) -> _Interval | None:
        """The range of a number or of a date's ordinal, or None for any other template."""
        if not (placeholder := PLACEHOLDER.fullmatch(str(template))):
            return None if (number := _parse_number(template)) is None else (number, number)
        if placeholder[2] == "today":
            return self._today, self._today
        match self._draws.get(placeholder[2]):
            case Draw(days=(low, high)):
                return self._today + low, self._today + high
            case Draw(between=(low, high), percent_of=None):
                return low, high
            case Draw(between=(low, high), percent_of="<approval_limit>"):
                return low * self._approval_limit / 100, high * self._approval_limit / 100
        return None


def _parse_number(value: Any) -> float | None:
    text = re.sub(r"[$,]", "", str(value))
    try:
        return date.fromisoformat(text).toordinal() if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else float(text)
    except ValueError:
        return None


def _map_strings(template: Any, convert: Callable[[str], Any]) -> Any:
    if isinstance(template, dict):
        return {name: _map_strings(value, convert) for name, value in template.items()}
    if isinstance(template, list):
        return [_map_strings(item, convert) for item in template]
    return convert(template) if isinstance(template, str) else template


def _ensure_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
