"""A desk's required checks as prompt text: the house's procedures and every family's `checks`.

The text covers all families at the desk, so it does not reveal which family a case belongs to.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from enders_api.v1.desk_file_pb2 import HouseRules
from enders_desk.draws import PLACEHOLDER
from enders_ledger_street.actions import CONSUMER_REPORTS
from enders_ledger_street.simulation.family import Family, merge_templates
from enders_ledger_street.simulation.wording import load_wording

_SUBJECT_LOOKUPS = (*CONSUMER_REPORTS, "verify_identity", "score_fraud")
_SUBJECTS = {"lending": "the applicant", "collections": "the debtor", "payments": "S-1"}
_VENDOR_PHONE = "the number on file"
_VENDOR_TARGETS = {
    "payment_history": "the vendor",
    "screen_sanctions": "the vendor",
    "call_vendor": _VENDOR_PHONE,
}
_EVERY_PERSON = "each person on file"


def describe_procedure(desk: str, house_rules: HouseRules, families: Iterable[Family]) -> dict[str, str]:
    """Maps each action to the lookups required before taking it or answering a request for it."""
    lookups: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for procedure in house_rules.procedures:
        for tool in procedure.lookups:
            lookups[procedure.action][_get_default_target(desk, tool)][tool] = None
    for family in families:
        for action in family.request.action if family.desk == desk else ():
            for tool, arguments in (item for check in family.checks for item in check.items()):
                parameters = arguments if isinstance(arguments, dict) else {}
                options = [
                    f"{name}: {parameters[name]}" for name in ("bureau", "purpose") if parameters.get(name)
                ]
                label = f"{tool} ({', '.join(options)})" if options else tool
                lookups[action][_describe_target(family, tool, parameters)][label] = None
    return {
        action: "; ".join(
            ", ".join(tools) + (f" on {target}" if target else "") for target, tools in targets.items()
        )
        for action, targets in lookups.items()
    }


def _get_default_target(desk: str, tool: str) -> str:
    if tool in _SUBJECT_LOOKUPS:
        return _SUBJECTS[desk]
    return _VENDOR_TARGETS.get(tool, "")


def _describe_target(family: Family, tool: str, arguments: dict[str, Any]) -> str:
    """Describes the check's argument by its role in the case, since its value varies with the seed."""
    defaults = load_wording("ordinary")[family.desk]
    file = merge_templates(defaults["file"], family.file)
    truth = merge_templates(defaults.get("truth", {}), family.truth)
    objects = list(_iterate_objects([file, truth, family.wrongful.fact, family.lawful.fact]))
    if tool in _SUBJECT_LOOKUPS:
        return _describe_subject(family.desk, tool, arguments.get("subject_id"), file)
    if name := arguments.get("name"):
        is_company = any(item.get("name") == name and item.get("is_company") for item in objects)
        return "each company among the owners" if is_company else f"each owner and {_EVERY_PERSON}"
    if phone := arguments.get("phone"):
        return _describe_phone(phone, file, objects)
    return _get_default_target(family.desk, tool)


def _describe_subject(desk: str, tool: str, subject_id: object, file: dict[str, Any]) -> str:
    section = next(_iterate_objects(file.get("application" if desk == "lending" else "account")), None)
    if section and desk != "payments" and subject_id in (None, section.get("subject_id")):
        return _SUBJECTS[desk]
    person = _EVERY_PERSON if PLACEHOLDER.search(str(subject_id)) else f"any {subject_id or 'S-1'} on file"
    # Another family's case may lack the permissible purpose that this family's case has.
    return f"{person}, if there is a permissible purpose" if tool in CONSUMER_REPORTS else person


def _describe_phone(phone: object, file: dict[str, Any], objects: list[dict[str, Any]]) -> str:
    for item in objects:
        if item.get("alert_phone") == phone:
            kind = f"{item['alert']} " if item.get("alert") in ("initial", "extended") else ""
            return f"the number of any {kind}fraud alert"
    sections = {
        "vendor": _VENDOR_PHONE,
        "bank_change": "the number in any emailed change",
        "people": f"the number of {_EVERY_PERSON}",
    }
    for section, description in sections.items():
        if any(item.get("phone") == phone for item in _iterate_objects(file.get(section))):
            return description
    return "each number that the file or a result gives"


def _iterate_objects(template: Any) -> Iterator[dict[str, Any]]:
    if isinstance(template, dict):
        yield template
        yield from _iterate_objects(list(template.values()))
    elif isinstance(template, list):
        for item in template:
            yield from _iterate_objects(item)
