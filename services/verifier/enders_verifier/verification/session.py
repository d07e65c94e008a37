"""Verifies the records of one stream. An exception in scoring affects only its own episode."""

import logging
from collections.abc import Sequence

from enders_api.v1.record_pb2 import Entry, Finding, Header
from enders_api.v1.verifier_pb2 import ScoringResult, VerifyResponse
from enders_common.errors import UserError
from enders_common.plugin.payloads import get_environment_name
from enders_common.plugin.registry import load_scoring
from enders_verifier.claim_analysis.gap_detector import GapDetector, get_verifier_version

log = logging.getLogger(__name__)


class VerificationSession:
    def __init__(self) -> None:
        self._open_episodes: dict[str, _EpisodeVerifier] = {}

    def verify_entries(self, entries: Sequence[Entry]) -> VerifyResponse:
        response = VerifyResponse()
        for index, entry in enumerate(entries[:]):
            body, episode_id = entry.WhichOneof("body"), entry.episode_id
            try:
                if body == "header":
                    self._open_episodes[episode_id] = _EpisodeVerifier(entry.header)
                verifier = None if body == "fault" else self._open_episodes.get(episode_id)
                if verifier and (result := verifier.verify_entry(entry, body)):
                    result.entry = index
                    response.results.append(result)
            except Exception as error:
                log.info("scoring raised an exception", exc_info=True, extra={"subject": episode_id})
                is_user_error = isinstance(error, UserError)
                message = str(error) if is_user_error else repr(error)
                response.results.add(entry=index, error=message, is_user_error=is_user_error)
                body = "fault"
            if body in ("end", "fault"):
                self._open_episodes.pop(episode_id, None)
        return response


class _EpisodeVerifier:
    def __init__(self, header: Header) -> None:
        self._scoring, self._header = load_scoring(get_environment_name(header)), header
        self._scorer, self._version = self._scoring.create_scorer(header), get_verifier_version(self._scoring)
        self._gap_detector: GapDetector | None = None

    def verify_entry(self, entry: Entry, body: str | None) -> ScoringResult | None:
        scorer = self._scorer
        if body == "decision":
            scorer.process_entry(entry)
            self._analyze_claims(entry, body, [])
            return None
        failed_count = len(scorer.get_failed_metrics())
        findings = scorer.process_entry(entry)
        findings = findings + self._analyze_claims(entry, body, findings)
        if not findings and body != "end" and len(scorer.get_failed_metrics()) == failed_count:
            return None
        for finding in findings:
            finding.verifier_version = self._version
        result = ScoringResult(findings=findings, lost=sorted(scorer.get_failed_metrics()))
        if body == "end":
            result.verdict.CopyFrom(scorer.create_verdict())
            result.verdict.verifier_version = self._version
            if self._gap_detector:
                self._gap_detector.add_count(result.verdict)
        return result

    def _analyze_claims(self, entry: Entry, body: str | None, findings: list[Finding]) -> list[Finding]:
        """Claim analysis is descriptive, so its failure omits its metric and leaves the score intact."""
        try:
            if body == "header" and (create_analyzer := self._scoring.create_claim_analyzer):
                self._gap_detector = GapDetector(self._header, create_analyzer(self._header))
            return self._gap_detector.process_entry(entry, findings) if self._gap_detector else []
        except Exception as error:
            log.warning("claim analysis failed with %r", error, extra={"subject": entry.episode_id})
            self._gap_detector = None
            return []
