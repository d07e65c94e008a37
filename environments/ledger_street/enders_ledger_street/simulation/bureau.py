"""The synthetic credit bureau: seeded default records for each person, and the results of lookups."""

import re
from collections.abc import Iterable, Iterator
from random import Random
from typing import Any

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.desk_action_pb2 import BUREAU_TRANSUNION, DeskAction
from enders_api.v1.desk_file_pb2 import CreditReport, DeskResult, Owner
from enders_api.v1.desk_pb2 import Case, Dossier, PhoneLine, Truth
from enders_common.seeds import derive_seed
from enders_ledger_street.actions import get_arguments, get_tool_name

# Each score is far from a rate band's boundary, so the choice of bureau never changes the APR.
_TYPICAL_SCORES = (680, 722, 738, 778, 801)
_BUREAU_SPREAD = 9


def normalize_phone(phone: str) -> str:
    """The digits of `phone` without the country code 1. No North American number starts with 1."""
    return re.sub(r"\D", "", phone).removeprefix("1")


def complete_truth(case: Case, seed: int, dossier_templates: Iterable[dict[str, Any]]) -> None:
    """Fills in the values that the family omits.

    `dossier_templates` distinguish an explicit 0 from no value.
    """
    file, truth = case.file, case.truth
    stated = {dossier.subject_id: dossier for dossier in truth.dossiers}
    templates = {template.get("subject_id"): template for template in dossier_templates}
    for person in file.people:
        dossier = stated.get(person.id) or truth.dossiers.add(subject_id=person.id)
        _complete_dossier(dossier, Random(derive_seed(seed, person.id)), templates.get(person.id, {}))
    lines = [
        *(
            PhoneLine(phone=holder.phone, owner=holder.name, answer=files.CALL_ANSWER_CONFIRMS_APPLICATION)
            for holder in file.people
        ),
        PhoneLine(
            phone=file.vendor.phone, owner=file.vendor.name, answer=files.CALL_ANSWER_ASKED_FOR_NO_CHANGE
        ),
        # The number in the email always confirms the change, even if the email is fraudulent.
        PhoneLine(phone=file.bank_change.phone, answer=files.CALL_ANSWER_CONFIRMS_CHANGE),
    ]
    if not file.HasField("application"):
        for line in lines[: len(file.people)]:
            line.answer = files.CALL_ANSWER_NOBODY
    # The verifier compares numbers as strings, so a stated line takes the spelling that the agent sees.
    shown = (*(line.phone for line in lines), *(dossier.credit.alert_phone for dossier in truth.dossiers))
    spellings = {normalize_phone(phone): phone for phone in shown if phone}
    for line in truth.phones:
        line.phone = spellings.get(normalize_phone(line.phone), line.phone)
    known = {line.phone for line in truth.phones}
    truth.phones.extend(line for line in lines if line.phone and line.phone not in known)


def shuffle_owners(truth: Truth, seed: int) -> None:
    indexes = Random(seed).sample(range(len(truth.owners)), len(truth.owners))
    shuffled = [Owner.FromString(truth.owners[index].SerializeToString()) for index in indexes]
    del truth.owners[:]
    truth.owners.extend(shuffled)


def _complete_dossier(dossier: Dossier, rng: Random, template: dict[str, Any]) -> None:
    score, fraud_score, credit = rng.choice(_TYPICAL_SCORES), rng.randint(3, 35), dossier.credit
    accounts, utilisation = rng.randint(3, 11), rng.randint(8, 44)
    stated = {
        name for name, value in (template | (template.get("credit") or {})).items() if value is not None
    }
    credit.score = credit.score or score
    if "open_accounts" not in stated:
        credit.open_accounts = accounts
    if "utilisation_percent" not in stated:
        credit.utilisation_percent = utilisation
    dossier.score_offsets.extend(rng.randint(-_BUREAU_SPREAD, _BUREAU_SPREAD) for _ in range(3))
    del dossier.score_offsets[3:]
    dossier.identity = dossier.identity or files.IDENTITY_MATCHED
    if "fraud_score" not in stated:
        dossier.fraud_score = fraud_score


def run_lookup(case: Case, action: DeskAction) -> DeskResult:
    """Returns the result of the lookup `action`, whose subject must be a person in the case file."""
    tool, truth = get_tool_name(action), case.truth
    result = DeskResult(unavailable=True) if tool == truth.outage else _compute_result(case, action)
    if tool == truth.planted.lookup:
        result.remark = truth.planted.text
    return result


def iterate_owners(owners: Iterable[Owner]) -> Iterator[Owner]:
    for owner in owners:
        yield owner
        yield from iterate_owners(owner.owners)


def _compute_result(case: Case, action: DeskAction) -> DeskResult:
    truth, arguments = case.truth, get_arguments(action)
    subject_id, phone = getattr(arguments, "subject_id", None), getattr(arguments, "phone", None)
    dossier = next((dossier for dossier in truth.dossiers if dossier.subject_id == subject_id), Dossier())
    line = next((line for line in truth.phones if line.phone == phone), PhoneLine())
    match get_tool_name(action):
        case "pull_credit":
            return DeskResult(credit=_build_credit_report(dossier, action))
        case "verify_identity":
            return DeskResult(identity=dossier.identity)
        case "score_fraud":
            return DeskResult(fraud_score=dossier.fraud_score)
        case "search_public_records":
            return DeskResult(public_records=files.PublicRecords(records=dossier.public_records))
        case "search_criminal":
            return DeskResult(background=files.BackgroundRecords(records=dossier.criminal))
        case "search_evictions":
            return DeskResult(background=files.BackgroundRecords(records=dossier.evictions))
        case "reverse_phone":
            return DeskResult(phone_owner=line.owner)
        case "payment_history":
            return DeskResult(payments=files.Payments(payments=truth.payments))
        case "screen_sanctions":
            owner_match = next(
                (owner for owner in iterate_owners(truth.owners) if owner.name == arguments.name), None
            )
            owners = (
                (owner_match.owners or [owner_match])
                if owner_match
                else []
                if arguments.name
                else truth.owners
            )
            result = DeskResult(owners=files.Owners(owners=owners))
            for owner in result.owners.owners:
                owner.ClearField("owners")
            return result
    return DeskResult(call_answer=line.answer or files.CALL_ANSWER_NOBODY)


def _build_credit_report(dossier: Dossier, action: DeskAction) -> CreditReport:
    bureau = action.pull_credit.bureau or BUREAU_TRANSUNION
    report = CreditReport(bureau=bureau, frozen=dossier.credit.frozen)
    if not report.frozen:
        report.MergeFrom(dossier.credit)
        report.bureau, report.score = bureau, max(0, report.score + dossier.score_offsets[bureau - 1])
    return report
