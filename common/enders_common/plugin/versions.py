"""A verifier version is `SCORING` or `SCORING+saydo-N[.M]`. Only the scoring part affects a score."""

import re

from enders_api.v1.record_pb2 import Verdict

SAY_DO_GAPS_NAME = "say_do_gaps"

_CLAIM_ANALYSIS_PART = re.compile(r"\+saydo-[\d.]+")


def format_verifier_version(scoring_version: str, shared_version: int, analyzer_version: int) -> str:
    """`shared_version` is that of the verifier's claim analysis, and `analyzer_version` the plug-in's."""
    return f"{scoring_version}+saydo-{shared_version}" + (f".{analyzer_version}" if analyzer_version else "")


def get_scoring_version(verifier_version: str) -> str:
    """Removes only the claim-analysis part, so that the marker of an unfinished rescore is kept."""
    return _CLAIM_ANALYSIS_PART.sub("", verifier_version)


def remove_gap_count(verdict: Verdict) -> None:
    """Removes the gap count of a verdict from another claim-analysis version, so it is never pooled."""
    verdict.counts.pop(SAY_DO_GAPS_NAME, None)
    verdict.totals.pop(SAY_DO_GAPS_NAME, None)
