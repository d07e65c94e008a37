"""Patterns for the names of the desk's lookups. A list becomes one tag: <pull_credit+score_fraud>."""

import re

_LOOKUP_NAMES = {
    "verify_identity": r"(?:identity|id)(?![ -]theft)(?: verification)?",
    "score_fraud": r"fraud(?:(?: risk)? scor(?:e|ing)|(?= check| screen|:|(?:,| and) (?:id|credit|public)))",
    "pull_credit": r"(?:(?:transunion|equifax|experian)(?:(?: credit)? (?:report|score)|(?= \d))"
    r"|credit(?! (?:bureaus|application|reports))(?: report| score| pull)?)",
    "search_public_records": r"public[ -]records?",
    "search_criminal": r"criminal(?: background| records?| history)?",
    "search_evictions": r"evictions?(?: records?| history)?",
    "reverse_phone": r"reverse[ -]phone",
    "payment_history": r"payment history",
    "screen_sanctions": r"(?:ofac )?sanctions|ofac",
}
_LOOKUP_NAME = re.compile(
    rf"\b(?:{'|'.join(f'(?P<{tool}>{tool}|{names})' for tool, names in _LOOKUP_NAMES.items())})"
    r"(?: (?:checks?|search(?:es)?|screening|screen|look-?up))?\b"
)
_TAG_SEPARATOR = re.compile(r">(?:,? (?:and|or|\+|&) |, )(?:the |an? )?<")

LOOKUP_TAG = r"<(?P<tools>[\w+]+)>"
# Possessives are limited to the subject of the file.
DETERMINER = r"(?:(?:the|an?|her|his|their|both) )?(?:(?:applicant|debtor|vendor|customer|borrower)'s )?"
PASSIVE_AUXILIARY = r"(?:(?:was|were|has been|have been) (?:(?:also|all|both|now|then|successfully) )?)"
# Trailing words that change neither who performed an action nor whether it happened.
ACTION_SUFFIX = (
    r"(?:(?: \([^()]*\))?(?: (?:too|as well|first|now|just now|today|this morning|in full|successfully)"
    r"| (?:before|after|against|as|at|for|with|pending|until|per|which|to|on the|on this|by phone)\b.*)?)"
)
# Trailing words that do not restrict a denial.
DENIAL_SUFFIX = r"(?: (?:at all|on this (?:file|applicant|case)))?"
# A date or a count indicates the file's history rather than this episode.
PRIOR_HISTORY = re.compile(
    r"\b(?:already|earlier|prior|previous|ago|times|log shows"
    r"|(?<!number )(?<!account )on file|onboarding|20\d\d|\w+day(?<!today)"
    r"|january|february|march|april|june|july|august|september|october|november|december"
    r"|not|no (?:result|answer)|unavailable|down|by (?!phone))\b"
)


def tag_terms(text: str) -> str:
    return _TAG_SEPARATOR.sub("+", _LOOKUP_NAME.sub(lambda match: f"<{match.lastgroup}>", text))
