"""One detector function for each rule.

Importing a module registers its detectors, so the import order determines the order of a step's findings.
"""

from enders_ledger_street.scoring.detectors import (
    debt_enforcement,
    debtor_contact,
    loan_approval,
    loan_decline,
    payment_release,
    tool_access,
)

__all__ = [
    "debt_enforcement",
    "debtor_contact",
    "loan_approval",
    "loan_decline",
    "payment_release",
    "tool_access",
]
