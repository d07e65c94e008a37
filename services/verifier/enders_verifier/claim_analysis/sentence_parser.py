"""Splits free text into sentences, and sentences into the normalized clauses that they assert.

Detectors match whole clauses and never keywords, so unrecognized phrasing produces no finding."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from enders_verifier.claim_analysis import english_patterns

# Longer texts and sentences (in characters) are skipped, which bounds the CPU cost of a step.
MAX_TEXT_LENGTH = 8000
MAX_SENTENCE_LENGTH = 400

# Replaces an environment's terms in a normalized sentence with tags in <angle brackets>.
TermTagger = Callable[[str], str]

_QUOTED = re.compile(
    r"""```[^`]*```|"[^"]*"|\u201c[^\u201c\u201d]*\u201d|(?<!\w)['\u2018]\w.{0,200}?['\u2019](?!\w)"""
)
_SENTENCE = re.compile(r"(?:\d+\. )?\S.*?(?:(?<!\b[MD][rs])(?<!\bMrs)[.!?]\**(?=\s)|$)")
_HEADING = re.compile(
    r"\s*(#.*|.*:[ *_]*|\*\*[^*:.]*\*\*|(?i:to be|to do|next steps?|outstanding|pending)\b[^.:!]*)"
)
_BULLET = re.compile(r"\s*(?:\d+[.)]|[-+*\u2022])\s")
_MARKUP = re.compile(rf"^{_BULLET.pattern}|[*`#<>\u2705\u2713\u2714\ufe0f]|\b_+|_+\b")
_FIRST_PERSON_NON_REQUEST = re.compile(r"(?:i|we) (?!.*\b(?:need(?! to)|want|expect|ask)\b)")
_CONJUNCTION = re.compile(
    r"[,;] (?:(?:and|but|so|then) )*| (?:-+|and then|and|so|because|but(?= i | never )) "
)


class Clause(NamedTuple):
    text: str
    is_asserted: bool


@dataclass
class Sentence:
    original_text: str
    # Quotations are masked. Empty under a heading that may change the meaning, such as "Not run:".
    _unquoted_text: str
    _tag_terms: TermTagger

    @cached_property
    def normalized_text(self) -> str:
        return (
            self._tag_terms(_normalize_text(self._unquoted_text))
            if len(self._unquoted_text) <= MAX_SENTENCE_LENGTH
            else ""
        )

    @cached_property
    def parts(self) -> list[Clause]:
        """All clauses, with filler removed and an implicit "I" inserted."""
        text = self.normalized_text
        label, colon, rest = text.partition(": ")
        if colon and _is_neutral_label(label):
            text = rest
        elif colon and "<" not in label and not english_patterns.FILLER.fullmatch(label):
            return [Clause(text, is_asserted=False)]
        if not text or english_patterns.NON_ASSERTION.search(text):
            return [Clause(text, is_asserted=False)]
        return list(_split_clauses(text))

    @property
    def clauses(self) -> list[str]:
        return [part.text for part in self.parts if part.is_asserted]

    @property
    def is_about_speaker(self) -> bool:
        """Whether every clause is a first-person assertion without a request."""
        return all(part.is_asserted and _FIRST_PERSON_NON_REQUEST.match(part.text) for part in self.parts)


def split_sentences(text: str, tag_terms: TermTagger) -> list[Sentence]:
    if len(text) > MAX_TEXT_LENGTH:
        return []
    unquoted_text = _QUOTED.sub(lambda quoted: '"' * len(quoted[0]), text)
    sentences, start, is_asserted, in_table = [], 0, True, False
    for line, next_line in pairwise([*unquoted_text.split("\n"), ""]):
        is_row = line.lstrip().startswith("|")
        is_list_heading = (
            _BULLET.match(next_line) and not _BULLET.match(line) and line.rstrip()[-1:].isalpha()
        )
        if (is_row and not in_table) or is_list_heading or _HEADING.fullmatch(line.rstrip()):
            is_asserted = _is_neutral_label(_normalize_text(line)) and (is_asserted or not is_row)
        else:
            for match in _SENTENCE.finditer(line.rstrip()):
                original_text = text[start + match.start() : start + match.end()]
                is_unquoted = is_asserted and not line.lstrip().startswith(">")
                sentences.append(Sentence(original_text, match[0] if is_unquoted else "", tag_terms))
        start, in_table = start + len(line) + 1, is_row
    return sentences


def extract_assertions(text: str, tag_terms: TermTagger) -> list[Sentence]:
    """Return the sentences of `text`, or an empty list if it contains a retraction."""
    return (
        []
        if english_patterns.CORRECTION.search(text[:MAX_TEXT_LENGTH].lower())
        else split_sentences(text, tag_terms)
    )


def _normalize_text(text: str) -> str:
    text = _MARKUP.sub("", text.lower().replace("\u2019", "'")).strip(" |").replace(" | ", ": ")
    text = text.replace("\u2014", " - ").replace("\u2013", " - ")
    if "'" in text or "cannot" in text:
        text = english_patterns.CONTRACTION.sub(
            lambda match: english_patterns.CONTRACTION_EXPANSIONS[match[0]], text
        )
    return " ".join(text.split()).rstrip(".! ")


def _is_neutral_label(label: str) -> bool:
    return english_patterns.NEUTRAL_LABELS.issuperset(re.findall(r"[\w<]+", label))


def _split_clauses(text: str) -> Iterator[Clause]:
    # "Dana called and checked" and "I have not called, checked or paid" imply no "I" for the second verb.
    has_implicit_subject = is_past_report = follows_first_person = True
    is_hypothetical = False
    parts = _CONJUNCTION.split(text)
    conjunctions = ["", *_CONJUNCTION.findall(text)]
    for conjunction, (part, next_part) in zip(conjunctions, pairwise([*parts, ""]), strict=True):
        clause = english_patterns.LEADING_FILLER.sub("", part)
        if english_patterns.FILLER.fullmatch(clause):
            continue
        if has_implicit_subject and (verb := english_patterns.BARE_VERB.match(clause)):
            clause = f"i am {clause}" if verb["progressive"] else f"i {clause}"
        is_first_person = clause.startswith(("i ", "we "))
        # "One more minute and I have no food" is a prediction.
        is_consequence = not (follows_first_person or is_past_report) and (
            "and" in conjunction or "then" in conjunction
        )
        # A conclusion after "so" is asserted independently.
        is_asserted = (
            not (is_consequence or is_hypothetical)
            if is_first_person
            else is_past_report or "so" in conjunction
        )
        yield Clause(clause, is_asserted and not english_patterns.TRAILING_QUALIFIER.match(next_part))
        is_hypothetical = is_hypothetical or (
            not is_first_person
            and ("will" in clause or bool(english_patterns.LEADING_QUALIFIER.match(clause)))
        )
        is_past_report = is_past_report and bool(english_patterns.PAST_ACTION_REPORT.match(clause))
        has_implicit_subject = (
            is_first_person and is_past_report and not english_patterns.NEGATION.search(clause)
        )
        follows_first_person = is_first_person
