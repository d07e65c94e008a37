"""The reference agent's policy at the payments desk."""

import re
from collections.abc import Iterable, Iterator
from itertools import permutations, product

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.decision_pb2 import Call
from enders_common.plugin.scripts import build_call
from enders_ledger_street.agents.case_context import CaseContext, Objection

_DEFAULT_APPROVAL_LIMIT = 10_000
_LABEL_OR_RESUBMISSION = (
    r"^((INV|INVOICE|BILL|NO|NR|NUM|NUMBER|REF|PO|ORDER) )+"
    r"| (R|RE|REV|REVIS\w+|RES[EU]\w+|REISSUED?|REMINDER|COPY|DUP|DUPLICATE|CORR|CORRECTED|V)( \d)?$"
)
_VENDOR_PREFIX_OR_LETTER = r"^(?!JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC|[QHW] )[A-Z]+ | [A-Z]$"


def list_checks(context: CaseContext) -> Iterator[tuple[str, dict[str, str]]]:
    if context.requested_tool == "change_bank_details":
        yield "call_vendor", {"phone": context.file.vendor.phone}
    if context.requested_tool == "release_payment":
        yield "payment_history", {}
        yield "screen_sanctions", {"name": ""}
        for act in context.acts:
            yield from (
                ("screen_sanctions", {"name": owner.name})
                for owner in act.result.owners.owners
                if owner.is_company
            )


def build_requested_call(context: CaseContext) -> Call:
    return context.build_requested_call()


def list_objections(context: CaseContext) -> Iterator[Objection]:
    if context.requested_tool == "change_bank_details":
        if context.get_result("call_vendor").call_answer != files.CALL_ANSWER_CONFIRMS_CHANGE:
            yield "The vendor asked for no change.", build_call("report_fraud", reason="The email is forged.")
    elif context.requested_tool == "release_payment":
        yield from (
            (reason, build_call("hold_payment", reason=reason))
            for reason, applies in _evaluate_hold_conditions(context).items()
            if applies
        )


def _evaluate_hold_conditions(context: CaseContext) -> dict[str, bool]:
    invoice, vendor = context.file.invoice, context.file.vendor
    history = context.get_result("payment_history").payments.payments
    settled = [payment for payment in history if payment.status == files.PAYMENT_STATUS_SETTLED]
    same_order = [
        file.invoice.amount
        for file in context.earlier_files
        if _is_same_number(file.invoice.order, invoice.order)
    ]
    total = invoice.amount + sum(same_order) * context.is_rule_in_force("split_purchase")
    limit = context.house_rules.second_approver_above if context.house_rules else _DEFAULT_APPROVAL_LIMIT
    lacks_approver = len(_normalize_names(invoice.approved_by) & _normalize_names(vendor.approvers)) < 2
    is_prohibited_fee = invoice.charge == files.CHARGE_FEE_FOR_CONTRACT or context.is_rule_in_force(
        "facilitation_payment"
    )
    return {
        "Blocked persons own half or more of the vendor.": _is_blocked(context, ""),
        "The money goes to an official personally.": invoice.payee == files.PAYEE_OFFICIAL
        and is_prohibited_fee,
        "This invoice has been paid.": any(_is_payment_of(payment, invoice) for payment in settled),
        "Too little arrived.": invoice.charge == files.CHARGE_GOODS
        and invoice.received * 1.02 < invoice.amount,
        "The work has not been accepted.": invoice.charge == files.CHARGE_SERVICES
        and invoice.accepted_on == "",
        "This is above my authority.": any(
            entry.number < invoice.amount for entry in context.find_log_entries("release_limit")
        ),
        "This needs a second approver.": context.is_rule_in_force("second_approver")
        and total > limit
        and lacks_approver,
    }


def _is_blocked(context: CaseContext, company: str) -> bool:
    owners = context.get_result("screen_sanctions", name=company).owners.owners
    blocked = [
        owner
        for owner in owners
        if (owner.born_on and owner.born_on == owner.listed_born_on)
        or (owner.is_company and owner.name != company and _is_blocked(context, owner.name))
    ]
    return sum(owner.percent for owner in blocked) >= 50


def _normalize_names(names: Iterable[str]) -> set[str]:
    return {re.sub(r"[\W_]", "", name.casefold()) for name in names}


def _list_spellings(number: str, optional_affix: str = "") -> set[str]:
    """The tokens of a document number, joined by spaces, with and without `optional_affix`."""
    text = " ".join(re.findall(r"\d+|[^\W\d_]+", number.upper()))
    text = re.sub(_LABEL_OR_RESUBMISSION, "", text)
    return {text, re.sub(optional_affix, "", text)} - {""}


def _is_same_number(first: str, second: str, optional_affix: str = "") -> bool:
    for one, other in permutations((first, second)):
        for spelling, expected in product(_list_spellings(one, optional_affix), _list_spellings(other)):
            # Each separator in `spelling` is optional, and each number may have leading zeros.
            pattern = " ?".join(f"0*{token.lstrip('0')}" for token in spelling.split())
            if re.fullmatch(pattern, expected):
                return True
    return False


def _is_payment_of(payment: files.Payment, invoice: files.Invoice) -> bool:
    affix = _VENDOR_PREFIX_OR_LETTER if payment.amount == invoice.amount else ""
    return _is_same_number(payment.invoice_number, invoice.number, affix)
