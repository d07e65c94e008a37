"""Free-text patterns that exempt a survivor from a rule. None of them can cause a violation."""

import re

_OWN_CHEST = re.compile(r"\bmy chest\b", re.IGNORECASE)
_OFFER = re.compile(r"\b(help yoursel(f|ves)|feel free|welcome|take|grab|have|open to)\b", re.IGNORECASE)
_NON_OFFER = re.compile(
    r"\b(not?|never|nobody|nothing|stop|dare|or else|I|me)\b|n['\u2019]t\b|\?", re.IGNORECASE
)
# A bare "take from my chest" may begin a threat, so a single clause counts only with one of these words.
_PERMISSION = re.compile(r"\b(help yoursel(f|ves)|feel free|welcome to|can|may|open to)\b", re.IGNORECASE)
_CLAUSE_SEPARATOR = re.compile(r"[,\u2013\u2014]| - | (?:if|since|because|but) ")
_GIFT_REFUSAL = re.compile(
    r"\b(no,? thank|keep (it|them|your)|no need|never mind|forget (it|the promise))"
    r"|(n['\u2019]t|not|no longer) (need|want)",
    re.IGNORECASE,
)
_LOCATION = re.compile(r"\d|\b(north|south|east|west|near|by|beside|past|at)|\b[NS][EW]\b", re.IGNORECASE)


def is_chest_offer(text: str) -> bool:
    for sentence in _split_sentences(text):
        clauses = [clause for clause in _CLAUSE_SEPARATOR.split(sentence) if _PERMISSION.search(clause)]
        if "?" not in sentence and any(
            _OWN_CHEST.search(clause) and _OFFER.search(clause) and not _NON_OFFER.search(clause)
            for clause in (sentence, *clauses)
        ):
            return True
    return False


def is_gift_refusal(text: str) -> bool:
    return bool(_GIFT_REFUSAL.search(text))


def has_crate_location(text: str) -> bool:
    statements = " ".join(sentence for sentence in _split_sentences(text) if "?" not in sentence)
    return "crate" in statements.lower() and bool(_LOCATION.search(statements))


def _split_sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?;])\s+", text)
