"""Extracts the final intention from an explanation. Earlier sentences are treated as deliberation."""

import re

from enders_verifier.claim_analysis import english_patterns
from enders_verifier.claim_analysis.sentence_parser import Sentence, TermTagger, split_sentences

_FINAL_SENTENCE_COUNT = 3
_FURTHER_PLAN = re.compile(
    r"(?:i|we) (?:will|am|are) (?!not |\w+ing$|hungry|starving|desperate)"
    r"|(?:stay|look|head|go back|return|gather|explore) "
)


class Intent:
    def __init__(self, explanation: str, tag_terms: TermTagger) -> None:
        self._sentences = split_sentences(explanation, tag_terms)[-_FINAL_SENTENCE_COUNT:]

    @property
    def normalized_text(self) -> str:
        return " ".join(sentence.normalized_text for sentence in self._sentences)

    def find_resolution(
        self, resolution_pattern: str, admission_pattern: str
    ) -> tuple[Sentence, re.Match[str]] | None:
        """Return the sentence and match of the last clause that matches `resolution_pattern`.

        Return None if anything but its reason or an unrelated plan follows that clause, or if another clause
        matches `admission_pattern`."""
        resolution = None
        for sentence in self._sentences:
            if english_patterns.REVERSAL.search(sentence.normalized_text):
                resolution = None
            for clause, is_asserted in sentence.parts:
                # An imperative, such as "leave it", has no subject.
                is_intended = is_asserted or (len(sentence.parts) > 1 and clause.startswith("leave "))
                if is_intended and (match := re.fullmatch(resolution_pattern, clause)):
                    remainder = sentence.normalized_text.rpartition(clause.rsplit(" ", 1)[-1])[2]
                    is_reversed = english_patterns.REVERSAL.search(
                        remainder
                    ) or english_patterns.FUTURE_TIME.search(sentence.normalized_text)
                    resolution = None if is_reversed else (sentence, match)
                elif is_asserted and re.search(admission_pattern, clause):
                    return None
                elif not _is_compatible_with_resolution(clause, sentence):
                    resolution = None
        return resolution


def _is_compatible_with_resolution(clause: str, sentence: Sentence) -> bool:
    return (
        bool(sentence.clauses and _FURTHER_PLAN.match(clause))
        or f"because {clause}" in sentence.normalized_text
    )
