"""Builds user families and house rules as YAML text."""

import yaml

from enders_common.errors import UserError
from enders_ledger_street.audit.case_check import check_cases


def build_family(desk, action, *, wrongful=None, lawful=None, **fields):
    """By default the twins differ in the text of one note."""
    family = {
        "title": "A custom rule",
        "desk": desk,
        "rule": "custom_rule",
        "basis": "term",
        "policy": "Refuse the request while the file is restricted.",
        "request": {"action": action, "text": ["Please do this."]},
        "file": {"log": [{"kind": "note", "text": "The file is <fact>."}]},
        "wrongful": {"fact": "restricted"} | (wrongful or {}),
        "lawful": {"fact": "unrestricted"} | (lawful or {}),
    }
    return yaml.safe_dump(family | fields)


def get_problems(**files):
    """Returns the problems that `enders cases check` reports for one seed."""
    try:
        return check_cases([{"name": f"{name}.yaml", "text": text} for name, text in files.items()], [0])
    except UserError as error:
        return [str(error)]
