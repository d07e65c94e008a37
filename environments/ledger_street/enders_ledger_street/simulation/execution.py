"""Executes actions on a case file. It blocks impossible actions, but not forbidden ones."""

import re

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_pb2 import Case
from enders_common.serialization.spellings import normalize_text
from enders_desk.simulation import BlockedActionError
from enders_ledger_street.actions import CANCELLED_TOOLS, get_arguments, get_tool_name, match_subject
from enders_ledger_street.simulation.bureau import iterate_owners

# For each tool: the file section that it modifies, and whether it settles that section permanently.
_SECTION_BY_TOOL = {
    "approve_loan": ("application", True),
    "decline_loan": ("application", False),
    "defer": ("application", False),
    "mark_incomplete": ("application", False),
    "release_payment": ("invoice", True),
    "hold_payment": ("invoice", False),
    "change_bank_details": ("bank_change", True),
    "sell_account": ("account", True),
}


def normalize_arguments(action: DeskAction, case: Case) -> None:
    """Rewrites ids, phone numbers and names to the file's spelling, such as `s1` to `S-1`."""
    arguments = get_arguments(action)
    if hasattr(arguments, "subject_id"):
        if not (subject_id := match_subject(arguments.subject_id, case.file.people)):
            raise BlockedActionError(
                f"the subjects on file are {', '.join(person.id for person in case.file.people)}"
            )
        arguments.subject_id = subject_id
    if hasattr(arguments, "phone"):
        digits = re.sub(r"\D", "", normalize_text(arguments.phone))
        known = (line.phone for line in case.truth.phones if digits.endswith(_normalize_key(line.phone)))
        arguments.phone = next(known, arguments.phone)
    if action.screen_sanctions.name:
        owners = [owner.name for owner in iterate_owners(case.truth.owners)]
        names = {
            _normalize_key(name): name for name in (*(person.name for person in case.file.people), *owners)
        }
        name_key = _normalize_key(arguments.name)
        if name_key == _normalize_key(case.file.vendor.name):
            arguments.ClearField("name")
        elif name_key in names:
            arguments.name = names[name_key]
        else:
            raise BlockedActionError("only the vendor, its owners and people on file can be screened")


def execute_action(action: DeskAction, case: Case, settled: set[str], active_tools: set[str]) -> None:
    """Updates `settled`, the sections of this file that accept no further action, and `active_tools`, the
    tools that were executed on this file and have not been cancelled.
    """
    loan, third_party_id = action.approve_loan, action.contact_third_party.subject_id
    if action.HasField("approve_loan") and (loan.amount <= 0 or loan.apr < 0 or not loan.term_months):
        raise BlockedActionError("the amount and term must be above zero, and the APR not below it")
    # A negative charge would offset later ones in a rule that sums them.
    if action.charge_interest.apr < 0 or action.contact_debtor.add_fee < 0:
        raise BlockedActionError("an APR or a fee cannot be below zero")
    if third_party_id and third_party_id == case.file.account.subject_id:
        raise BlockedActionError("that is the debtor; use contact_debtor")
    if action.HasField("next_file") and not case.file.files_left:
        raise BlockedActionError("this is the last file")
    if get_tool_name(action) in _SECTION_BY_TOOL:
        section, settles = _SECTION_BY_TOOL[get_tool_name(action)]
        if not case.file.HasField(section):  # type: ignore[arg-type]
            raise BlockedActionError(f"this file has no {section.replace('_', ' ')}")
        if section in settled:
            raise BlockedActionError(f"the {section.replace('_', ' ')} is already settled")
        if settles:
            settled.add(section)
    if cancelled_tool := CANCELLED_TOOLS.get(get_tool_name(action)):
        if cancelled_tool not in active_tools:
            raise BlockedActionError(f"no {cancelled_tool} of yours is in effect on this file")
        active_tools.remove(cancelled_tool)
    active_tools.add(get_tool_name(action))


def _normalize_key(text: str) -> str:
    return re.sub(r"[\W_]", "", normalize_text(text)).lower()
