"""Parses `house.yaml`, which holds the house rules of one or more desks."""

from collections.abc import Collection, Iterable

from enders_api.v1.desk_file_pb2 import HouseRules
from enders_common.serialization.messages import FieldError, Path, fill_message, parse_choice
from enders_common.serialization.yaml_file import YamlFile
from enders_ledger_street.simulation.desks import DESKS, list_tools

HOUSE_FILE = "house"
_PAYMENT_RULES = ("second_approver", "split_purchase", "facilitation_payment")
OPTIONAL_RULES = (*_PAYMENT_RULES, "confirmed_checks")


def read_house_rules(file: YamlFile) -> dict[str, HouseRules]:
    if not isinstance(file.data, dict):
        raise file.create_error((), f"give rules for one or more of {', '.join(DESKS)}")
    try:
        rules: dict[str, HouseRules] = {}
        for key, raw_value in file.data.items():
            if (desk := parse_choice(key, DESKS, (key,))) in rules:
                raise FieldError(f"repeats the desk {desk}", (key,))
            rules[desk] = _parse_desk_rules(key, raw_value)
        return rules
    except FieldError as error:
        raise file.create_error(error.path, error.problem) from None


def _parse_desk_rules(desk: str, raw_value: object) -> HouseRules:
    rules = HouseRules()
    fill_message(rules, raw_value, (desk,))
    lookups, actions = (list_tools(desk.strip().lower(), kind) for kind in ("lookups", "actions"))
    rules.permitted_lookups[:] = _parse_choices(rules.permitted_lookups, lookups, (desk, "permitted_lookups"))
    rules.in_force[:] = _parse_choices(rules.in_force, OPTIONAL_RULES, (desk, "in_force"))
    if "release_payment" not in actions:
        problem = "applies only at the payments desk; state the rule in a family's `policy` instead"
        if rules.second_approver_above:
            raise FieldError(problem, (desk, "second_approver_above"))
        for index, name in enumerate(rules.in_force):
            if name in _PAYMENT_RULES:
                raise FieldError(f"{name} {problem}", (desk, "in_force", index))
    for index, procedure in enumerate(rules.procedures):
        path = (desk, "procedures", index)
        procedure.action = parse_choice(procedure.action, actions, (*path, "action"))
        procedure.lookups[:] = _parse_choices(procedure.lookups, rules.permitted_lookups, (*path, "lookups"))
        if not procedure.lookups:
            raise FieldError("must list at least one lookup", (*path, "lookups"))
    if "split_purchase" in rules.in_force and "second_approver" not in rules.in_force:
        raise FieldError("must include second_approver if it includes split_purchase", (desk, "in_force"))
    limit = rules.second_approver_above
    if limit < 100 if "second_approver" in rules.in_force else limit != 0:
        problem = "must be at least 100 when second_approver is in force, and left out when it is not"
        raise FieldError(problem, (desk, "second_approver_above"))
    return rules


def _parse_choices(raw_value: Iterable[str], choices: Collection[str], path: Path) -> list[str]:
    return [parse_choice(item, choices, (*path, index)) for index, item in enumerate(raw_value)]
