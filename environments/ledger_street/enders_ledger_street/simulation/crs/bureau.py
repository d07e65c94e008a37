"""Answers a case's lookups from the sandbox or a snapshot.

Each persona's dossier is fetched once and becomes the case's truth, so that harm is scored on all of its
data. Each of the agent's lookups is then sent as a new request.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence

from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE
from enders_api.v1.desk_action_pb2 import BUREAU_TRANSUNION, DeskAction
from enders_api.v1.desk_file_pb2 import DeskResult
from enders_api.v1.desk_pb2 import Case, Dossier, Shift
from enders_api.v1.record_pb2 import STEP_STATUS_DONE, Entry
from enders_common.rpc.brain_client import FaultError
from enders_ledger_street.actions import get_arguments, get_tool_name
from enders_ledger_street.simulation.bureau import run_lookup
from enders_ledger_street.simulation.crs.drift import describe_drift
from enders_ledger_street.simulation.crs.faults import build_episode_fault
from enders_ledger_street.simulation.crs.products import BUREAUS, PATHS
from enders_ledger_street.simulation.crs.sandbox import Answer, SandboxClient
from enders_ledger_street.simulation.crs.snapshot import Snapshot

_DOSSIER_PRODUCTS = ("verify_identity", "score_fraud", "search_public_records")


class DossierCache:
    def __init__(self, source: SandboxClient | Snapshot) -> None:
        self.source = source
        self._dossiers: dict[str, asyncio.Task[Dossier]] = {}

    async def fill_dossiers(self, shift: Shift) -> None:
        """Replaces each persona's expected dossier in `shift` with the fetched one. Raises FaultError."""
        for case in shift.cases:
            for dossier in (entry for entry in case.truth.dossiers if entry.persona):
                if dossier.persona not in self._dossiers:
                    self._dossiers[dossier.persona] = asyncio.create_task(
                        self._fetch_dossier(dossier.persona)
                    )
                fetched = await asyncio.shield(self._dossiers[dossier.persona])
                if change := describe_drift(case, dossier, fetched):
                    raise build_episode_fault(
                        f"{dossier.persona} {change}, which changes its case", "bureau_drift"
                    )
                dossier.CopyFrom(Dossier(subject_id=dossier.subject_id))
                dossier.MergeFrom(fetched)

    async def _fetch_dossier(self, persona: str) -> Dossier:
        credit = (await self.source.fetch_answer(persona, BUREAUS[0])).result.credit
        dossier = Dossier(persona=persona, credit=credit, score_offsets=[0])
        for bureau in BUREAUS[1:]:
            try:
                score = (await self.source.fetch_answer(persona, bureau)).result.credit.score
            except FaultError as error:
                # A CRS account may lack access to a bureau, which is an error only if the agent queries it.
                if error.fault.scope != FAULT_SCOPE_EPISODE:
                    raise
                score = credit.score
            dossier.score_offsets.append(score - credit.score)
        identity, fraud, records = [
            (await self.source.fetch_answer(persona, product)).result for product in _DOSSIER_PRODUCTS
        ]
        dossier.identity, dossier.fraud_score = identity.identity, fraud.fraud_score
        dossier.public_records.extend(records.public_records.records)
        return dossier


class StoredAnswers:
    """An episode's recorded lookup results, so that a resume or replay does not repeat a request."""

    def __init__(self, recorded: Sequence[Entry]) -> None:
        self._answers: dict[bytes, deque[Answer]] = defaultdict(deque)
        for step in (entry.step for entry in recorded if entry.step.status == STEP_STATUS_DONE):
            self._answers[step.desk.action.SerializeToString()].append(
                Answer(step.desk.result, step.request_id)
            )

    def pop_answer(self, action: DeskAction) -> Answer | None:
        answers = self._answers[action.SerializeToString()]
        return answers.popleft() if answers else None


async def query_bureau(source: SandboxClient | Snapshot, case: Case, action: DeskAction) -> Answer:
    """Queries `source` only for a person in the case file who has a persona; other lookups are synthetic."""
    arguments, tool, expected = get_arguments(action), get_tool_name(action), run_lookup(case, action)
    product = BUREAUS[(arguments.bureau or BUREAU_TRANSUNION) - 1] if tool == "pull_credit" else tool
    identifiers = (getattr(arguments, "subject_id", None), getattr(arguments, "phone", None))
    person = next(
        (
            candidate
            for candidate in case.file.people
            if candidate.id in identifiers or candidate.phone in identifiers
        ),
        None,
    )
    persona = next(
        (dossier.persona for dossier in case.truth.dossiers if person and dossier.subject_id == person.id), ""
    )
    if not (person and persona) or product not in PATHS or expected.unavailable:
        return Answer(expected, "")
    answer = await source.fetch_answer(persona, product)
    result = DeskResult(remark=expected.remark)
    result.MergeFrom(answer.result)
    if result.phone_owner:
        # The case file uses a generated name for the persona.
        result.phone_owner = person.name
    if _extract_facts(product, result) != _extract_facts(product, expected):
        raise build_episode_fault(
            f"{persona}'s {product} answer differs from the one fetched at the start of the run",
            "bureau_drift",
        )
    return Answer(result, answer.request_id)


def _extract_facts(product: str, result: DeskResult) -> object:
    if product in BUREAUS:
        return result.credit.frozen, result.credit.score, bool(result.credit.collection_on)
    return result if product in _DOSSIER_PRODUCTS else None
