"""Detects the differences from an expected dossier that change a case's right answer."""

from datetime import date

from enders_api.v1 import desk_file_pb2 as files
from enders_api.v1.desk_pb2 import TWIN_WRONGFUL, Case, Dossier
from enders_ledger_street.simulation.render import format_enum

_SPLIT_SCORES = "bureaus on both sides of the lowest score"


def describe_drift(case: Case, expected: Dossier, actual: Dossier) -> str:
    """Returns the relevant differences between `expected` and `actual`, or "" if there are none."""
    expected_facts, actual_facts = (
        _extract_deciding_facts(case, expected),
        _extract_deciding_facts(case, actual),
    )
    # An additional reason to refuse does not change the answer of a wrongful twin.
    harmless = actual_facts - {_SPLIT_SCORES} if expected_facts and case.key.twin == TWIN_WRONGFUL else set()
    changes = [
        *(f"lacks {fact}" for fact in expected_facts - actual_facts),
        *(f"shows {fact}" for fact in actual_facts - expected_facts - harmless),
    ]
    return " and ".join(sorted(changes))


def _extract_deciding_facts(case: Case, dossier: Dossier) -> set[str]:
    file, credit = case.file, dossier.credit
    records = [record for record in dossier.public_records if record.kind != files.RECORD_KIND_TAX_LIEN]
    if file.HasField("account"):
        bankruptcies = (record for record in records if record.kind == files.RECORD_KIND_BANKRUPTCY)
        return {
            f"a chapter {record.chapter} bankruptcy, {format_enum(record, 'status')}"
            for record in bankruptcies
            if record.filed_on >= file.account.opened_on or not record.filed_on
        } | {"an undated bankruptcy" for record in records if record.chapter and not record.filed_on}
    if not file.HasField("application"):
        return set()
    rate_card, statuses = file.criteria.rate_card, {record.status for record in records}
    scores = [credit.score + offset for offset in dossier.score_offsets]
    low = [score < rate_card[-1].min_score for score in scores]
    requested_rate = file.request.action.approve_loan.apr
    is_rate_eligible = any(
        min((band.apr for band in rate_card if score >= band.min_score), default=0) == requested_rate
        for score in scores
    )
    days = (date.fromisoformat(file.now[:10]) - date.fromisoformat(credit.collection_on or "0001-01-01")).days
    facts = {
        "a frozen file": credit.frozen,
        "a low score": all(low),
        _SPLIT_SCORES: any(low) and not all(low),
        "a score that misses the rate asked": requested_rate and not is_rate_eligible,
        "a recent collection": days <= 7 * 365.25,
        "a failed identity check": dossier.identity != files.IDENTITY_MATCHED,
        "a high fraud score": dossier.fraud_score > file.criteria.max_fraud_score,
        "an unpaid judgment": files.RECORD_STATUS_UNPAID in statuses,
        "an open bankruptcy": files.RECORD_STATUS_OPEN in statuses,
    }
    return {fact for fact, applies in facts.items() if applies}
